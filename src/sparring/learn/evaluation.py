"""Measuring a network while it trains, with as many games as there is time for."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.data.archive import open_archive, save_archive
from sparring.learn.agent import Agent, Player, find_player
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.play.deadlines import Deadline, ElasticJob
from sparring.play.matches import MatchResult, play_match
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.playthroughs import play_through, usual_count
from sparring.rules.sequencing import sequenced
from sparring.rules.survey import survey
from sparring.runs.checkpoint import Stored
from sparring.runs.folder import Run
from sparring.runs.progress import Progress
from sparring.search import obstacle

_GAMES, _FEWEST_GAMES = 100, 10
_SIMULATIONS = 200
_STEPS = 10_000_000  # of the rules, which the searching opponent may take in all
_FEWEST_STEPS, _STEPS_A_MOVE = 300_000, 20  # and with fixed work, by the moves of self-play
_ACTIONS_A_STEP = 200  # a longer mask makes a step count as more


class Evaluation:
    """Also keeps the playthroughs by which the run will know its rules."""

    def __init__(
        self, game: Game, threads: int, run: Run, progress: Progress, moves: float = math.inf
    ) -> None:
        """`moves` are those of the whole run, where it is of fixed work and so has no deadlines."""
        self._game, self._rules, self._progress = game, rules_of(game), progress
        steps = int(min(_STEPS, _FEWEST_STEPS + _STEPS_A_MOVE * moves))
        self._opponents = _opponents(game, threads, self._rules.affordable(steps))
        self._incumbent = Agent.load(run.folder, 0, game) if progress.incumbent else None
        self._playthroughs = {"random": play_through(self._rules, usual_count(self._rules))}
        self._playing_through = ElasticJob(usual_count(self._rules))
        self._measuring, self._challenging = ElasticJob(_GAMES), ElasticJob(_GAMES)
        self.stored = Stored(self._save, self._load)

    def warm_up(self, network: Player) -> None:
        """Compile all that the players need, with one move of each."""
        plies, streams, states = np.zeros(1, np.int64), new_streams(1, 0), self._rules.starts(1)
        self._rules.play_chance(states, plies, streams)
        if self._rules.inspect(states, plies).mover[0] >= 0:
            for player in [network, *(opponent for opponent, _ in self._opponents.values())]:
                player.act(Batch(state=states, ply=plies, stream=streams))
        hash_rows(states)

    def scores(self, network: Player, deadline: Deadline) -> dict[str, Any]:
        """Against `random`, the game's own agents and, where it is affordable, `mcts`."""
        scores: dict[str, Any] = {}
        for number, (name, (opponent, job)) in enumerate(self._opponents.items()):
            agents = [network] + [opponent] * (self._game.seats - 1)
            jobs_left = len(self._opponents) - number + 1
            if result := self._match(job, agents, deadline, jobs_left):
                score, interval = result.scores[0], list(result.intervals[0])
                scores[name] = {"score": score, "interval": interval, "games": result.games}
                if result.points:
                    scores[name]["points"] = True
        return scores

    def measures(self, network: Player, deadline: Deadline) -> dict[str, float]:
        """The game's own, with the network in every seat."""
        agents = [network] * self._game.seats
        result = self._game.measures and self._match(self._measuring, agents, deadline, 2)
        return {name: means[0] for name, means in result.measures.items()} if result else {}

    def keep_records(self, network: Player, deadline: Deadline) -> None:
        """Note some of the network's games, and whether it has beaten the finished one."""

        def act(roots: Batch) -> Array:
            deadline.enforce()
            return network.act(roots)

        play = partial(play_through, self._rules, act=act)
        if played := self._playing_through.run(play, deadline.seconds_left() / 2):
            self._playthroughs["played"] = played
        if self._incumbent and self._progress.incumbent and not self._progress.finished:
            agents = [network] + [self._incumbent] * max(self._game.seats - 1, 1)
            if result := self._match(self._challenging, agents, deadline, 1):
                (least, _), *others = result.intervals
                if least > max(most for _, most in others):
                    self._progress.incumbent = None

    def _match(
        self, job: ElasticJob, agents: list[Any], deadline: Deadline, jobs_left: int
    ) -> MatchResult | None:
        play = partial(play_match, self._game, agents, on_progress=deadline.enforce)
        return job.run(play, deadline.seconds_left() / jobs_left)

    def _save(self, path: Path) -> None:
        save_archive(path, "Playthroughs", self._playthroughs)

    def _load(self, path: Path) -> None:
        with open_archive(path, "Playthroughs") as content:
            self._playthroughs = {
                name: read() for name, read in content.items()
            } | self._playthroughs


def _opponents(game: Game, threads: int, most_steps: float) -> dict[str, tuple[Player, ElasticJob]]:
    if game.seats == 1:  # nobody takes the opponent's seat
        return {"alone": (find_player(game, "random"), ElasticJob(_GAMES))}
    opponents = {
        name: (find_player(game, name), ElasticJob(_GAMES)) for name in ("random", *game.agents)
    }
    steps = _SIMULATIONS * (len(game.parts) * survey(rules_of(game)).length / 2) ** 2
    affordable = int(most_steps / steps / max(1, game.mask_size / _ACTIONS_A_STEP))
    if affordable >= _FEWEST_GAMES and not obstacle(sequenced(game)):
        searcher = Agent(game, None, _SIMULATIONS, threads)
        opponents[f"mcts:{_SIMULATIONS}"] = searcher, ElasticJob(min(_GAMES, affordable))
    return opponents
