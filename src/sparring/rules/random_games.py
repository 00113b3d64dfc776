"""Seeded random games, stepped together."""

from collections.abc import Iterator

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules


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
