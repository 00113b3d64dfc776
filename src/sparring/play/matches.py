"""Matches: seeded openings, each played from every seat."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.play.player import Player
from sparring.play.ratings import Z, contest_points, elo_ratings
from sparring.play.recorder import Recorder
from sparring.play.rollouts import play_games
from sparring.play.seating import Seating, new_starts
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.survey import survey

MAX_GAMES = 1_000_000
MAX_AGENTS = 100


@dataclass(frozen=True)
class MatchResult:
    scores: list[float]  # each agent's mean: a win is 1, a draw 0.5 and a loss 0; or its points
    intervals: list[tuple[float, float]]  # 95%
    elo: list[float] | None  # with a mean of 0; a game of one seat has none
    elo_intervals: list[tuple[float, float]] | None  # 95%
    games: int
    distinct: int  # how many of them differ in their moves
    seat_scores: list[float]  # each seat's mean, whoever had it
    mean_length: float  # in the seats' moves, the opening's among them
    measures: dict[str, list[float]]  # each of the game's own: its mean in each agent's games
    points: bool  # whether some result lies beyond -1 to 1, so that scores are mean points


def require_playable(game: Game, agents: int, games: int, seed: int) -> None:
    seats = game.seats
    if not seats <= agents <= MAX_AGENTS:
        raise SparringError(
            f"{game.name} has {seats} seats, so needs {seats} to {MAX_AGENTS} agents, not {agents}."
        )
    if not 1 <= games * math.comb(agents, seats) <= MAX_GAMES or seed < 0:
        raise SparringError(
            f"A match has 1 to {MAX_GAMES:,} games in all, and a seed of 0 or more."
        )


def play_match(
    game: Game,
    players: Sequence[Player],
    games: int = 100,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
    recorder: Recorder | None = None,
    results: ResultRange = WIN_OR_LOSE,
) -> MatchResult:
    """Every group of players that fills the seats plays `games` games, from the same openings.

    `games` is rounded up so that they all take each seat as often. `results` are known to occur.
    """
    groups = combinations(range(len(players)), game.seats)
    seatings = np.array([np.roll(group, -turn) for group in groups for turn in range(game.seats)])
    openings = -(-games // game.seats)
    played = play_seatings(game, players, seatings, openings, seed, on_progress, recorder, results)
    results = known_results(game, players).union(results).including(played.scores)
    scores = played.scores if results.is_points else (1 + played.scores) / 2
    elo, elo_intervals = _elo(played) if game.seats > 1 else (None, None)
    figures = zip(game.measures, rules_of(game).measure(played.state).T, strict=True)
    return MatchResult(
        scores=_means(played.seating, scores),
        intervals=_intervals(played, scores, results[:2] if results.is_points else (0, 1)),
        elo=elo,
        elo_intervals=elo_intervals,
        games=len(played),
        distinct=len(np.unique(played.trajectory)),
        seat_scores=scores.mean(axis=0).tolist(),
        mean_length=float(played.length.mean()),
        measures={name: _means(played.seating, values[:, None]) for name, values in figures},
        points=results.is_points,
    )


def known_results(game: Game, players: Sequence[Player]) -> ResultRange:
    """Those of random games, and those that the players met in training."""
    ranges = (player.results for player in players)
    return reduce(ResultRange.union, ranges, survey(rules_of(game)).results)


def play_seatings(
    game: Game,
    players: Sequence[Player],
    seatings: Array,
    openings: int,
    seed: int = 0,
    on_progress: Callable[[float], None] = lambda fraction: None,
    recorder: Recorder | None = None,
    results: ResultRange = WIN_OR_LOSE,
) -> Batch:
    """Play each of so many openings under each of the `seatings` [count, seats].

    To what `play_games` says of a game it adds its `seating`, the number of its `opening`, its
    `length`, a hash of its `trajectory`, and its worth as `evidence`.
    """
    rules = rules_of(game)
    starts = new_starts(rules, openings, seatings, seed)
    if any(player.needs_history for player in players):
        starts.history = np.zeros((len(starts), 0), np.int64)
    lengths, hashes = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.uint64)

    def on_move(turns: Batch, decisions: Batch) -> None:
        on_progress(_share_played(turns.ply, len(starts), survey(rules).length))
        lengths[turns.game] += ~rules.continuing(turns.state)
        hashes[turns.game] = hash_rows(np.column_stack([hashes[turns.game], turns.state]))
        if recorder:
            recorder.note(turns, decisions)

    seating = Seating(game, players, with_policy=bool(recorder and recorder.with_policy))
    on_chance = recorder.note if recorder else None
    results = known_results(game, players).union(results)
    played = play_games(rules, seating.decide, starts, on_move, on_chance, results=results)
    on_progress(1)
    if recorder:
        recorder.scores, recorder.seatings = played.scores, starts.seating
    # Without luck a game comes again when the openings run out, and is then no new evidence.
    lucky = np.array([game.has_chance or not p.deterministic for p in players])
    novelty = len(np.unique(hash_rows(starts.opening.astype(np.uint64)))) / openings
    return Batch(
        played,
        seating=starts.seating,
        opening=np.arange(len(starts)) // len(seatings),
        length=lengths,
        trajectory=hash_rows(np.column_stack([hashes, played.state])),
        evidence=np.where(lucky[starts.seating].any(axis=1), 1, novelty),
    )


def _share_played(plies: Array, games: int, usual_length: float) -> float:
    """`plies` are of the games that go on. All advance together, so few end until late."""
    to_come = np.maximum(1 - plies / max(usual_length, 1), 0.1)
    return 1 - float(to_come.sum()) / games


def _means(seating: Array, values: Array) -> list[float]:
    """By agent, from values [games, seats] or [games, 1]."""
    agents, values = seating.ravel(), np.broadcast_to(values, seating.shape).ravel()
    return (np.bincount(agents, values) / np.bincount(agents)).tolist()


def _intervals(
    played: Batch, scores: Array, ends: tuple[float, float]
) -> list[tuple[float, float]]:
    """By agent, from the scores by seat, which lie between the `ends`."""
    intervals = []
    for agent in range(played.seating.max() + 1):
        games, seats = np.nonzero(played.seating == agent)
        evidence = played.evidence[games].sum()
        intervals.append(_interval(scores[games, seats], played.opening[games], evidence, ends))
    return intervals


def _elo(played: Batch) -> tuple[list[float], list[tuple[float, float]]]:
    ratings, errors = elo_ratings(contest_points(played))
    lows, highs = (ratings - Z * errors).tolist(), (ratings + Z * errors).tolist()
    return ratings.tolist(), list(zip(lows, highs, strict=True))


def _interval(
    scores: Array, openings: Array, games: float, ends: tuple[float, float]
) -> tuple[float, float]:
    """Wilson's interval, with the variance that the scores show in place of a coin's.

    Like his, it allows for a few more games at either extreme, which for graded scores is the
    lowest and the highest seen.
    """
    mean, together = float(scores.mean()), np.bincount(openings)
    # Games from one opening share its luck. Where that makes them alike, they are less evidence.
    variance = max(scores.var(), (np.bincount(openings, scores) / together).var() * together[0])
    worst, best = ends
    graded = np.ptp(scores) > 0 and not np.isin(scores, (worst, (worst + best) / 2, best)).all()
    low, high = (scores.min(), scores.max()) if graded else ends
    centre = (games * mean + Z**2 * (low + high) / 2) / (games + Z**2)
    radius = Z * math.sqrt(games * variance + (Z * (high - low) / 2) ** 2) / (games + Z**2)
    return float(np.clip(centre - radius, worst, mean)), float(np.clip(centre + radius, mean, best))
