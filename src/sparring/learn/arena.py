"""Matches: seeded openings, each played from every seat."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from sparring.data import Batch, Sieve
from sparring.errors import SparringError
from sparring.games.loading import as_game
from sparring.learn.agent import Agent, Player, find_player
from sparring.learn.ratings import elo_ratings
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.rules import Game
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.survey import survey

MAX_GAMES = 1_000_000
MAX_AGENTS = 100
_Z = 1.959964  # for 95% intervals
_OPENINGS, _CHANCE, _PLAYERS = range(3)  # what a stream is for


@dataclass(frozen=True)
class MatchResult:
    scores: list[float]  # each agent's mean: a win is 1, a draw 0.5 and a loss 0
    intervals: list[tuple[float, float]]  # 95%
    elo: list[float] | None  # with a mean of 0; a game of one seat has none
    elo_intervals: list[tuple[float, float]] | None  # 95%
    games: int
    distinct: int  # how many of them differ in their moves
    measures: dict[str, list[float]]  # each of the game's own: its mean in each agent's games


def match(
    game: Game | str | Path,
    agents: Sequence[Player | str | Path],
    games: int = 100,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> MatchResult:
    """Every group of agents that fills the seats plays `games` games, from the same openings.

    `games` is rounded up so that they all take each seat as often.
    """
    game = as_game(game)
    rules, seats, count = rules_of(game), game.seats, len(agents)
    if not seats <= count <= MAX_AGENTS:
        raise SparringError(
            f"{game.name} has {seats} seats, so needs {seats} to {MAX_AGENTS} agents, not {count}."
        )
    if not 1 <= games * math.comb(count, seats) <= MAX_GAMES or seed < 0:
        raise SparringError(
            f"A match has 1 to {MAX_GAMES:,} games in all, and a seed of 0 or more."
        )
    players = [find_player(game, str(a)) if isinstance(a, str | Path) else a for a in agents]
    for player in players:
        if isinstance(player, Agent):
            player.require_game(game)
    openings = _openings(rules, -(-games // seats), seed)
    # Games from one opening also share their dice, which takes some luck out of the score.
    openings.dice = new_streams(len(openings), seed, _CHANCE)
    groups = combinations(range(count), seats)
    seatings = np.array([np.roll(group, -turn) for group in groups for turn in range(seats)])
    starts = openings[np.arange(len(openings)).repeat(len(seatings))]
    starts.seating = np.tile(seatings, (len(openings), 1))
    starts.stream = new_streams(len(starts), seed, _PLAYERS)
    played = play_games(rules, players, starts, on_progress)

    # Without luck a game comes again when the openings run out, and is then no new evidence.
    lucky = np.array([game.has_chance or not getattr(p, "deterministic", False) for p in players])
    novelty = len(np.unique(openings.state, axis=0)) / len(openings)
    evidence = np.where(lucky[starts.seating].any(axis=1), 1, novelty)
    opening = np.arange(len(starts)) // len(seatings)
    scores, intervals = _scores(starts.seating, played.scores, evidence, opening)
    elo, elo_intervals = _elo(starts.seating, played.scores, evidence)
    distinct = len(np.unique(played.course))
    figures = zip(game.measures, rules.measure(played.state).T, strict=True)
    measures = {name: _means(starts.seating, values[:, None]) for name, values in figures}
    return MatchResult(scores, intervals, elo, elo_intervals, len(starts), distinct, measures)


def _means(seating: Array, values: Array) -> list[float]:
    """By agent, from values [games, seats] or [games, 1]."""
    agents, values = seating.ravel(), np.broadcast_to(values, seating.shape).ravel()
    return (np.bincount(agents, values) / np.bincount(agents)).tolist()


def _scores(
    seating: Array, results: Array, evidence: Array, opening: Array
) -> tuple[list[float], list[tuple[float, float]]]:
    """By agent, from the results by seat, and each game's worth as evidence and its opening."""
    scores, intervals = (1 + results) / 2, []
    for agent in range(seating.max() + 1):
        games, seats = np.nonzero(seating == agent)
        intervals.append(_interval(scores[games, seats], opening[games], evidence[games].sum()))
    return _means(seating, scores), intervals


