"""What every learner does alike: iterate, evaluate now and then, log, and save."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from threading import Event
from typing import Any, Generic, NamedTuple, TypeVar

from sparring.errors import RulesError, SparringError
from sparring.learn.checkpoint import Stored, is_essential
from sparring.learn.crew import Crew
from sparring.learn.damage import is_whole, reading, sealed_names
from sparring.learn.deadlines import Deadline
from sparring.learn.display import TrainingDisplay
from sparring.learn.run import Run
from sparring.learn.schedule import Schedule
from sparring.learn.settings import Settings
from sparring.learn.tensorboard import TensorBoardLog

SomeSettings = TypeVar("SomeSettings", bound=Settings)


class Workshop(NamedTuple):
    """Where a spell of training happens."""

    run: Run
    pool: Executor  # the learner's threads
    threads: int
    crew: Crew
    display: TrainingDisplay


class Trainer(Generic[SomeSettings]):
    """One spell of training, from the run's newest checkpoint if it has one."""

    def __init__(
        self, name: str, settings: SomeSettings, workshop: Workshop, memory: int = 0
    ) -> None:
        self.name, self.settings, self._memory = name, settings, memory  # in bytes, if it is known
        self.run, self.pool, self.threads, self.crew, self.display = workshop
        self.progress = self.run.progress()
        if self.progress.finished:  # and so it is being extended
            self.progress.incumbent = self.run.checkpoints()[-1].name
        self.schedule = Schedule(settings, self.progress)
        self.seconds: dict[str, float] = {}  # in each stage of this iteration

    def begin(self) -> None:
        """What comes before the first iteration, but on the clock."""

    def iterate(self) -> dict[str, Any]:
        """Play and learn for a while. Returns the learner's own metrics."""
        raise NotImplementedError

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        """As much as can be measured by then."""
        raise NotImplementedError

    def state(self) -> dict[str, Stored]:
        """All that is needed to go on, apart from `progress`, by the name of its file."""
        raise NotImplementedError

    def restore(self) -> None:
        """Take up the newest checkpoint, if there is one."""
        for folder in self.run.checkpoints()[-1:]:
            for name, stored in self.state().items():
                if is_essential(name) or is_whole(folder / name):
                    with reading(folder / name):
                        stored.load(folder / name)
                elif name in sealed_names(folder):
                    self.display.note(f"{folder / name} is missing or damaged: going on without.")

    def train(self, interrupted: Event) -> None:
        """Run until the budget is spent or `interrupted` is set, and save."""
        self.display.note(self._summary())
        self.run.rewind_metrics(self.progress.iteration)
        progress, schedule = self.progress, self.schedule
        log = TensorBoardLog(self.run.folder, self.run.metrics())
        schedule.start(interrupted)
        self.begin()
        while True:
            logged = progress.iteration
            try:
                line = self._iteration()
            except RulesError as error:
                progress.iteration, progress.finished = logged, False
                raise self._saving_first(error) from error
            self.run.append_metrics(line)
            log.add([line])
            self.display.show_iteration(schedule.fraction(), line, progress.evaluation)
            if progress.finished and not progress.steps:
                raise SparringError(self._nothing_learned())
            last = progress.finished or interrupted.is_set()
            if last or schedule.is_time_to_save() or not self.run.checkpoints():
                self._save()
            if last:
                return

    def _save(self) -> None:
        """A network that has learned nothing is not saved, so that nobody takes it for trained."""
        if not self.progress.steps:
            return
        if self.progress.finished:
            self.progress.incumbent = None
        with self.schedule.saving(), self.run.new_checkpoint(self.progress) as folder:
            for name, stored in self.state().items():
                stored.save(folder / name)

    def _saving_first(self, error: RulesError) -> RulesError:
        self._save()
        saved = "\nThe run is saved. Once the rules are mended, the same command resumes it."
        return RulesError(f"{error}{saved if self.progress.steps else ''}")

    def _nothing_learned(self) -> str:
        progress = self.progress
        return (
            f"Nothing was learned: in {progress.seconds:.1f} s, {progress.positions:,} moves were "
            f"played and {progress.games:,} games finished. Give a larger budget."
        )

    @contextmanager
    def timing(self, stage: str, share: float = 1.0) -> Iterator[None]:
        """A stage that has only a `share` of the cores counts for that share of its time."""
        start = time.perf_counter()
        try:
            yield
        finally:
            spent = share * (time.perf_counter() - start)
            self.seconds[stage] = self.seconds.get(stage, 0) + spent

    def _iteration(self) -> dict[str, Any]:
        progress, self.seconds, evaluation = self.progress, {}, None
        own = self.iterate()
        self.schedule.end_iteration()
        with self.timing("evaluation"):
            if self.schedule.is_time_to_evaluate():
                with self.schedule.evaluating() as deadline:
                    evaluation = progress.evaluation = self.evaluate(deadline)
        totals = progress.model_dump(
            include={"iteration", "seconds", "games", "positions", "steps"}
        )
        return {**totals, **own, "seconds_in": self.seconds, "evaluation": evaluation}

    def _summary(self) -> str:
        settings, (unit, end) = self.settings, self.settings.budget
        verb = "Resuming" if self.progress.iteration else "Training"
        budget = f"{settings.minutes:.4g} min" if unit == "seconds" else f"{end:.0f} iterations"
        threads = f"{self.threads} thread{'s' * (self.threads > 1)}"
        threads += "" if self.crew.in_process else f" and {self.crew.size} Ray workers"
        memory = f", about {self._memory / 1e9:.1f} GB" if self._memory else ""
        return f"{verb} {self.name} in {self.run.folder}: {budget}, {threads}{memory}."
