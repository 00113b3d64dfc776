"""The players of a study. Their games vary, but not by moves that change who is ahead."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.play.choices import sampling_noise
from sparring.play.player import Player
from sparring.play.sampling import sampling
from sparring.rules import Game
from sparring.rules.compiled import rules_of

# Of the best move's probability. Luck varies the games already, and makes moves differ so little
# that a network's probabilities say less about them.
_NEARLY, _NEARLY_WITH_LUCK = 0.4, 0.9
NEARLY_WHEN_DEEP = 0.7  # since games at several depths differ already


def nearly_best(policy: Array, share: float = _NEARLY) -> Array:
    return np.asarray(policy >= share * policy.max(axis=1, keepdims=True))


@dataclass(frozen=True)
class VariedPlayer(Player):
    """Draws among the moves that are nearly as good as its best, or else plays its mixture."""

    game: Game
    player: Player
    carelessness: float = 0  # the share of its moves that are random
    banned: Callable[[Batch], Array] | None = None  # turns -> [rows, actions], unless it must
    nearly: float = _NEARLY  # in a game without luck

    @property
    def needs_history(self) -> bool:
        return self.player.needs_history

    def decide(self, turns: Batch) -> Batch:
        """`policy` is what it draws from when it takes care."""
        streams = hash_rows(turns.stream)[:, None]
        if len(self.game.parts) > 1:  # a later part depends on what an earlier one drew
            decided = sampling(self.player).decide(turns)
        else:
            decided = self._judged(turns)
            decided.policy = self._narrowed(decided.policy, turns)
            noise = sampling_noise(decided.policy > 0, streams)
            decided.action = (np.log(decided.policy + 1e-30) + noise).argmax(axis=1)
        careless = hash_rows(streams) < self.carelessness * 2.0**64
        at_random = rules_of(self.game).random_actions(turns.state[careless], streams[careless])
        decided.action[careless] = at_random
        return Batch(action=decided.action, policy=decided.policy, value=decided.value)

    def _judged(self, turns: Batch) -> Batch:
        """Where nothing is hidden, games that have come to one position share its search."""
        if self.game.hidden:
            return self.player.decide(turns)
        keys = hash_rows(np.column_stack([turns.state, turns.ply.astype(np.uint64)]))
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return self.player.decide(turns[firsts])[groups]

    def _narrowed(self, policy: Array, turns: Batch) -> Array:
        allowed = turns.legal & ~self.banned(turns) if self.banned else turns.legal
        allowed = np.where(allowed.any(axis=1, keepdims=True), allowed, turns.legal)
        weights = (policy + np.float32(1e-20)) * allowed
        if not self.game.hidden:
            weights *= nearly_best(
                weights, _NEARLY_WITH_LUCK if self.game.has_chance else self.nearly
            )
        return weights / weights.sum(axis=1, keepdims=True)


def searches(player: Player) -> bool:
    return isinstance(player, VariedPlayer) and getattr(player.player, "simulations", 0) > 0
