"""What the loop asks of a learner."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any, NamedTuple

from sparring.learn.monitor import Monitor
from sparring.learn.schedule import Schedule
from sparring.learn.settings import Settings
from sparring.learn.workers import WorkerPool
from sparring.play.deadlines import Deadline
from sparring.runs.checkpoint import Stored
from sparring.runs.folder import Run
from sparring.runs.progress import Progress


class Context(NamedTuple):
    """What the loop lends a learner."""

    run: Run
    progress: Progress
    schedule: Schedule
    threads: int
    pool: Executor  # so many threads, for gradient steps
    workers: WorkerPool  # for playing games
    monitor: Monitor


class Learner[SomeSettings: Settings]:
    """It starts as for a new run. The loop then loads its `state` from the newest checkpoint."""

    memory_needed = 0  # in bytes, if it is known

    def __init__(self, settings: SomeSettings, context: Context) -> None:
        self.settings = settings
        self.run, self.progress, self.schedule = context.run, context.progress, context.schedule
        self.threads, self.pool, self.workers = context.threads, context.pool, context.workers
        self.monitor = context.monitor
        self.seconds: dict[str, float] = {}  # in each stage of this iteration

    def state(self) -> dict[str, Stored]:
        """All that is needed to go on, apart from `progress`, by the name of its file."""
        raise NotImplementedError

    def warm_up(self) -> None:
        """Call every kernel once, on scratch data, before the clock starts."""

    def begin(self) -> None:
        """What comes before the first iteration, but on the clock."""

    def iterate(self) -> dict[str, Any]:
        """Play and learn for a while. Returns the learner's own metrics."""
        raise NotImplementedError

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        """As much as can be measured by then."""
        raise NotImplementedError

    @contextmanager
    def timing(self, stage: str, share: float = 1.0) -> Iterator[None]:
        """A stage that has only a `share` of the cores counts for that share of its time."""
        start = time.perf_counter()
        try:
            yield
        finally:
            spent = share * (time.perf_counter() - start)
            self.seconds[stage] = self.seconds.get(stage, 0) + spent