def _elo(
    seating: Array, scores: Array, evidence: Array
) -> tuple[list[float] | None, list[tuple[float, float]] | None]:
    """Each pair of seats is a contest. A game of n seats weighs as much as n - 1 of them."""
    seats, count = seating.shape[1], seating.max() + 1
    if seats == 1:
        return None, None
    points = np.zeros((count, count))
    for one, other in permutations(range(seats), 2):
        taken = (1 + np.sign(scores[:, one] - scores[:, other])) / 2
        np.add.at(points, (seating[:, one], seating[:, other]), taken * evidence * 2 / seats)
    ratings, errors = elo_ratings(points)
    lows, highs = (ratings - _Z * errors).tolist(), (ratings + _Z * errors).tolist()
    return ratings.tolist(), list(zip(lows, highs, strict=True))


def play_games(
    rules: Rules,
    players: Sequence[Player],
    starts: Batch,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Batch:
    """Play each of `starts` to its end. Returns `scores`, the last `state`, and `course`, a hash.

    A start has `state`, `ply`, `seating` (the player in each seat), and the streams `dice` for
    chance and `stream` for the players.
    """
    games, sieve = Batch.cat([starts]), Sieve(len(starts))
    games.course = hash_rows(games.state)
    played = Batch(scores=np.zeros((len(games), rules.game.seats)), course=games.course.copy())
    played.state = games.state.copy()
    while True:
        turns = rules.inspect(games.state, games.ply)
        sieve.mark_dead(turns.mover == OVER)
        sieve.set_dead(played.scores, turns.scores)
        sieve.set_dead(played.state, games.state)
        sieve.set_dead(played.course, games.course)
        games, turns = sieve.compact(games, turns)
        on_progress(1 - len(games) / len(starts))
        if not games:
            return played
        actions = np.zeros(len(games), np.int64)
        if (chance := turns.mover < 0).any():
            dice = games.dice[chance]
            actions[chance] = rules.random_actions(games.state[chance], dice)
            games.dice[chance] = dice
        due = np.where(chance, -1, games.seating[np.arange(len(games)), turns.mover.clip(0)])
        for number, player in enumerate(players):
            if (theirs := due == number).any():
                actions[theirs] = player.act(games[theirs])
        if rules.find_illegal(turns.legal[~chance], actions[~chance]) is not None:
            raise SparringError("An agent chose an illegal move.")
        games.state, games.ply = rules.step(games.state, actions), games.ply + 1
        games.course = hash_rows(np.column_stack([games.course, games.state]))
        games.stream = hash_rows(games.stream)[:, None]  # a new one for each move


def _openings(rules: Rules, count: int, seed: int) -> Batch:
    """`count` positions after the fewest random plies that make them all different.

    They stop at a third of a random game's length, beyond which the opening decides the game.
    Where there is chance, that varies the games instead.
    """
    states, streams, plies = rules.starts(8 * count), new_streams(8 * count, seed, _OPENINGS), 0
    longest = 0 if rules.game.has_chance else int(survey(rules).length / 3)
    distinct = states[:1]
    while len(distinct) < count and plies < longest:
        following = rules.step(states, rules.random_actions(states, streams))
        if not (going := rules.inspect(following, plies + 1).mover != OVER).any():
            break
        states, streams, plies = following[going], streams[going], plies + 1
        distinct = states[np.sort(np.unique(states, axis=0, return_index=True)[1])]
    return Batch(state=distinct[np.arange(count) % len(distinct)], ply=np.full(count, plies))


def _interval(scores: Array, openings: Array, games: float) -> tuple[float, float]:
    """Wilson's interval, with the variance that the scores show in place of a coin's.

    Like his, it allows for a few more games at either extreme, which for graded scores is the
    lowest and the highest seen.
    """
    mean, together = float(scores.mean()), np.bincount(openings)
    # Games from one opening share its luck. Where that makes them alike, they are less evidence.
    variance = max(scores.var(), (np.bincount(openings, scores) / together).var() * together[0])
    graded = np.ptp(scores) > 0 and not np.isin(scores, (0, 0.5, 1)).all()
    low, high = (scores.min(), scores.max()) if graded else (0, 1)
    centre = (games * mean + _Z**2 * (low + high) / 2) / (games + _Z**2)
    radius = _Z * math.sqrt(games * variance + (_Z * (high - low) / 2) ** 2) / (games + _Z**2)
    return float(np.clip(centre - radius, 0, mean)), float(np.clip(centre + radius, mean, 1))
