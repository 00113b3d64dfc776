"""The run folder: what was trained, its checkpoints and its metrics. See docs/runs.md."""

from __future__ import annotations

import json
import logging
import os
import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import tomli_w
from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel, Field, ValidationError

from sparring.data.archive import open_archive
from sparring.errors import SparringError
from sparring.files import PARTIAL, rename, replacing
from sparring.games.loading import BUILT_IN, load_game
from sparring.learn.checkpoint import NETWORK, PROGRESS, is_essential, read_weights
from sparring.learn.damage import is_whole, reading, seal, verify
from sparring.learn.progress import Progress
from sparring.nets.weights import Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.identity import code_digest, fingerprint
from sparring.rules.playthroughs import find_difference

FORMAT = 2
PLAYTHROUGHS = "playthroughs.npz"
_RECORD, _METRICS, _CHECKPOINTS, _LOCK = "run.toml", "metrics.jsonl", "checkpoints", ".lock"
_KEPT = 2  # checkpoints: a reader may still be on the one before the newest


class GameRecord(BaseModel):
    name: str
    built_in: bool
    code: str | None = None  # the rules' `code_digest`
    fingerprint: str | None = None  # of a corpus; or of the rules, for a run without playthroughs
    options: dict[str, Any]

    @staticmethod
    def of(game: Game) -> GameRecord:
        built_in, options = game.source in BUILT_IN, dict(game.options)
        return GameRecord(
            name=game.name, built_in=built_in, code=code_digest(game), options=options
        )


class _Score(BaseModel):
    score: float
    interval: tuple[float, float]


class _Line(BaseModel, strict=True):
    """What any line of the metrics has."""

    iteration: int
    seconds: float
    games: int
    steps: int
    seconds_in: dict[str, float]
    evaluation: dict[str, _Score | float] | None


class RunRecord(BaseModel):
    """The content of run.toml."""

    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    game: GameRecord
    asked: dict[str, Any]  # the settings that the user gave
    settings: dict[str, Any]  # all of them

    @property
    def is_of_a_game(self) -> bool:
        return self.settings.get("learner") in ("alphazero", "ppo")


