"""The run folder: what was trained, its checkpoints and its metrics. See docs/runs.md."""

import shutil
import tomllib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import tomli_w

from sparring.data.archive import open_archive
from sparring.errors import SparringError
from sparring.files import PARTIAL, claiming, rename, replacing
from sparring.games.loading import is_built_in, load_game
from sparring.nets.model import Model
from sparring.nets.weights import Weights, split_seats, stored_results
from sparring.nets.zoo import stored_model
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.identity import code_digest, fingerprint
from sparring.rules.playthroughs import find_difference
from sparring.rules.results import ResultRange
from sparring.runs.checkpoint import NETWORK, PROGRESS, is_essential, read_weights
from sparring.runs.history import History
from sparring.runs.integrity import is_whole, reading, seal, verify, warn_once
from sparring.runs.metrics import MetricsFile
from sparring.runs.progress import Progress
from sparring.runs.record import FORMAT, GameRecord, RunRecord, learned_game

PLAYTHROUGHS = "playthroughs.npz"
STUDY_RECORD, STUDY_PAGE = "study.json", "study.html"  # in a folder of a study's runs
_RECORD, _METRICS, _CHECKPOINTS = "run.toml", "metrics.jsonl", "checkpoints"
_HISTORY = "networks"
_KEPT = 2  # checkpoints: a reader may still be on the one before the newest


class StoredNetworks(NamedTuple):
    seats: list[tuple[Model, Weights]]  # one for all the seats, or one for each
    results: ResultRange  # what their values of -1 and 1 stand for


class Run:
    """Any number of processes may read a run while one, inside `writing`, changes it."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self.history = History(self.folder / _HISTORY)
        self._metrics = MetricsFile(self.folder / _METRICS)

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

        A user's game comes from `given`, or from the file that this user has trained it from.
        """
        record = self.record()
        if not record.is_of_a_game:
            raise SparringError(f"{self.folder} is a run of {record.game.name}, which is no game.")
        if given is None and record.game.built_in and is_built_in(record.game.name):
            given = record.game.name
        given = given or record.noted("rules")
        if given is None:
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

    def network_file(self, iteration: int | None = None) -> Path:
        """Of the network that plays, or of a past one."""
        if iteration is None:
            return self.playing(NETWORK) / NETWORK
        return self.history.file(iteration)

    def weights(self, iteration: int | None = None) -> Weights:
        return read_weights(self.network_file(iteration))

    def networks(self, game: Game, iteration: int | None = None) -> StoredNetworks:
        file = self.network_file(iteration)
        stored = read_weights(file)
        game = learned_game(game, self.record().settings)
        with reading(file):
            seats = [(stored_model(game, weights), weights) for weights in split_seats(stored)]
            return StoredNetworks(seats, stored_results(stored))

    def metrics(self) -> list[dict[str, Any]]:
        return self._metrics.read()

    def _newest(self, matters: Callable[[Path], bool]) -> Path:
        faults = []
        for checkpoint in reversed(self.checkpoints()):
            try:
                verify(checkpoint, matters)
            except SparringError as fault:
                faults.append(fault)
                continue
            if faults:
                warn_once(f"{faults[0]} Using the checkpoint before it, {checkpoint.name}.")
            return checkpoint
        untrained = SparringError(f"{self.folder} has no checkpoint yet. Train it first.")
        raise faults[0] if faults else untrained

    def _incumbent(self) -> Path | None:
        name = self.progress().incumbent
        return next((path for path in self.checkpoints() if path.name == name), None)

    def writing(self) -> AbstractContextManager[None]:
        return claiming(self.folder / _RECORD, "run", "training")

    def write_record(self, record: RunRecord) -> None:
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
            self._metrics.flush()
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
        self._metrics.append(line)

    def rewind(self, iteration: int) -> list[dict[str, Any]]:
        """Forget what came after the checkpoint, which will be run again. Returns the metrics."""
        self.history.rewind(iteration)
        return self._metrics.rewind(iteration)


def find_network(name: str | Path) -> tuple[Run, int | None]:
    """`RUN`, or `RUN@N` for its network as it was after that iteration."""
    folder, at, number = str(name).rpartition("@")
    if at and number.isdecimal() and not Run(name).exists():
        return Run(folder), int(number)
    return Run(name), None
