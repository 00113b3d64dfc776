"""How strong a run's past networks are, from games that they play without search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.play.deadlines import Deadline, ElasticJob
from sparring.play.matches import MatchResult, known_results, play_match, play_seatings
from sparring.play.player import Player
from sparring.play.ratings import Z, contest_points, elo_ratings
from sparring.play.sampling import as_played
from sparring.play.trained import player_of
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.random_games import RandomGames
from sparring.rules.survey import survey
from sparring.runs.folder import Run

_OPENINGS_A_PAIR, _OPENINGS_ALONE = 50, 250
_MATCH_SECONDS = 30.0  # far more than a usual game needs, so that its report repeats exactly

type OnProgress = Callable[[float], None]
type Matches[Result] = Callable[[int, OnProgress], Result]  # played from so many openings
type Measure = Literal["elo", "mean_score", "mean_points"]


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]  # 95%
    games: int


class PastNetwork(NamedTuple):
    agent: str  # RUN@N
    iteration: int
    seconds: float
    estimate: Estimate


@dataclass(frozen=True)
class Strength:
    measure: Measure = "elo"
    networks: list[PastNetwork] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what is missing, and why

    def as_json(self) -> dict[str, Any]:
        points = [
            {"agent": agent, "iteration": iteration, "seconds": seconds, **estimate._asdict()}
            for agent, iteration, seconds, estimate in self.networks
        ]
        key = "elo" if self.measure == "elo" else "mean_score"
        is_points = self.measure == "mean_points"
        return {"elo": [], "mean_score": [], key: points, "points": is_points, "notes": self.notes}


def measure_strength(run: Run, on_progress: OnProgress, rules: Path | None = None) -> Strength:
    """What stands in the way becomes a note, unless it is the `rules` that were given."""
    given = run.game(rules) if rules else None
    notes: list[str] = []
    try:
        if not run.history.iterations():
            raise SparringError(_why_no_networks(run))
        game = given or run.game()
        players = _load_players(run, game, notes)
        _warm_up(game, next(iter(players.values())))
        measure, estimates = _estimate(game, list(players.values()), on_progress, notes)
    except SparringError as error:
        return Strength(notes=[*notes, f"No Elo: {error}"])
    networks = _with_seconds(run, dict(zip(players, estimates, strict=True)))
    return Strength(measure, networks, notes)


def _why_no_networks(run: Run) -> str:
    record = run.record()
    if not record.is_of_a_game:
        return f"a run of {record.game.name} keeps no past networks."
    if record.format == 1:
        return "a run of format 1 keeps no past networks until it is trained further."
    return f"{run.folder} has no past networks."


def _load_players(run: Run, game: Game, notes: list[str]) -> dict[int, Player]:
    """By iteration. All are read before any game, since a trainer may be pruning them."""
    players: dict[int, Player] = {}
    for iteration in run.history.iterations():
        try:
            players[iteration] = _load_player(run, game, iteration)
        except (SparringError, OSError) as error:
            if iteration in run.history.iterations():
                notes.append(f"@{iteration} is left out: {error}")
    if not players:
        raise SparringError("none of the past networks can be read.")
    return players


def _load_player(run: Run, game: Game, iteration: int) -> Player:
    networks, results = run.networks(game, iteration)
    if not all(np.isfinite(array).all() for _, weights in networks for array in weights.values()):
        raise SparringError(f"{run.network_file(iteration)} is damaged: a weight is not finite.")
    return as_played(game, player_of(networks, simulations=0, results=results))


def _warm_up(game: Game, player: Player) -> None:
    """One move, so that compiling is not taken for the cost of the games."""
    for ply, (states, turns) in enumerate(RandomGames(rules_of(game), 1)):
        if turns.mover[0] >= 0:
            player.act(Batch(state=states, ply=np.array([ply]), stream=new_streams(1, 0)))
            return


def _with_seconds(run: Run, estimates: dict[int, Estimate]) -> list[PastNetwork]:
    """Interpolating places a network even if its line of the metrics is damaged."""
    metrics = run.metrics()
    iterations = [0, *(line["iteration"] for line in metrics)]
    seconds = [0, *(line["seconds"] for line in metrics)]
    return [
        PastNetwork(f"{run.folder}@{n}", n, float(np.interp(n, iterations, seconds)), estimate)
        for n, estimate in estimates.items()
    ]


def _estimate(
    game: Game, players: Sequence[Player], on_progress: OnProgress, notes: list[str]
) -> tuple[Measure, list[Estimate]]:
    """A game does not declare that its seats share their result, so play has to show it."""
    if not survey(rules_of(game)).seen.differ:
        matches, shortfall = _afford(
            on_progress, partial(_play_alone, game, players), _OPENINGS_ALONE
        )
        if game.seats == 1 or _results_are_shared(matches):
            notes += shortfall
            points = any(match.points for match in matches)
            estimates = [_mean_score(match, game.seats, points) for match in matches]
            return "mean_points" if points else "mean_score", estimates
    if len(players) < 2:
        raise SparringError("it takes two past networks, and there is one.")
    contests, shortfall = _afford(
        on_progress, partial(_play_pairs, game, players), _OPENINGS_A_PAIR
    )
    notes += shortfall
    return "elo", _ratings(contests)


def _afford[Result](
    on_progress: OnProgress, play: Matches[Result], most: int
) -> tuple[Result, list[str]]:
    """With a note if that is fewer games than were wanted."""
    deadline = Deadline(_MATCH_SECONDS)

    def play_openings(count: int) -> tuple[int, Result]:
        def in_time(fraction: float) -> None:
            deadline.enforce()
            on_progress(fraction * count / most)

        return count, play(count, in_time)

    counted = ElasticJob(most).run(play_openings, _MATCH_SECONDS)
    if counted is None:
        raise SparringError("the games take too long. `sparring match` has no limit of time.")
    count, result = counted
    shortfall = f"The games are costly, so only {count} of {most} openings were played."
    return result, [shortfall] if count < most else []


def _results_are_shared(matches: Sequence[MatchResult]) -> bool:
    """Nothing but draws is no sign of that."""
    scores = np.array([match.seat_scores for match in matches])
    decisive = any(match.points for match in matches) or (scores != 0.5).any()
    return bool(decisive and not np.ptp(scores, axis=1).any())


def _play_alone(
    game: Game, players: Sequence[Player], openings: int, on_progress: OnProgress
) -> list[MatchResult]:
    """Each network in all the seats, from the same openings."""
    results = known_results(game, players)  # so that stalling is worth the same to each

    def play(number: int) -> MatchResult:
        return play_match(
            game,
            [players[number]] * game.seats,
            games=openings * game.seats,
            on_progress=lambda fraction: on_progress((number + fraction) / len(players)),
            results=results,
        )

    return [play(number) for number in range(len(players))]


def _mean_score(match: MatchResult, seats: int, as_points: bool) -> Estimate:
    figures = np.array([match.scores[0], *match.intervals[0]])
    if as_points and not match.points:  # only other networks got beyond -1 to 1
        figures = 2 * figures - 1
    score, low, high = figures.tolist()
    # Changing seats with itself, a network plays the same game again.
    return Estimate(score, (low, high), match.games // seats)


def _play_pairs(
    game: Game, players: Sequence[Player], openings: int, on_progress: OnProgress
) -> Batch:
    """One network has the even seats and the other the odd ones, and then they change over.

    Returns the games as if of two seats, each with the mean result of that network's seats.
    """
    pairs = _pairs(len(players))
    sides = np.concatenate([pairs, pairs[:, ::-1]])
    seatings = sides[:, np.arange(game.seats) % 2]
    played = play_seatings(game, players, seatings, openings, on_progress=on_progress)
    means = np.column_stack([played.scores[:, side::2].mean(axis=1) for side in range(2)])
    means = means.round(9)  # so that equal results draw, over any numbers of seats
    return Batch(seating=played.seating[:, :2], scores=means, evidence=played.evidence)


def _pairs(count: int) -> Array:
    """Those that are 1, 2, 4, 8… places apart: a lopsided match says little about a rating."""
    every_pair = combinations(range(count), 2)
    return np.array([(one, other) for one, other in every_pair if (other - one).bit_count() == 1])


def _ratings(contests: Batch) -> list[Estimate]:
    ratings, errors = elo_ratings(contest_points(contests), anchor=0)
    games = np.bincount(contests.seating.ravel()).tolist()
    return [
        Estimate(rating, (rating - Z * error, rating + Z * error), count)
        for rating, error, count in zip(ratings.tolist(), errors.tolist(), games, strict=True)
    ]
