"""The workers that play games for a learner: threads here, and `processes` or a `cluster`."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, Self


class WorkerPool:
    """Runs jobs on `size` threads. A job has all that it needs in its arguments."""

    nearby = True  # whether the workers and the learner share their cores
    in_process = True
    kind = "threads"

    def __init__(self, size: int, prepare: Callable[[], None] | None = None) -> None:
        self.size, self._threads = size, ThreadPoolExecutor(size, initializer=prepare)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._threads.shutdown(cancel_futures=True)

    def assign[Result](self, job: Callable[..., Result]) -> Callable[..., Future[Result]]:
        """Give the workers a job. Each call of the result has one do it, with those arguments."""
        return partial(self._threads.submit, job)
