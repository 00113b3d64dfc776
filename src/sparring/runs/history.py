"""A small series of a run's past networks, each named by its iteration."""

from contextlib import suppress
from pathlib import Path

from sparring.errors import SparringError
from sparring.runs.checkpoint import Stored

_MOST = 12  # beside the first and the newest
_SUFFIX = ".safetensors"


class History:
    """It thins as it grows: to every second iteration, then every fourth, and so on."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def iterations(self) -> list[int]:
        names = (path.stem for path in self._folder.glob(f"*{_SUFFIX}"))
        return sorted(int(name) for name in names if name.isdecimal())

    def file(self, iteration: int) -> Path:
        if iteration not in (kept := self.iterations()):
            listed = ", ".join(f"@{each}" for each in kept) or "none yet"
            raise SparringError(
                f"{self._folder.parent} has no network from iteration {iteration}. It has {listed}."
            )
        return self._path(iteration)

    def offer(self, iteration: int, network: Stored, is_last: bool) -> None:
        """Keep this iteration's network if its turn has come."""
        stride = 1 << ((iteration - 1) // _MOST).bit_length()
        if iteration % stride and not is_last:
            return
        self._folder.mkdir(exist_ok=True)
        network.save(self._path(iteration))
        self._drop([each for each in self.iterations()[1:-1] if each % stride])

    def rewind(self, iteration: int) -> None:
        """Drop the later ones, which no checkpoint leads to."""
        self._drop([each for each in self.iterations() if each > iteration])

    def _drop(self, iterations: list[int]) -> None:
        for iteration in iterations:
            with suppress(OSError):  # another program may have it open
                self._path(iteration).unlink()

    def _path(self, iteration: int) -> Path:
        return self._folder / f"{iteration:06}{_SUFFIX}"
