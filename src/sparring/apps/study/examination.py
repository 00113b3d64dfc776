"""All that a study asks of one trained run."""

import math
import timeit
from collections import Counter
from functools import partial

import numpy as np
from pydantic import BaseModel

from sparring.apps.study import experiments, outcomes, usage
from sparring.apps.study.estimates import Figures, Mean, count_of, mean_of, means_by, share_of
from sparring.apps.study.levels import NEARLY_WHEN_DEEP, VariedPlayer
from sparring.apps.study.move_kinds import MoveKinds
from sparring.apps.study.replays import ReplayStep, replays_of
from sparring.apps.study.traces import MOST_SIMULATIONS, TracedGames, Venue
from sparring.data import Batch
from sparring.learn.agent import Agent
from sparring.native.streams import new_streams
from sparring.play.analysis import roots_of
from sparring.play.deadlines import Deadline
from sparring.play.matches import known_results
from sparring.play.player import Player, RandomPlayer
from sparring.play.ratings import Z
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.sides import ORDINALS
from sparring.rules.survey import survey
from sparring.runs.folder import Run

RANDOM, WEAK, HALFWAY, TRAINED, SEARCHING = "random", "weak", "half-trained", "trained", "searching"
STRONGEST = "strongest"
LEVELS = RANDOM, WEAK, STRONGEST
_CARELESSNESS = 0.3  # of the weak level
_SEARCHED_GAMES, _LUCKY_GAMES = 100, 8000  # that the searching level must have time for
_FEWEST_SIMULATIONS = 16
_PROBES = 32  # positions, on which search is timed
# Of the time. What one step leaves is shared among those after it.
_SHARES = {RANDOM: 3, WEAK: 7, "proof": 4, "ladder": 14, "bans": 10, STRONGEST: 50, "openings": 12}


class SeedReport(BaseModel):
    """Results are the game's own: from -1 to 1, or in points."""

    figures: Figures = {}
    lengths: dict[str, dict[int, int]] = {}  # how many games have so many "moves" or "decisions"
    replays: dict[str, list[ReplayStep]] = {}
    is_points: bool = False
    spread: float = 1.0  # of a result: the unit in which a difference is large or small
    simulations: int = 0  # of the strongest level
    exact: list[float] | None = None  # each seat's result with perfect play, if that is known
    usual_line: int = 0  # a hash of the commonest
    distinct: int = 0  # of the strongest level's games
    board_width: int = 0


def examine(run: Run, game: Game, seed: int, seconds: float, threads: int | None) -> SeedReport:
    """With infinite `seconds`, the work is fixed."""
    return _Examination(run, game, seed, seconds, threads).complete()


