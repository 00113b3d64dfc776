"""A spell of training on any subject, from claiming the run to saving it."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sparring.errors import SparringError
from sparring.learn.display import TrainingDisplay
from sparring.learn.gradients import single_threaded_torch
from sparring.learn.plan import Subject, plan_run
from sparring.learn.progress import Progress
from sparring.learn.run import Run
from sparring.learn.trainer import Workshop

_ECHO_SECONDS = 0.5  # one Ctrl-C may arrive twice: directly, and passed on by a wrapper


def conduct(
    subject: Subject, run: Run, asked: dict[str, Any], threads: int, display: TrainingDisplay
) -> bool:
    """Start, resume or extend the run. Returns whether Ctrl-C stopped it."""
    if plan_run(run, subject, asked, threads) is None and not run.damaged():
        display.note(f"{run.folder} is already finished. A larger budget extends it.")
        return False
    with (
        run.writing(),
        single_threaded_torch(threads) as pool,
        subject.crew(threads, display) as crew,
    ):
        run.set_damaged_aside()
        # Again, because another process may have trained it until we had the lock.
        if not (record := plan_run(run, subject, asked, crew.size)):
            return False
        trainer = subject.trainer(record.settings, Workshop(run, pool, threads, crew, display))
        with _explaining_failure(run), _deferring_interrupt() as interrupted:
            run.write_record(record, subject.source)
            trainer.train(interrupted)
        return interrupted.is_set()


def describe_stop(progress: Progress) -> str:
    """What Ctrl-C has left."""
    if not progress.steps:
        return "Interrupted before anything was learned."
    kept = " Until then, the finished network goes on playing." if progress.incumbent else ""
    return f"Interrupted and saved. The same command resumes.{kept}"


@contextmanager
def _explaining_failure(run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kept = " Its last checkpoint is whole." * bool(run.checkpoints())
        raise SparringError(
            f"Cannot write to {run.folder}: {error.strerror or error}.{kept} "
            "The same command resumes."
        ) from error


@contextmanager
def _deferring_interrupt() -> Iterator[threading.Event]:
    """Turn a first Ctrl-C into an event. A second one interrupts as usual."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    times: list[float] = []

    def defer(*_: object) -> None:
        times.append(time.monotonic())
        interrupted.set()
        if times[-1] - times[0] > _ECHO_SECONDS:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
