"""The replay window: the newest example of each recent position."""

import numpy as np

from sparring.data import Batch, ReplayBuffer, merge_positions
from sparring.native import Array
from sparring.rules.compiled import Rules


class Memory:
    """Stores positions as states, which are small, and observes them as they are sampled."""

    def __init__(self, rules: Rules, buffer: ReplayBuffer) -> None:
        self._rules = rules
        self.buffer = buffer

    def __len__(self) -> int:
        return len(self.buffer)

    def add(self, examples: Batch, keep: int) -> None:
        """Take in one iteration's examples, and keep the newest `keep` positions."""
        merged = merge_positions(
            [self.buffer.all(), examples], key="key", average=("policy", "value")
        )
        self.buffer.clear()
        self.buffer.add(merged[-keep:])

    def sample(self, count: int) -> Batch:
        return self.buffer.sample(count)[0]

    def lesson(self, rows: Batch) -> Batch:
        """Sampled rows as the network sees them, an equal share under each of the symmetries."""
        observation = self._rules.observe(rows.key, rows.mover)
        permutations = self._rules.game.permutations
        for index, (cells, actions) in enumerate(permutations[1:], 1):
            share = slice(index, None, len(permutations))
            _permute(observation[share], cells)
            _permute(rows.legal[share], actions)
            _permute(rows.policy[share], actions)
        return Batch(
            observation=observation, legal=rows.legal, policy=rows.policy, value=rows.value
        )


def _permute(rows: Array, order: Array) -> None:
    rows[:] = np.take(rows, order, axis=1)