class Run:
    """Any number of processes may read a run while one, inside `writing`, changes it."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()

    def exists(self) -> bool:
        return (self.folder / _RECORD).is_file()

    def record(self) -> RunRecord:
        if not self.exists():
            reason = f"it has no {_RECORD}" if self.folder.is_dir() else "there is no such folder"
            raise SparringError(f"{self.folder} is not a run: {reason}.")
        with reading(self.folder / _RECORD):
            content = tomllib.loads((self.folder / _RECORD).read_text("utf-8-sig"))
            if isinstance(content.get("format"), int) and content["format"] > FORMAT:
                raise SparringError(
                    f"A newer version of Sparring wrote {self.folder}. Upgrade to open it."
                )
            return RunRecord.model_validate(content)

    def game(self, given: Game | str | Path | None = None) -> Game:
        """The run's game, checked against the rules that it was trained on.

        A path in the folder could name anyone's code. So a user's game comes from `given`, or
        from this user's own note, kept outside the run, of the file that they trained it from.
        """
        record = self.record()
        if not record.is_of_a_game:
            raise SparringError(f"{self.folder} is a run of {record.game.name}, which is no game.")
        if given is None and record.game.built_in and record.game.name in BUILT_IN:
            given = record.game.name
        elif given is None and _note(record).is_file():
            given = _note(record).read_text("utf-8")
        elif given is None:
            raise SparringError(
                f"{self.folder} was not trained from a rules file that you have used here. "
                f"Give the rules of {record.game.name!r} with --game FILE, or game= in Python."
            )
        game = given if isinstance(given, Game) else load_game(given, **record.game.options)
        theirs = record.game
        if game.name != theirs.name:
            raise SparringError(f"{self.folder} is a run of {theirs.name}, not of {game.name}.")
        if any(game.options.get(name, value) != value for name, value in theirs.options.items()):
            raise SparringError(
                f"{self.folder} has the options {theirs.options}, not {dict(game.options)}."
            )
        if self.checkpoints() and (difference := self._difference(game, theirs)):
            raise SparringError(
                f"{self.folder} was trained on other rules of {game.name} than these. {difference}"
            )
        return game

    def _difference(self, game: Game, trained: GameRecord) -> str | None:
        """If the code has changed, the rules are tried on the games that the run has kept."""
        if code_digest(game) == trained.code:
            return None
        rules, files = rules_of(game), [folder / PLAYTHROUGHS for folder in self.checkpoints()]
        if newest := next(filter(is_whole, reversed(files)), None):
            with reading(newest), open_archive(newest, "Playthroughs") as content:
                playthroughs = [read() for read in content.values()]
            return next(filter(None, (find_difference(rules, each) for each in playthroughs)), None)
        if trained.fingerprint is None:
            return f"Their code has changed, and no {PLAYTHROUGHS} is left to try it on."
        return None if fingerprint(rules) == trained.fingerprint else "Random games go otherwise."

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        whole = [path for path in (self.folder / _CHECKPOINTS).glob("*") if path.name.isdecimal()]
        return sorted(whole, key=lambda path: int(path.name))

    def current(self, *names: str) -> Path:
        """The newest checkpoint in which these files are whole."""
        return self._newest(lambda path: path.name in names)

    def playing(self, *names: str) -> Path:
        """As `current`, but a finished checkpoint goes on playing until an extension is better."""
        with suppress(SparringError):
            if incumbent := self._incumbent():
                verify(incumbent, lambda path: path.name in names)
                return incumbent
        return self.current(*names)

    def damaged(self) -> list[Path]:
        """The checkpoints that are newer than the best one to train on from."""
        if not (checkpoints := self.checkpoints()):
            return []
        try:
            best = self._newest(lambda path: is_essential(path.name) or path.exists())
        except SparringError:
            best = self._newest(lambda path: is_essential(path.name))
        return checkpoints[checkpoints.index(best) + 1 :]

    def set_damaged_aside(self) -> None:
        for path in self.damaged():
            rename(path, path.with_name(f"{path.name}.damaged-{uuid4().hex[:6]}"))

    def progress(self) -> Progress:
        if not self.checkpoints():
            return Progress()
        with reading(path := self.current(PROGRESS) / PROGRESS):
            return Progress.model_validate_json(path.read_bytes())

    def weights(self) -> Weights:
        return read_weights(self.playing(NETWORK) / NETWORK)

    def metrics(self) -> list[dict[str, Any]]:
        """A line for each iteration. One that is broken, or still being written, is left out."""
        path, metrics = self.folder / _METRICS, []
        lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                _Line.model_validate_json(line)
            except ValidationError:
                _warn(f"Line {number} of {path} is damaged, and is left out.")
            else:
                metrics.append(json.loads(line))
        return metrics

    def _newest(self, matters: Callable[[Path], bool]) -> Path:
        faults = []
        for checkpoint in reversed(self.checkpoints()):
            try:
                verify(checkpoint, matters)
            except SparringError as fault:
                faults.append(fault)
                continue
            if faults:
                _warn(f"{faults[0]} Using the checkpoint before it, {checkpoint.name}.")
            return checkpoint
        untrained = SparringError(f"{self.folder} has no checkpoint yet. Train it first.")
        raise faults[0] if faults else untrained

    def _incumbent(self) -> Path | None:
        name = self.progress().incumbent
        return next((path for path in self.checkpoints() if path.name == name), None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Claim the folder, which must be a run, empty or absent."""
        if self.folder.exists() and not self.exists():
            ours = {_LOCK, _RECORD + PARTIAL}
            if not self.folder.is_dir() or {path.name for path in self.folder.iterdir()} - ours:
                raise SparringError(
                    f"{self.folder} is not a run and holds other things. Choose another --out."
                )
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise SparringError(f"Another process is training {self.folder}.") from None
        with lock:
            yield

    def write_record(self, record: RunRecord, rules: Path | None) -> None:
        if rules:
            _note(record).parent.mkdir(parents=True, exist_ok=True)
            with replacing(_note(record)) as file:
                file.write(str(rules).encode())
        with replacing(self.folder / _RECORD) as file:
            tomli_w.dump(record.model_dump(exclude_none=True), file)

    @contextmanager
    def new_checkpoint(self, progress: Progress) -> Iterator[Path]:
        """A folder to fill, which then becomes the current checkpoint by one rename."""
        older = self.checkpoints()
        name = f"{int(older[-1].name) + 1 if older else 1:06}"
        partial = self.folder / _CHECKPOINTS / f"{name}{PARTIAL}"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            yield partial
            with replacing(partial / PROGRESS) as file:
                file.write(progress.model_dump_json(indent=2).encode())
            seal(partial)
            with (self.folder / _METRICS).open("ab") as file:
                os.fsync(file.fileno())
            rename(partial, partial.with_name(name))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        self._prune(progress.incumbent)

    def _prune(self, spared: str | None) -> None:
        """What another program holds open stays until the next time."""
        for path in self.checkpoints()[:-_KEPT]:
            if path.name != spared:
                with suppress(OSError):  # renamed first, so it is never half there by its name
                    path.rename(path.with_name(path.name + PARTIAL))
        for path in (self.folder / _CHECKPOINTS).glob(f"*{PARTIAL}"):
            shutil.rmtree(path, ignore_errors=True)

    def append_metrics(self, line: dict[str, Any]) -> None:
        with (self.folder / _METRICS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def rewind_metrics(self, iteration: int) -> None:
        """Drop the lines of iterations that no checkpoint holds, and that will be run again."""
        lines = [
            json.dumps(line) + "\n" for line in self.metrics() if line["iteration"] <= iteration
        ]
        with replacing(self.folder / _METRICS) as file:
            file.write("".join(lines).encode())


def _note(record: RunRecord) -> Path:
    return user_data_path("sparring") / "rules" / record.id


@cache  # so that it is said once
def _warn(message: str) -> None:
    logging.getLogger("sparring").warning(message)
