"""Keeping a job within its time."""

import math
import time
from collections.abc import Callable
from threading import Event
from typing import Any


class OutOfTimeError(Exception):
    pass


class Deadline:
    """Call it to ask whether it has passed. Another process gets the seconds that are left."""

    def __init__(self, seconds: float = math.inf, cancelled: Event | None = None) -> None:
        self._end, self._cancelled = time.monotonic() + seconds, cancelled or Event()

    def __call__(self) -> bool:
        return time.monotonic() > self._end or self._cancelled.is_set()

    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    def enforce(self, *_: object) -> None:
        if self():
            raise OutOfTimeError

    def __reduce__(self) -> tuple[Any, ...]:
        return Deadline, (0 if self() else self.seconds_left(),)


class ElasticJob:
    """Plays as many games as there is time for. It learns how many by starting with few."""

    def __init__(self, most: int) -> None:
        self._most, self._count = most, 1

    def run[Result](self, play: Callable[[int], Result], seconds: float) -> Result | None:
        """The result of the largest `play(count)` that fits. That may raise `OutOfTimeError`."""
        end, result = time.monotonic() + seconds, None
        if math.isinf(seconds):
            self._count = self._most
        while True:
            start = time.monotonic()
            try:
                result = play(self._count)
            except OutOfTimeError:
                self._count = max(1, self._count // 4)
                return result
            now = time.monotonic()
            affordable = min(self._count * (end - now) / max(now - start, 1e-9), self._most)
            if self._count == self._most or affordable < min(2 * self._count, self._most):
                return result
            self._count = int(affordable)
