"""What every learner does alike: iterate, evaluate now and then, log, and save."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, Generic, NamedTuple, TypeVar

from sparring.learn.checkpoint import Progress
from sparring.learn.crew import Crew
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
        self.progress = Progress.of(self.run)
        self.schedule = Schedule(settings, self.progress)
        self.seconds: dict[str, float] = {}  # in each stage of this iteration

    def begin(self) -> None:
        """What comes before the first iteration, but on the clock."""

    def iterate(self) -> dict[str, Any]:
        """Play and learn for a while. Returns the learner's own metrics."""
        raise NotImplementedError

    def evaluate(self) -> dict[str, Any]:
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """Write all that is needed to go on, apart from `progress`."""
        raise NotImplementedError

    def train(self, interrupted: Event) -> None:
        """Run until the budget is spent or `interrupted` is set, and save."""
        self.display.note(self._summary())
        self.run.rewind_metrics(self.progress.iteration)
        schedule, log = self.schedule, TensorBoardLog(self.run.folder, self.run.metrics())
        schedule.start(interrupted)
        self.begin()
        while True:
            line = self._iteration()
            self.run.append_metrics(line)
            log.add([line])
            self.display.show_iteration(schedule.fraction(), line, self.progress.evaluation)
            last = self.progress.finished or interrupted.is_set()
            if last or schedule.is_time_to_save():
                with schedule.saving(), self.run.new_checkpoint() as folder:
                    self.save(folder)
                    self.progress.save(folder)
            if last:
                return

    @contextmanager
    def timing(self, stage: str, share: float = 1.0) -> Iterator[None]:
        """A stage that has only a `share` of the cores counts for that share of its time."""
        start = time.perf_counter()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + share * (time.perf_counter() - start)

    def _iteration(self) -> dict[str, Any]:
        progress, self.seconds, evaluation = self.progress, {}, None
        own = self.iterate()
        self.schedule.end_iteration()
        with self.timing("evaluation"):
            if self.schedule.is_time_to_evaluate():
                with self.schedule.evaluating():
                    evaluation = progress.evaluation = self.evaluate()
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
