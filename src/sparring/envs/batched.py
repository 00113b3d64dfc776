"""Many games in step, as NumPy arrays."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparring.data.arrays import to_numpy
from sparring.data.batch import Batch, assemble
from sparring.errors import SparringError
from sparring.games.loading import as_game
from sparring.machine import memory_limit, thread_count
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.streams import new_streams
from sparring.rules import Game
from sparring.rules.adapters import OVER
from sparring.rules.calls import (
    Handle,
    copy_row,
    inspect,
    observe,
    random_action,
    random_move,
    step,
)
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.packing import Portable
from sparring.rules.survey import cut_short_result

_GAMES_A_THREAD = 1024  # with fewer, waking a thread costs more than it saves
_NEW = -1  # the action that starts a game


class _Games(NamedTuple):
    state: Array  # uint64 [games, words]
    ply: Array  # int64 [games]
    stream: Array  # uint64 [games, 1], for chance
    legal: Array  # bool [games, actions]: a copy that the caller cannot change


class _Turns(NamedTuple):
    """What `Env.step` returns."""

    observation: Array  # float32 [games, size]: what the mover sees
    legal: Array  # bool [games, actions]
    mover: Array  # int64 [games]
    reward: Array  # float32 [games, seats]: by seat, the result of the game that just ended
    done: Array  # bool [games]: a game just ended, and the other fields are of a new one
    cut_short: Array  # bool [games]: it ended by reaching `max_length`


@kernel
def _advance(
    rules: Handle, games: _Games, actions: Array, out: _Turns, spare: Array, first: int, last: int
) -> None:
    """Play an action and any chance in each game. `spare` is the start, and room for a state."""
    for row in range(first, last):
        state, action, ply, mover = games.state[row], actions[row], games.ply[row], OVER
        while mover < 0:
            if action == _NEW:
                copy_row(spare[0], state)
                ply = 0
            else:
                step(rules, state, action, spare[1])
                copy_row(spare[1], state)
                ply += 1
            mover = inspect(rules, state, ply)
            if mover == OVER:
                if actions[row] != _NEW and not out.done[row]:
                    copy_row(rules.scores, out.reward[row])
                    out.done[row] = True
                    out.cut_short[row] = (
                        ply >= rules.max_length and inspect(rules, state, 0) != OVER
                    )
                action = _NEW
            elif mover < 0:
                action = random_action(rules, mover, games.stream[row])
        games.ply[row], out.mover[row] = ply, mover
        copy_row(rules.legal, games.legal[row])
        copy_row(rules.legal, out.legal[row])
        observe(rules, state, mover, out.observation[row])


@kernel
def _choose(rules: Handle, legal: Array, stream: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = random_move(rules, legal[row], stream)


def require_room(game: Game, games: int) -> None:
    most = memory_limit() // (8 * (game.observation_size + game.mask_size + game.words + 16))
    if not 1 <= games <= most:
        raise SparringError(f"An Env of {game.name} holds 1 to {most:,} games, not {games:,}.")


def checked_actions(rules: Rules, actions: Any, legal: Array) -> Array:
    """A caller's actions as numbers [games]. `legal` is [games, actions], or [actions] for one."""
    given, parts, rows = to_numpy(actions), rules.game.parts, legal.shape[:-1]
    shape = (*rows, len(parts)) if len(parts) > 1 else rows
    if given.shape != shape or given.dtype.kind not in "iu":
        raise SparringError(
            f"Actions must be integers of shape {shape}, not {given.dtype} {given.shape}."
        )
    moves = given.astype(np.int64).reshape(-1, len(parts))
    numbers = moves[:, 0]
    if len(parts) > 1:
        inside = ((moves >= 0) & (moves < parts)).all(axis=1)
        numbers = np.where(inside, np.ravel_multi_index(tuple(moves.T), parts, "clip"), -1)
    if (row := rules.find_illegal(np.atleast_2d(legal), numbers)) is not None:
        action, where = (given[row], f"game {row}") if rows else (given, "this position")
        raise SparringError(f"Action {action} is not legal in {where}.")
    return numbers


class Env:
    """`games` games at once. Chance is played inside, and a game that ends starts again.

    `reset` and `step` return a `Batch` of `observation`, `legal` and `mover` for the next move,
    and `reward` by seat, `done` and `cut_short` for the last. A copy or a pickle goes on by itself.
    """

    def __init__(
        self, game: Game | str | Path, games: int = 1, seed: int = 0, threads: int | None = None
    ) -> None:
        self.game = game = as_game(game)
        require_room(game, games)
        self._rules = rules_of(game)
        self._cut_short = cut_short_result(self._rules)  # refuses a game in which no seat moves
        self._games = _Games(
            self._rules.starts(games),
            np.zeros(games, np.int64),
            np.zeros((games, 1), np.uint64),
            np.zeros((games, game.mask_size), bool),
        )
        threads = max(1, min(thread_count(threads), games // _GAMES_A_THREAD))
        self._spans = list(pairwise(games * thread // threads for thread in range(threads + 1)))
        self._spares = [self._rules.starts(64) for _ in self._spans]  # a cache line each, at least
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process
        self._seed(seed)
        self._started = False

    def __len__(self) -> int:
        return len(self._games.ply)

    def __getstate__(self) -> dict[str, Any]:
        # Machine code and threads belong to one process.
        return vars(self) | {"game": Portable(self.game), "_rules": None, "_pools": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        game = state["game"].game
        vars(self).update(state, game=game, _rules=rules_of(game))

    def reset(self, seed: int | None = None) -> Batch:
        """Start every game afresh. Without a seed, chance goes on from where it was."""
        if seed is not None:
            self._seed(seed)
        self._started = True
        return self._play(np.full(len(self), _NEW))

    def step(self, actions: Any) -> Batch:
        """Play `actions`, [games] or [games, parts]. If one is illegal, nothing changes."""
        self._require_started()
        return self._play(checked_actions(self._rules, actions, self._games.legal))

    def random_actions(self) -> Array:
        """A legal action for each game."""
        self._require_started()
        actions, parts = np.empty(len(self), np.int64), self.game.parts
        with self._rules.handle() as handle:
            _choose(handle, self._games.legal, self._choosing, actions)
        return np.column_stack(np.unravel_index(actions, parts)) if len(parts) > 1 else actions

    def _seed(self, seed: int) -> None:
        self._games.stream[:] = new_streams(len(self), seed, 0)
        self._choosing = new_streams(1, seed, 1)[0]

    def _require_started(self) -> None:
        if not self._started:
            raise SparringError("Call `reset` first.")

    def _pool(self) -> ThreadPoolExecutor:
        """This process's own: after a fork, the parent's would wait for threads that are gone."""
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(len(self._spans))
        return self._pools[process]

    def _play(self, actions: Array) -> Batch:
        game, rows = self.game, len(self)
        out = _Turns(
            observation=np.empty((rows, game.observation_size), np.float32),
            legal=np.empty((rows, game.mask_size), bool),
            mover=np.empty(rows, np.int64),
            reward=np.zeros((rows, game.seats), np.float32),
            done=np.zeros(rows, bool),
            cut_short=np.zeros(rows, bool),
        )

        def work(thread: int) -> None:
            spare, span = self._spares[thread], self._spans[thread]
            with self._rules.handle(self._cut_short) as handle:
                _advance(handle, self._games, actions, out, spare, *span)

        others = self._pool().map(work, range(1, len(self._spans))) if self._spans[1:] else ()
        work(0)
        list(others)
        seen = out.observation.reshape(rows, *game.observation_shape)
        return assemble(out._asdict() | {"observation": seen}, rows)
