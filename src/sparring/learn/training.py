"""From what the user asks for to a trained run of a game."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.errors import unknown
from sparring.games.loading import file_name, load_game, option_defaults
from sparring.learn.agent import Agent
from sparring.learn.game_task import GameTask
from sparring.learn.head_start import HeadStart, find_start
from sparring.learn.interrupts import describe_stop
from sparring.learn.loop import fit
from sparring.learn.monitor import SILENT, Monitor
from sparring.learn.preflight import check
from sparring.learn.registry import setting_homes
from sparring.learn.sizing import OWN
from sparring.machine import thread_count
from sparring.nets.device import find_device
from sparring.rules import Game
from sparring.rules.check import QUICK
from sparring.runs.folder import Run

type Start = Callable[[Game], HeadStart] | str | Path


@dataclass(frozen=True)
class Training:
    """A run as `train` left it. The counts are its totals."""

    game: Game
    run: Path
    games: int
    positions: int
    seconds: float
    evaluation: dict[str, Any]  # the scores against fixed opponents, and the game's own measures
    finished: bool

    def agent(self, simulations: int | None = None) -> Agent:
        return Agent.load(self.run, simulations, self.game)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run is saved."""

    def __init__(self, training: Training) -> None:
        super().__init__(describe_stop(Run(training.run).progress()))
        self.training = training


def train_game(
    source: Game | str | Path,
    out: str | Path | None,
    asked: Mapping[str, Any],
    *,
    start: Start | None = None,
    threads: int | None = None,
    ray: str | None = None,
    device: str = "auto",
    monitor: Monitor = SILENT,
) -> Training:
    """`asked` has the budget, the settings and the game's options. See `sparring.train`."""
    threads, device = thread_count(threads), find_device(device)
    game, run, settings = _find_game(source, out, asked)
    check(game, QUICK, advice=False)
    head_start = None
    if start and run.checkpoints():
        monitor.note(f"{run.folder} has begun already, so it goes on from where it is.")
    elif start:
        head_start = start(game) if callable(start) else find_start(game, start)
    if network := _given_network(settings.get("network")):
        settings["network"] = OWN
    elif head_start:
        network = head_start.network_file
    elif run.checkpoints():
        network = run.record().noted("networks")
    if fit(GameTask(game, network, head_start, ray, device), run, settings, threads, monitor):
        raise Interrupted(_outcome(run, game))
    return _outcome(run, game)


def options_of(source: Game | str | Path) -> dict[str, Any]:
    """With their defaults. A game that is made already has none to set."""
    return {} if isinstance(source, Game) else option_defaults(source)


def split_options(
    names: Collection[str], asked: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Into the game's options, which have those names, and the settings of training."""
    known = {*names, *setting_homes()}
    for name in asked.keys() - known:
        raise unknown("setting", name, known)
    options = {name: value for name, value in asked.items() if name in names}
    return options, {name: value for name, value in asked.items() if name not in names}


def _find_game(
    source: Game | str | Path, out: str | Path | None, asked: Mapping[str, Any]
) -> tuple[Game, Run, dict[str, Any]]:
    """The game with its options, its run, and what remains of `asked`: training settings."""
    names = options_of(source)
    options, settings = split_options(names, asked)
    game = source if isinstance(source, Game) else load_game(source, **options)
    run = Run(out if out is not None else Path("runs", file_name(game)))
    if names and run.exists() and (stored := run.record().game).name == game.name:
        inherited = {name: value for name, value in stored.options.items() if name in names}
        game = load_game(str(source), **inherited | options)
    return game, run, settings


def _given_network(setting: Any) -> Callable[..., Any] | Path | None:
    """The user's function or its file, if the setting is not the name of a built-in model."""
    if callable(setting):
        return setting
    is_file = isinstance(setting, Path) or str(setting).lower().endswith(".py")
    return Path(setting).expanduser().resolve() if is_file else None


def _outcome(run: Run, game: Game) -> Training:
    totals = {"games", "positions", "seconds", "evaluation", "finished"}
    return Training(game, run.folder, **run.progress().model_dump(include=totals))
