"""The run folder: what was trained, its checkpoints and its metrics. See docs/runs.md."""

from __future__ import annotations

import json
import logging
import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import tomli_w
from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import BaseModel, Field
from safetensors.numpy import load

from sparring.errors import SparringError
from sparring.files import PARTIAL, replacing
from sparring.games.loading import BUILT_IN, load_game
from sparring.learn.damage import reading, seal, verify
from sparring.nets.weights import Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

FORMAT = 1
NETWORK = "network.safetensors"
_RECORD, _METRICS, _CHECKPOINTS, _LOCK = "run.toml", "metrics.jsonl", "checkpoints", ".lock"
_KEPT = 2  # checkpoints: a reader may still be on the one before the newest


class GameRecord(BaseModel):
    name: str
    built_in: bool
    fingerprint: str
    options: dict[str, Any]

    @staticmethod
    def of(game: Game) -> GameRecord:
        fingerprint = survey(rules_of(game)).fingerprint
        built_in, options = game.source in BUILT_IN, dict(game.options)
        return GameRecord(
            name=game.name, built_in=built_in, fingerprint=fingerprint, options=options
        )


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
            if content["format"] > FORMAT:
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
        ours, theirs = GameRecord.of(game), record.game
        if ours.name != theirs.name:
            raise SparringError(f"{self.folder} is a run of {theirs.name}, not of {ours.name}.")
        if any(ours.options.get(name, value) != value for name, value in theirs.options.items()):
            raise SparringError(
                f"{self.folder} has the options {theirs.options}, not {ours.options}."
            )
        if ours.fingerprint != theirs.fingerprint:
            raise SparringError(
                f"{self.folder} was trained on other rules of {ours.name} than these."
            )
        return game

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        whole = [path for path in (self.folder / _CHECKPOINTS).glob("*") if path.name.isdecimal()]
        return sorted(whole, key=lambda path: int(path.name))

    def current(self, *names: str) -> Path:
        """The newest checkpoint in which these files are whole; without any, all of its files."""
        faults = []
        for checkpoint in reversed(self.checkpoints()):
            try:
                verify(checkpoint, names)
            except SparringError as fault:
                faults.append(fault)
                continue
            if faults:
                _warn(f"{faults[0]} Using the checkpoint before it, {checkpoint.name}.")
            return checkpoint
        untrained = SparringError(f"{self.folder} has no checkpoint yet. Train it first.")
        raise faults[0] if faults else untrained

    def damaged(self) -> list[Path]:
        """The checkpoints that are newer than the newest whole one."""
        checkpoints = self.checkpoints()
        return checkpoints and checkpoints[checkpoints.index(self.current()) + 1 :]

    def set_damaged_aside(self) -> None:
        for path in self.damaged():
            path.rename(path.with_name(f"{path.name}.damaged-{uuid4().hex[:6]}"))

    def weights(self) -> Weights:
        return read_weights(self.current(NETWORK) / NETWORK)

    def metrics(self) -> list[dict[str, Any]]:
        """A line for each iteration. One that is still being written is left out."""
        path = self.folder / _METRICS
        with reading(path):
            lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
            return [json.loads(line) for line in lines]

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
            tomli_w.dump(record.model_dump(), file)

    @contextmanager
    def new_checkpoint(self) -> Iterator[Path]:
        """A folder to fill, which then becomes the current checkpoint by one rename."""
        older = self.checkpoints()
        partial = self.folder / _CHECKPOINTS / PARTIAL
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            yield partial
            seal(partial)
            with (self.folder / _METRICS).open("ab") as file:
                os.fsync(file.fileno())
            partial.rename(partial.with_name(f"{int(older[-1].name) + 1 if older else 1:06}"))
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        for path in self.checkpoints()[:-_KEPT]:
            shutil.rmtree(path.rename(partial), ignore_errors=True)  # never half there by its name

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


def read_weights(path: Path) -> Weights:
    with reading(path):
        return load(path.read_bytes())


def _note(record: RunRecord) -> Path:
    return user_data_path("sparring") / "rules" / record.id


@cache  # so that it is said once
def _warn(message: str) -> None:
    logging.getLogger("sparring").warning(message)
