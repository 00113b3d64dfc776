"""The seam between whatever chooses moves and all that asks for them."""

import secrets
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.results import WIN_OR_LOSE, ResultRange

RESIGN = -(2**63)  # in place of an action: the worst result for the mover, the best for others


class Player:
    """`roots` has a row for each position: `state`, `ply` and `stream`, its only randomness.

    In a match they also have `game`, a number that stays with a game from move to move. If a
    player `needs_history`, they have `history` too, where that is known: see `rules.histories`.
    """

    results: ResultRange = WIN_OR_LOSE  # those that its network met in training

    @property
    def needs_history(self) -> bool:
        return False

    @property
    def deterministic(self) -> bool:
        """Whether a position always gets the same move."""
        return False

    def decide(self, roots: Batch) -> Batch:
        """`policy` [rows, actions], a distribution over the legal moves, and the `action` played.

        For a move of several parts, it has their distributions end to end. A player that judges
        positions also gives `value` [rows, seats], each seat's expected result, and whether that is
        `proven`.
        """
        raise NotImplementedError

    def act(self, roots: Batch) -> Array:
        return self.decide(roots).action


class RandomPlayer(Player):
    def __init__(self, game: Game) -> None:
        self.game = game

    def decide(self, roots: Batch) -> Batch:
        legal = rules_of(self.game).inspect(roots.state, roots.ply).legal
        return Batch(action=self.act(roots), policy=uniform_policy(self.game, legal))

    def act(self, roots: Batch) -> Array:
        return rules_of(self.game).random_actions(roots.state, roots.stream)


class CertainPlayer(Player):
    """One that has only an `act`: its move is its whole policy."""

    game: Game

    def decide(self, roots: Batch) -> Batch:
        actions = self.act(roots)
        return Batch(action=actions, policy=certain_policy(self.game, actions))


class _Wrapped(CertainPlayer):
    def __init__(self, game: Game, actor: Any) -> None:
        self.game, self._actor = game, actor

    @property
    def needs_history(self) -> bool:
        return getattr(self._actor, "needs_history", False)

    @property
    def deterministic(self) -> bool:
        return getattr(self._actor, "deterministic", False)

    def act(self, roots: Batch) -> Array:
        return np.asarray(self._actor.act(roots))


def as_player(game: Game, actor: Any) -> Player:
    """Of any object that has `act`."""
    decides = isinstance(actor, Player) and type(actor).decide is not Player.decide
    return actor if decides else _Wrapped(game, actor)


def seeded_stream(seed: int | None, *purpose: int) -> Array:
    """One, [1, 1]. Without a seed, it cannot be foreseen."""
    if seed is not None and seed < 0:
        raise SparringError(f"A seed is 0 or more, not {seed}.")
    return new_streams(1, secrets.randbits(64) if seed is None else seed, *purpose)


def position_in(game: Game, roots: Batch, row: int) -> Position:
    ply = int(roots.ply[row])
    history = tuple(roots.history[row, :ply].tolist()) if "history" in roots else None
    return Position(game, roots.state[row].copy(), ply, ply, history)


def uniform_policy(game: Game, legal: Array) -> Array:
    counts = np.add.reduceat(legal, game.bounds[:-1], axis=1, dtype=np.float32)
    return legal / counts.repeat(game.parts, axis=1)


def certain_policy(game: Game, actions: Array) -> Array:
    policy = np.zeros((len(actions), game.mask_size), np.float32)
    choices = game.parts_of(actions.clip(0, np.prod(game.parts) - 1))  # the loop checks the actions
    np.put_along_axis(policy, choices + game.bounds[:-1], 1, axis=1)
    return policy
