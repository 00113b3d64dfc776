"""A batch of episodes that shrinks as they end."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sparring.data.arrays import cast, is_tensor, to_numpy
from sparring.data.batch import Batch
from sparring.native import Array


class Sieve:
    """Tracks which of `size` original rows are still held, and which of those are dead.

    A step is: `mark_dead` those that ended, `set_dead` their results, `compact` the batches.
    Masks and batches may be arrays or tensors; the sieve's own masks and indices are arrays,
    which index both.
    """

    def __init__(self, size: int) -> None:
        if size < 0:
            raise ValueError(f"A sieve cannot hold {size} rows.")
        self.size = size
        self._steps: list[Array] = []  # `origin` as it was before each compaction
        self._written = False  # whether `set_dead` has served the rows just marked
        self._hold(np.arange(size))

    def __len__(self) -> int:
        """The number of rows held, dead or alive."""
        return len(self.origin)

    def __repr__(self) -> str:
        return f"Sieve({self._alive.sum()} alive of {len(self)} held of {self.size})"

    @property
    def alive(self) -> Array:
        """A mask over the held rows."""
        return self._alive.copy()

    @property
    def alive_indices(self) -> Array:
        """The held rows that are alive."""
        return np.flatnonzero(self._alive)

    @property
    def all_dead(self) -> bool:
        return not self._alive.any()

    def mark_dead(self, mask: Any) -> None:
        """Mark held rows by a boolean or 0/1 mask. Marks add up until the next `compact`."""
        mask = to_numpy(mask)
        if mask.shape not in ((len(self),), (len(self), 1)):
            raise ValueError(
                f"A mask of shape {mask.shape} does not fit the {len(self)} held rows."
            )
        if mask.dtype != bool and not ((mask == 0) | (mask == 1)).all():
            raise ValueError("A mask holds only True and False, or 0 and 1; not indices.")
        if self._written:
            self._just_dead[:], self._written = False, False
        self._just_dead |= mask.ravel().astype(bool) & self._alive
        self._alive &= ~self._just_dead

    def set_dead(self, totals: Any, values: Any) -> None:
        """Write to the original rows, in `totals`, of the rows just marked dead.

        Rows that an earlier `set_dead` served are left alone once others have been marked.
        `values` is one scalar, or has a row for each held row, or for each row just killed.
        """
        if len(totals) != self.size:
            raise ValueError(f"The totals need all {self.size} original rows, not {len(totals)}.")
        rows = self.origin[self._just_dead]
        if np.ndim(values):
            values = values if is_tensor(values) else np.asarray(values)
            if len(values) not in (len(self), len(rows)):
                expected = f"{len(self)} held rows or the {len(rows)} just marked"
                raise ValueError(f"{len(values)} values fit neither the {expected}.")
            values = values[self._just_dead] if len(values) == len(self) else values
        if is_tensor(totals):
            if not totals.is_floating_point():
                cast("totals", to_numpy(values), to_numpy(totals[:0]).dtype)
            values = sys.modules["torch"].as_tensor(
                values, dtype=totals.dtype, device=totals.device
            )
        elif totals.dtype.kind == "f":  # rounding is what a float array is chosen for
            values = to_numpy(values)
        else:
            values = cast("totals", to_numpy(values), totals.dtype)
        totals[rows], self._written = values, True

    def compact(self, *batches: Any) -> Any:
        """End the step: drop the dead rows from the sieve and from all the batches, in one call.

        Takes `Batch`es, arrays, tensors and dicts of them. Returns one, or a tuple of several.
        """
        keep = self.alive_indices
        kept = tuple(self._keep(batch, keep) for batch in batches)
        self._steps.append(self.origin)
        self._hold(self.origin[keep])
        return kept[0] if len(kept) == 1 else kept

    def playback(self) -> Iterator[tuple[int, Array]]:
        """Each step's number, and the original rows that were held during it."""
        return enumerate([*self._steps, self.origin] if len(self) else list(self._steps))

    def _hold(self, origin: Array) -> None:
        self.origin = origin  # the original row of each held row
        self._alive = np.ones(len(origin), bool)
        self._just_dead = np.zeros(len(origin), bool)
        self._written = False

    def _keep(self, batch: Any, keep: Array) -> Any:
        if isinstance(batch, Mapping):
            return {name: self._keep(field, keep) for name, field in batch.items()}
        if len(batch) != len(self):
            raise ValueError(f"The sieve holds {len(self)} rows, but the batch has {len(batch)}.")
        if isinstance(batch, Batch) or is_tensor(batch):
            return batch[keep]
        return [batch[row] for row in keep] if isinstance(batch, list) else np.asarray(batch)[keep]
