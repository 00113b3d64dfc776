"""Random games, played compiled."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparring.data import Batch
from sparring.machine import thread_count
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.streams import scramble
from sparring.rules.adapters import OVER
from sparring.rules.calls import Handle, copy_row, play_randomly
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.position import Position

_GAMES_A_TASK = 4096


@kernel
def _play_out(
    rules: Handle, start: Array, ply: int, seed: int, spare: Array, scores: Array, plies: Array
) -> None:
    state, following, stream = spare[0], spare[1], spare[2]
    for row in range(len(plies)):
        stream[0] = scramble(np.uint64(seed + row))
        copy_row(start, state)
        plies[row] = play_randomly(rules, state, ply, rules.max_length, stream, following) - ply
        copy_row(rules.scores, scores[row])


def playouts(position: Position, games: int, seed: int = 0, threads: int | None = None) -> Batch:
    """Play on at random to the end, many times. Returns `scores` [games, seats] and `plies`."""
    rules = rules_of(position.game)
    scores, plies = np.empty((games, position.game.seats)), np.empty(games, np.int64)
    first_seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) >> 2

    def work(first: int) -> None:
        rows, spare = slice(first, first + _GAMES_A_TASK), rules.starts(3)
        start = position.state, position.ply, first_seed + first
        with rules.handle() as handle:
            _play_out(handle, *start, spare, scores[rows], plies[rows])

    with ThreadPoolExecutor(thread_count(threads)) as pool:
        list(pool.map(work, range(0, games, _GAMES_A_TASK)))
    return Batch(scores=scores, plies=plies)


class RandomGames:
    """The same seeded games every time, all a ply at a time, for a look at each position."""

    def __init__(self, rules: Rules, count: int) -> None:
        self._rules = rules
        self._games = Batch(
            number=np.arange(count),
            state=rules.starts(count),
            stream=np.arange(count, dtype=np.uint64)[:, None],
        )
        self._history: list[tuple[Array, Array]] = []  # for each ply, game numbers and actions

    def __iter__(self) -> Iterator[tuple[Array, Batch]]:
        """For each ply, the states of the games that have come so far, and `Rules.inspect`."""
        while games := self._games:
            turns = self._rules.inspect(games.state, len(self._history))
            yield games.state, turns
            self._games = games = games[turns.mover != OVER]
            actions = self._rules.random_actions(games.state, games.stream)
            self._history.append((games.number, actions))
            games.state = self._rules.step(games.state, actions)

    def actions_to(self, state: Array) -> list[list[int]]:
        """For each game that is now in this state, its actions, with any that was being tried."""
        numbers = self._games.number[(self._games.state == state).all(axis=1)]
        return [
            [int(actions[held.searchsorted(number)]) for held, actions in self._history]
            for number in numbers
        ]
