"""`train`: the way into training, from Python and from the command line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import unknown
from sparring.games.loading import load_game, option_defaults
from sparring.learn.agent import SIMULATIONS, Agent
from sparring.learn.alphazero.settings import AlphaZeroSettings
from sparring.learn.alphazero.trainer import AlphaZero
from sparring.learn.checking import LEARNERS, check
from sparring.learn.course import conduct, describe_stop
from sparring.learn.crew import Crew
from sparring.learn.display import Display, TrainingDisplay, announcing_compilation
from sparring.learn.plan import Subject
from sparring.learn.ppo.settings import PpoSettings
from sparring.learn.ppo.trainer import Ppo
from sparring.learn.run import GameRecord, Run
from sparring.learn.settings import Settings
from sparring.learn.trainer import Trainer, Workshop
from sparring.machine import thread_count
from sparring.nets.device import find_device
from sparring.rules import Game
from sparring.rules.check import QUICK
from sparring.search import obstacle


@dataclass(frozen=True)
class Training:
    """A run as `train` left it. The counts are its totals."""

    game: Game
    run: Path
    games: int
    positions: int
    seconds: float
    evaluation: dict[str, Any]  # the game's own measures, or the scores against fixed opponents
    finished: bool

    def agent(self, simulations: int = SIMULATIONS) -> Agent:
        return Agent.load(self.run, simulations, self.game)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run is saved."""

    def __init__(self, training: Training) -> None:
        super().__init__(describe_stop(Run(training.run).progress()))
        self.training = training


def train(
    game: Game | str | Path,
    minutes: float | None = None,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Training:
    """Train by self-play until the run in `out`, by default runs/GAME, has had `minutes` in all.

    `settings` holds training settings and, if the game is given by name or file, its options.
    What is left out stays as the run has it, or else takes its default. `ray` is the address of
    a cluster to play the games on, or "local".
    """
    flags = {"minutes": minutes, "seed": seed}
    threads, device = thread_count(threads), find_device(device)
    with announcing_compilation(quiet), TrainingDisplay(quiet) as display:
        game, run, asked = _find_game(game, out, dict(settings or {}))
        asked |= {name: value for name, value in flags.items() if value is not None}
        check(game, QUICK)
        if conduct(GameSubject(game, ray, device), run, asked, threads, display):
            raise Interrupted(_outcome(run, game))
    return _outcome(run, game)


class GameSubject(Subject):
    def __init__(self, game: Game, ray: str | None, device: str) -> None:
        self.game, self.record, self._ray, self._device = game, GameRecord.of(game), ray, device
        self.source = game.source if isinstance(game.source, Path) else None

    def require_same(self, run: Run) -> None:
        run.game(self.game)

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        usual = self.game.settings.get("learner", "ppo" if obstacle(self.game) else "alphazero")
        if (learner := str(asked.get("learner", usual)).lower()) not in LEARNERS:
            raise unknown("learner", learner, LEARNERS)
        asked, gpu = asked | {"learner": learner}, self._device != "cpu"
        return LEARNERS[learner].choose(self.game, threads, asked, gpu)

    def crew(self, threads: int, display: Display) -> Crew:
        if self._ray is not None:
            from sparring.learn.cluster import RayCrew

            display.note("Starting the workers on Ray.")
            return RayCrew(self._ray, self.game, threads, display.note)
        # While one of a core's two threads waits for the GPU, the other searches.
        return super().crew(threads * (1 if self._device == "cpu" else 2), display)

    def trainer(self, settings: dict[str, Any], workshop: Workshop) -> Trainer[Any]:
        if settings["learner"] == "ppo":
            return Ppo(self.game, PpoSettings.read(settings), workshop, self._device)
        return AlphaZero(self.game, AlphaZeroSettings.read(settings), workshop, self._device)


def _find_game(
    source: Game | str | Path, out: str | Path | None, asked: dict[str, Any]
) -> tuple[Game, Run, dict[str, Any]]:
    """The game with its options, its run, and what remains of `asked`: training settings."""
    names = {} if isinstance(source, Game) else option_defaults(source)
    known = {*names, *(name for kind in LEARNERS.values() for name in kind.model_fields)}
    for name in asked.keys() - known:
        raise unknown("setting", name, known)
    options = {name: value for name, value in asked.items() if name in names}
    game = source if isinstance(source, Game) else load_game(source, **options)
    run = Run(out if out is not None else Path("runs", Path(game.name).name))
    if names and run.exists() and (stored := run.record().game).name == game.name:
        inherited = {name: value for name, value in stored.options.items() if name in names}
        game = load_game(str(source), **inherited | options)
    return game, run, {name: value for name, value in asked.items() if name not in names}


def _outcome(run: Run, game: Game) -> Training:
    totals = {"games", "positions", "seconds", "evaluation", "finished"}
    return Training(game, run.folder, **run.progress().model_dump(include=totals))
