"""Playing a study's games, as many as there is time for."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from sparring.apps.study.levels import searches
from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.play.deadlines import Deadline, OutOfTimeError
from sparring.play.player import Player
from sparring.play.rollouts import play_games
from sparring.play.seating import Seating
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.results import ResultRange
from sparring.rules.survey import survey

_FEWEST_GAMES, _MOST_GAMES, _FIXED_GAMES = 8, 40_000, 1000
_FEWEST_PLIES = 10_000  # without search, which take hardly longer than the fewest games do
MOST_SIMULATIONS = 100_000
_GROWTH, _KEPT_ROUNDS = 1.4, 3  # of the search, from one round to the next
_ROUND, _ROUND_SECONDS = 12, 12  # games in each; more time goes half to depth and half to number
_TRACE_BYTES = 128 << 20
_PATIENCE = 1.5  # times its seconds, after which a batch of games is given up
_LOGGED = ("game", "state", "ply", "mover", "legal")
_ENDING = ("state", "ply", "scores", "cut_short")


class TracedGames(NamedTuple):
    ends: Batch  # for each game: `_ENDING`
    turns: Batch  # for each decision, game by game: `_LOGGED`, and what the player decided

    def by_game(self, values: Array) -> Array:
        """The sums of [turns, ...], as [games, ...]."""
        sums = np.zeros((len(self.ends), *values.shape[1:]))
        firsts = np.flatnonzero(np.diff(self.turns.game, prepend=-1))
        sums[self.turns.game[firsts]] = np.add.reduceat(values, firsts, dtype=float)
        return sums

    def progress(self) -> Array:
        """For each turn, the share of its game's turns that came before it."""
        games = self.turns.game
        return (np.arange(len(games)) - games.searchsorted(games)) / np.bincount(games)[games]

    def lines(self) -> Array:
        """For each game, a hash of the seats' moves."""
        turns, hashes = self.turns, np.zeros(len(self.ends), np.uint64)
        numbers = np.arange(len(turns)) - turns.game.searchsorted(turns.game)
        moves = np.column_stack([numbers, turns.action]).astype(np.uint64)
        np.add.at(hashes, turns.game, hash_rows(moves))
        return hashes


class Venue:
    """Every game is from the start. Infinite `seconds` give a fixed number of them."""

    def __init__(self, game: Game, results: ResultRange, seed: int) -> None:
        self.game, self._rules, self._results, self._seed = game, rules_of(game), results, seed

    def self_play(self, player: Player, seconds: float) -> TracedGames:
        row = 8 * self.game.words + 5 * self.game.mask_size + 64
        most = _TRACE_BYTES / row / survey(self._rules).length
        play = partial(self._traced, player)
        return _joined(_in_rounds(play, self._fewest([player]), most, seconds))

    def deepening_self_play(
        self, player_with: Callable[[int], Player], simulations: int, seconds: float
    ) -> tuple[TracedGames, int]:
        """Rounds of ever deeper search: the last few, and the simulations of the deepest.

        Without luck, one depth keeps to a few lines however many games it plays.
        """
        end, late, rounds = Deadline(seconds), Deadline(_PATIENCE * seconds), list[TracedGames]()
        depth, cost = float(simulations), 0.0
        count = int(_ROUND * max(seconds / _ROUND_SECONDS, 1) ** 0.5)
        with suppress(OutOfTimeError):
            while not rounds or (cost < end.seconds_left() and depth <= MOST_SIMULATIONS):
                games = range(count * len(rounds), count * (len(rounds) + 1))
                start, deadline = time.perf_counter(), late if rounds else Deadline()
                rounds.append(self._traced(player_with(int(depth)), games, deadline))
                simulations = int(depth)
                depth, cost = _GROWTH * depth, _GROWTH * (time.perf_counter() - start)
        return _joined(rounds[-_KEPT_ROUNDS:]), simulations

    def _traced(self, player: Player, games: range, deadline: Deadline) -> TracedGames:
        turns = []

        def note(due: Batch, decided: Batch) -> None:
            deadline.enforce()
            turns.append(Batch({name: due[name].copy() for name in _LOGGED}, **decided))
            due.stream[:, 0] = hash_rows(due.stream)

        starts = self._starts(games, [player])
        ends = play_games(self._rules, player.decide, starts, note, results=self._results)
        logged = Batch.cat(turns)
        logged = logged[np.argsort(logged.game, kind="stable")]
        return TracedGames(Batch({name: ends[name] for name in _ENDING}), logged)

    def results(
        self,
        players: Sequence[Player],
        seatings: Array,
        seconds: float,
        openings: Array | None = None,
    ) -> Array:
        """[games, seatings, seats], each game with the same luck under every seating.

        A seating may have its own of the `openings` [seatings, plies].
        """
        openings = np.zeros((len(seatings), 0), np.int64) if openings is None else openings
        decide = Seating(self.game, players).decide

        def play(games: range, deadline: Deadline) -> Array:
            count = len(games)
            starts = self._starts(games, players)[np.arange(count).repeat(len(seatings))]
            starts.seating = np.tile(seatings, (count, 1))
            starts.opening = np.tile(openings, (count, 1))
            ends = play_games(self._rules, decide, starts, deadline.enforce, results=self._results)
            return ends.scores.reshape(count, *seatings.shape)

        room = _TRACE_BYTES / (4 * self.game.observation_size + 16 * self.game.mask_size)
        fewest, most = self._fewest(players) / len(seatings), min(room, _MOST_GAMES) / len(seatings)
        return np.concatenate(_in_rounds(play, fewest, most, seconds))

    def _fewest(self, players: Sequence[Player]) -> float:
        plies = 0 if any(map(searches, players)) else self._rules.affordable(_FEWEST_PLIES)
        return plies / survey(self._rules).length

    def _starts(self, games: range, players: Sequence[Player]) -> Batch:
        count = len(games)
        starts = Batch(
            state=self._rules.starts(count),
            ply=np.zeros(count, np.int64),
            stream=new_streams(count, self._seed, 0, games.start),
            dice=new_streams(count, self._seed, 1, games.start),
        )
        if any(player.needs_history for player in players):
            starts.history = np.zeros((count, 0), np.int64)
        return starts


def _joined(rounds: Sequence[TracedGames]) -> TracedGames:
    firsts = np.cumsum([0, *(len(each.ends) for each in rounds[:-1])])
    turns = [
        Batch(each.turns, game=each.turns.game + n) for each, n in zip(rounds, firsts, strict=True)
    ]
    return TracedGames(Batch.cat([each.ends for each in rounds]), Batch.cat(turns))


def _in_rounds[Result](
    play: Callable[[range, Deadline], Result], fewest: float, most: float, seconds: float
) -> list[Result]:
    """Each round has as many games as the pace of the last one allows."""
    most = max(min(most, _FIXED_GAMES if math.isinf(seconds) else _MOST_GAMES), _FEWEST_GAMES)
    count = most if math.isinf(seconds) else np.clip(fewest, _FEWEST_GAMES, most)
    end, late = Deadline(seconds), Deadline(_PATIENCE * seconds)
    games, results = range(0), list[Result]()
    with suppress(OutOfTimeError):
        while count >= max(len(games) / 4, _FEWEST_GAMES):
            games, start = range(games.stop, games.stop + int(count)), time.perf_counter()
            results.append(play(games, late if results else Deadline()))
            pace = len(games) / (time.perf_counter() - start)
            count = min(pace * end.seconds_left(), most - games.stop)
    return results
