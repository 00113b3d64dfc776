"""`train`: start a run, resume it or extend it."""

import signal
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from sparring.errors import SparringError, unknown
from sparring.games import load_game, option_defaults
from sparring.learn.agent import SIMULATIONS, Agent
from sparring.learn.alphazero import AlphaZero
from sparring.learn.checkpoint import Progress
from sparring.learn.display import TrainingDisplay, announcing_compilation
from sparring.learn.run import GameRecord, Run, RunRecord
from sparring.learn.settings import Settings, choose_settings
from sparring.machine import thread_count
from sparring.rules import Game
from sparring.search import require_searchable

MINUTES = 5.0
_BUDGET = ("minutes", "iterations")
_NETWORK = ("width", "blocks", "features")


@dataclass(frozen=True)
class Training:
    """A run as `train` left it. The counts are its totals."""

    game: Game
    run: Path
    games: int
    positions: int
    seconds: float
    evaluation: dict[str, Any]  # by fixed opponent: the network's score, its interval, and games
    finished: bool

    def agent(self, simulations: int = SIMULATIONS) -> Agent:
        return Agent.load(self.run, simulations, self.game)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the run is saved."""

    def __init__(self, training: Training) -> None:
        super().__init__(f"{training.run} is saved")
        self.training = training


def train(
    game: Game | str | Path,
    minutes: float | None = None,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Training:
    """Train by self-play until the run in `out`, by default runs/GAME, has had `minutes` in all.

    `settings` holds training settings and, if the game is given by name or file, its options.
    What is left out stays as the run has it, or else takes its default.
    """
    asked = dict(settings or {})
    asked |= {
        name: value for name, value in (("minutes", minutes), ("seed", seed)) if value is not None
    }
    threads = thread_count(threads)
    with announcing_compilation(quiet), TrainingDisplay(quiet) as display:
        game, run, asked = _find_game(game, out, asked)
        require_searchable(game)
        if _plan(run, game, asked, threads) is None:
            display.note(f"{run.folder} is already finished. A larger budget extends it.")
            return _outcome(run, game)
        with run.writing(), _single_threaded_torch(threads) as pool:
            # Again, because another process may have trained it until we had the lock.
            if record := _plan(run, game, asked, threads):
                trainer = AlphaZero(game, Settings(**record.settings), run, pool, threads, display)
                run.write_record(record, game)
                with _deferring_interrupt() as interrupted:
                    trainer.train(interrupted)
                if interrupted.is_set():
                    raise Interrupted(_outcome(run, game))
    return _outcome(run, game)


def _find_game(
    source: Game | str | Path, out: str | Path | None, asked: dict[str, Any]
) -> tuple[Game, Run, dict[str, Any]]:
    """The game with its options, its run, and what remains of `asked`: training settings."""
    names = {} if isinstance(source, Game) else option_defaults(source)
    for name in asked.keys() - names - Settings.model_fields.keys():
        raise unknown("setting", name, [*names, *Settings.model_fields])
    options = {name: value for name, value in asked.items() if name in names}
    game = source if isinstance(source, Game) else load_game(source, **options)
    run = Run(out if out is not None else Path("runs", Path(game.name).name))
    if names and run.exists() and (stored := run.record().game).name == game.name:
        inherited = {name: value for name, value in stored.options.items() if name in names}
        game = load_game(str(source), **inherited | options)
    return game, run, {name: value for name, value in asked.items() if name not in names}


def _plan(run: Run, game: Game, asked: dict[str, Any], threads: int) -> RunRecord | None:
    """The record that the run should have from now on, or None if it has nothing left to do."""
    if not run.exists():
        settings = choose_settings(game, threads, {"minutes": MINUTES, **asked})
        return _record(RunRecord(game=GameRecord.of(game), asked={}, settings={}), asked, settings)

    run.game(game)
    record, progress = run.record(), Progress.of(run)
    old = choose_settings(game, threads, record.settings)
    if "minutes" in asked or "iterations" in asked:
        budget = {
            "minutes": asked.get("minutes", old.minutes),
            "iterations": asked.get("iterations"),
        }
    else:
        budget = {"minutes": max(old.minutes, MINUTES), "iterations": old.iterations}
    new = choose_settings(game, threads, record.asked | asked | budget)
    for name in sorted(asked.keys() - _BUDGET):
        if getattr(new, name) != getattr(old, name) and run.checkpoints():
            raise SparringError(
                f"{run.folder} has {name}={getattr(old, name)}, not {getattr(new, name)}. "
                "Only a run's budget can change: to start afresh, choose another --out."
            )
    unit, end = new.budget
    spent = getattr(progress, unit)
    if spent >= end or (
        progress.finished and progress.budget[0] == unit and end <= progress.budget[1]
    ):
        return None
    if run.checkpoints():
        # A new network must catch up first, which pays only if most of the budget is still ahead.
        grows = new.budget != old.budget and new.width > old.width and end >= 2 * spent
        changes = {name: getattr(new, name) for name in (*_BUDGET, *(_NETWORK if grows else ()))}
        changes["window"] = max(old.window, new.window) if new.budget != old.budget else old.window
        new = old.model_copy(update=changes)
    return _record(record, record.asked | asked, new)


def _record(record: RunRecord, asked: dict[str, Any], settings: Settings) -> RunRecord:
    values = settings.model_dump(exclude_none=True)
    given = {name: values[name] for name in asked if name not in _BUDGET}
    return record.model_copy(update={"asked": given, "settings": values})


def _outcome(run: Run, game: Game) -> Training:
    progress = Progress.of(run)
    totals = progress.model_dump(
        include={"games", "positions", "seconds", "evaluation", "finished"}
    )
    return Training(game, run.folder, **totals)


@contextmanager
def _single_threaded_torch(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of threads, none of which torch splits any further."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            yield pool
    finally:
        torch.set_num_threads(before)


@contextmanager
def _deferring_interrupt() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C into an event. A second one interrupts as usual."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
