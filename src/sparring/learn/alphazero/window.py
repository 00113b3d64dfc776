"""The replay window: the newest example of each recent position."""

import numpy as np

from sparring.data import Batch, ReplayBuffer, merge_positions
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.rules import Game
from sparring.rules.compiled import Rules

# A stored policy is uint16: 0 for an illegal action, and otherwise 1 + its share of this.
_WHOLE = 65_534


@kernel
def _unpack(
    seen: Array, codes: Array, cells: Array, actions: Array, batch: tuple[Array, ...]
) -> None:
    """Write each row under the next symmetry: `cells` and `actions` have a row for each."""
    observation, legal, policy = batch
    for row in range(len(seen)):
        symmetry = row % len(cells)
        for cell in range(cells.shape[1]):
            observation[row, cell] = seen[row, cells[symmetry, cell]]
        for action in range(actions.shape[1]):
            code = codes[row, actions[symmetry, action]]
            legal[row, action] = code > 0
            policy[row, action] = np.float32(code - (code > 0)) * np.float32(1 / _WHOLE)


class ReplayWindow:
    """Stores positions as keys, which are small, and observes them as they are sampled."""

    def __init__(self, rules: Rules, buffer: ReplayBuffer) -> None:
        self._rules = rules
        self._words = np.flatnonzero(rules.game.key_mask)  # the others hold only history
        self._orders = [np.array(o, np.uint32) for o in zip(*rules.game.permutations, strict=True)]
        self.buffer = buffer

    def __len__(self) -> int:
        return len(self.buffer)

    def add(self, examples: Batch, keep: int) -> None:
        """Take in one iteration's examples, and keep the newest `keep` positions, never fewer.

        They are written over the rows that they outdate, since the window is too large to move.
        """
        keep = max(keep, len(self))
        merged = merge_positions([examples], key="key", average=("policy", "value"))[-keep:]
        first_serial = self.buffer["serial"].max() + 1 if len(self) else 0
        rows = Batch(
            key=merged.key[:, self._words],
            mover=merged.mover,
            policy=(merged.policy * _WHOLE + 1.5).astype(np.uint16) * merged.legal,
            value=merged.value,
            serial=first_serial + np.arange(len(merged)),
        )
        overlapping = len(self) > 0 and len(rows) > 0
        slots = self._outdated(rows.key, keep - len(rows)) if overlapping else np.arange(0)
        if len(slots):
            for name, field in rows.items():
                self.buffer[name][slots] = field[: len(slots)]
        self.buffer.add(rows[len(slots) :])

    def sample(self, count: int) -> Batch:
        return self.buffer.sample(count)[0]

    def batch(self, rows: Batch) -> Batch:
        """Sampled rows as the network sees them, an equal share under each of the symmetries."""
        states = np.zeros((len(rows), self._rules.game.words), np.uint64)
        states[:, self._words] = rows.key
        seen, shape = self._rules.observe(states, rows.mover), rows.policy.shape
        batch = np.empty_like(seen), np.empty(shape, bool), np.empty(shape, np.float32)
        cells, actions = self._orders
        _unpack(seen, np.ascontiguousarray(rows.policy), cells, actions, batch)
        return Batch(observation=batch[0], legal=batch[1], policy=batch[2], value=rows.value)

    def _outdated(self, keys: Array, room: int) -> Array:
        """The slots that hold one of these keys, and the oldest others beyond `room`."""
        stored = Batch(key=self.buffer["key"], slot=np.arange(len(self)))
        arriving = Batch(key=keys, slot=np.full(len(keys), -1))
        others = merge_positions([stored, arriving], average=()).slot[: -len(keys)]
        if (excess := len(others) - room) > 0:
            others = others[np.argpartition(self.buffer["serial"][others], excess - 1)[excess:]]
        outdated = np.ones(len(self), bool)
        outdated[others] = False
        return np.flatnonzero(outdated)


def row_bytes(game: Game) -> int:
    """What a stored position takes, with its share of what `add` needs for a moment."""
    return 24 * int(np.count_nonzero(game.key_mask)) + 2 * game.mask_size + 4 * game.seats + 80
