"""A run's curves as TensorBoard logs, if that is installed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from sparring.runs.curves import Line, curves

_OURS = ".sparring"  # how the names of our files end


@contextmanager
def tensorboard_log(run: Path, metrics: Iterable[Line]) -> Iterator[Callable[[Line], None]]:
    """Gives the function that adds a line.

    It starts afresh from the metrics so far, so that it has no gap or repeat after a crash.
    """
    if not find_spec("tensorboard"):
        yield lambda line: None
        return
    from torch.utils.tensorboard import SummaryWriter

    folder = run / "tensorboard"
    for path in folder.glob(f"*{_OURS}"):
        with suppress(OSError):  # TensorBoard may have it open, and drops its points all the same
            path.unlink()

    def add(line: Line) -> None:
        for curve in curves([line]):
            for name, series in curve.series.items():
                writer.add_scalar(
                    f"{curve.title}/{name}", series.values[0], line["iteration"], line["seconds"]
                )

    with SummaryWriter(folder, purge_step=0, flush_secs=5, filename_suffix=_OURS) as writer:
        for line in metrics:
            add(line)
        yield add
