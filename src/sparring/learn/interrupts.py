"""Ctrl-C, in a run that should save first."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sparring.runs.progress import Progress

_ECHO_SECONDS = 0.5  # one Ctrl-C may arrive twice: directly, and passed on by a wrapper


@contextmanager
def deferring_interrupt() -> Iterator[threading.Event]:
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


def describe_stop(progress: Progress) -> str:
    """What Ctrl-C has left."""
    if not progress.steps:
        return "Interrupted before anything was learned."
    kept = " Until then, the finished network goes on playing." if progress.incumbent else ""
    return f"Interrupted and saved. The same command resumes.{kept}"