class _Examination:
    def __init__(
        self, run: Run, game: Game, seed: int, seconds: float, threads: int | None
    ) -> None:
        self._deadline, self._shares = Deadline(seconds), dict(_SHARES)
        self._run, self._game, self._report = run, game, SeedReport()
        self._agent = Agent.load(run.folder, None, game, threads)
        self._trained = self._varied(self._agent.with_simulations(0))
        self._results = known_results(game, [self._agent])
        self._venue = Venue(game, self._results, seed)
        self._start, self._seen = Position.read(game), survey(rules_of(game)).seen

    def complete(self) -> SeedReport:
        game, report, venue = self._game, self._report, self._venue
        self._play_level(RANDOM, RandomPlayer(game))
        weak_player = VariedPlayer(game, self._trained.player, _CARELESSNESS)
        weak = self._play_level(WEAK, weak_player)
        kinds = MoveKinds(game, weak.turns)
        self._add(usage.preferences_of(kinds, weak, WEAK))
        if self._seen.is_contest:
            self._add({"wins": usage.wins_after(game, kinds, weak)})

        rate = self._search_rate(weak)
        proof = self._try_proof(rate)
        game_rate = rate * len(weak.ends) / len(weak.turns)
        searching = self._searching(game_rate, proof)
        self._climb_ladder(weak_player, searching)
        if self._is_search_wasted(game_rate):
            searching, report.simulations = self._trained, 0
        seconds = self._take("bans")
        if kinds.names and len(game.parts) == 1:
            self._add({"ban": experiments.ban_costs(venue, self._trained, kinds, seconds)})
        strongest = self._note_level(STRONGEST, self._play_strongest(searching))
        self._describe(strongest, kinds)
        self._try_openings(strongest, searching)
        self._take_solution()
        return report

    def _play_level(self, level: str, player: Player) -> TracedGames:
        return self._note_level(level, self._venue.self_play(player, self._take(level)))

    def _note_level(self, level: str, trace: TracedGames) -> TracedGames:
        self._results = self._results.including(trace.ends.scores)
        self._add(outcomes.results_of(trace, level))
        for name, lengths in outcomes.lengths_of(self._game, trace).items():
            self._add({name: {level: count_of(lengths)}})
            self._report.lengths[name] = Counter(lengths.astype(int).tolist())
        self._report.is_points = self._results.is_points
        if self._results.is_points and level != STRONGEST:  # whose results may all be alike
            self._report.spread = float(trace.ends.scores.std()) or self._report.spread
        return trace

    def _search_rate(self, trace: TracedGames) -> float:
        """Simulations a second. Search among secrets is too slow for thousands of games."""
        if self._game.hidden or not self._agent.simulations:
            return 0
        turns = trace.turns[:: -(-len(trace.turns) // _PROBES)]
        roots = Batch(state=turns.state, ply=turns.ply, stream=new_streams(len(turns), 0))
        simulations = 4 * _FEWEST_SIMULATIONS
        search = partial(self._agent.with_simulations(simulations).decide, roots)
        return len(roots) * simulations / min(timeit.repeat(search, number=1, repeat=2))

    def _try_proof(self, rate: float) -> int:
        """Returns the simulations that a proof of the start took, or 0."""
        simulations = self._take("proof") * rate if rate else 0
        if not (simulations and self._start.mover >= 0 and self._seen.is_duel):
            return 0
        agent = self._agent.with_simulations(math.ceil(min(simulations, MOST_SIMULATIONS)))
        [found] = agent.decide(roots_of(agent, [self._start], new_streams(1, 0)))
        self._report.exact = found.value.tolist() if found.proven else None
        return int(found.simulations * found.proven)

    def _searching(self, rate: float, proof: int) -> VariedPlayer:
        """`rate` is a second's simulations, for every move of one game.

        It searches at least a little: a network may have learned one seat better than another.
        """
        games = _LUCKY_GAMES if self._game.has_chance else _SEARCHED_GAMES
        if rate:
            affordable = int(min(rate * self._share(STRONGEST) / games, self._agent.simulations))
            # A search stops at its proof.
            self._report.simulations = max(affordable, _FEWEST_SIMULATIONS, 2 * proof)
        return self._varied(self._agent.with_simulations(self._report.simulations))

    def _is_search_wasted(self, rate: float) -> bool:
        """Whether luck would drown its few games, though it has not shown itself the stronger."""
        gain = self._report.figures["beats"].get(experiments.pair_name(SEARCHING, TRAINED))
        if not (gain and self._game.has_chance) or gain.value - Z * gain.error > 0.5:
            return False
        return rate * self._share(STRONGEST) / self._report.simulations < _LUCKY_GAMES / 2

    def _play_strongest(self, searching: VariedPlayer) -> TracedGames:
        report, seconds = self._report, self._take(STRONGEST)
        has_room = math.isfinite(seconds) and report.simulations > _FEWEST_SIMULATIONS
        if self._game.has_chance or report.exact or not has_room:
            return self._venue.self_play(searching, seconds)

        def player_with(simulations: int) -> Player:
            agent = self._agent.with_simulations(simulations)
            return VariedPlayer(self._game, agent.player, nearly=NEARLY_WHEN_DEEP)

        trace, report.simulations = self._venue.deepening_self_play(
            player_with, report.simulations, seconds
        )
        return trace

    def _climb_ladder(self, weak: Player, searching: Player) -> None:
        rungs = {RANDOM: RandomPlayer(self._game), WEAK: weak}
        if halfway := self._halfway():
            rungs[HALFWAY] = halfway
        rungs[TRAINED] = self._trained
        if self._report.simulations:
            rungs[SEARCHING] = searching
        self._add(experiments.climb_ladder(self._venue, rungs, self._take("ladder")))

    def _halfway(self) -> Player | None:
        """The network that had half of the training."""
        seconds = {line["iteration"]: line["seconds"] for line in self._run.metrics()}
        *earlier, last = [each for each in self._run.history.iterations() if each in seconds]
        if not earlier or self._is_solved():
            return None
        spent = seconds if math.isfinite(self._deadline.seconds_left()) else {n: n for n in seconds}
        iteration = min(earlier, key=lambda each: abs(spent[each] - spent[last] / 2))
        return self._varied(Agent.load(f"{self._run.folder}@{iteration}", 0, self._game))

    def _describe(self, trace: TracedGames, kinds: MoveKinds) -> None:
        game, report, lines = self._game, self._report, trace.lines()
        distinct, counts = np.unique(lines, return_counts=True)
        report.usual_line, report.distinct = int(distinct[counts.argmax()]), len(distinct)
        report.replays = replays_of(game, trace)
        self._add(usage.usage_of(game, kinds, trace))
        self._add(usage.preferences_of(kinds, trace, STRONGEST))
        self._add({"usual line": {STRONGEST: share_of(lines == report.usual_line)}})
        self._add({"branching": outcomes.branching_of(trace)})
        self._add({"measures": means_by(game.measures, rules_of(game).measure(trace.ends.state))})
        if self._seen.is_contest:
            self._add({"tension": outcomes.tension_of(trace, report.spread)})
        if game.grid and len(game.parts) == 1:
            report.figures["cells"], report.board_width = usage.cells_played(game, game.grid, trace)

    def _try_openings(self, trace: TracedGames, player: VariedPlayer) -> None:
        """After luck, a first move can only be watched: to force it would ignore the cards."""
        texts, results = usage.first_moves(self._game, trace)
        values = {text: mean_of(results[texts == text]) for text in usage.commonest(texts)}
        if self._start.listed:
            values |= experiments.opening_values(self._venue, player, self._take("openings"))
        self._add({"opening": values, "opened": {text: share_of(texts == text) for text in values}})

    def _take_solution(self) -> None:
        """A solved game's value needs no sampling."""
        if not self._is_solved():
            return
        found, figures = self._run.progress().evaluation, self._report.figures
        even = np.mean([each.value for each in figures[f"{STRONGEST} result"].values()]).item()
        for seat, sign in zip(ORDINALS, (1, -1), strict=False):
            edge = Mean(sign * (found["value"] - even), 2 * found["exploitability"])
            figures[f"{STRONGEST} edge"][seat] = edge
            figures[f"{STRONGEST} result"][seat] = edge._replace(value=even + edge.value)

    def _is_solved(self) -> bool:
        return bool(self._run.record().settings["learner"] == "cfr")

    def _varied(self, agent: Agent) -> VariedPlayer:
        return VariedPlayer(self._game, agent.player)

    def _share(self, step: str) -> float:
        return (
            max(self._deadline.seconds_left(), 0) * self._shares[step] / sum(self._shares.values())
        )

    def _take(self, step: str) -> float:
        seconds = self._share(step)
        del self._shares[step]
        return seconds

    def _add(self, figures: Figures) -> None:
        for topic, means in figures.items():
            self._report.figures.setdefault(topic, {}).update(means)
