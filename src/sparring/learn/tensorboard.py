"""A run's curves as TensorBoard logs, if that is installed."""

import time
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from sparring.learn.curves import Line, curves

_PREFIX = "events.out.tfevents."


class TensorBoardLog:
    """Starts afresh from the metrics so far, so that it has no gap or repeat after a crash."""

    def __init__(self, run: Path, metrics: Iterable[Line]) -> None:
        self._path = run / "tensorboard" / f"{_PREFIX}{time.time_ns()}"
        self._wanted = find_spec("tensorboard") is not None
        if self._wanted:
            self._path.parent.mkdir(exist_ok=True)
            for old in self._path.parent.glob(f"{_PREFIX}*"):
                if old.name.removeprefix(
                    _PREFIX
                ).isdecimal():  # other writers add their host's name
                    with suppress(OSError):
                        old.unlink()
            self.add(metrics)

    def add(self, metrics: Iterable[Line]) -> None:
        if not self._wanted:
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with self._path.open("ab") as file:
            for line in metrics:
                event = Event(step=line["iteration"], wall_time=line["seconds"])
                for curve in curves([line]):
                    for name, series in curve.series.items():
                        tag = f"{curve.title}/{name}"
                        event.summary.value.add(tag=tag, simple_value=series.values[0])
                RecordWriter(file).write(event.SerializeToString())
