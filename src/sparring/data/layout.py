"""Batches stored row by row.

A sampled row costs a trip to main memory for each place that it is read from. With all its
fields side by side that is one trip, and the next rows' trips can start early.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from sparring.data.arrays import cast, to_numpy
from sparring.data.batch import Batch, assemble, check_names
from sparring.machine import thread_count
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.memory import copy, prefetch

_LINE = 64  # bytes in a cache line
_BYTES_A_THREAD = 4 << 20  # less is copied sooner than a thread starts
_MOST_THREADS = 4  # enough to use up the memory's bandwidth
_ROWS_AHEAD = 8
_BYTES_AHEAD = 1024  # further into a row, the processor's own prefetcher has taken over


@kernel
def _gather(
    addresses: Array, spans: Array, row_size: int, out: Array, first: int, end: int
) -> None:
    """Copy the rows at `addresses[first:end]` into `out`, which has a block for each field."""
    count, start = len(addresses), np.int64(out.ctypes.data)
    for row in range(first, end):
        if row + _ROWS_AHEAD < count:
            for offset in range(0, min(row_size, _BYTES_AHEAD) + _LINE - 1, _LINE):
                prefetch(addresses[row + _ROWS_AHEAD] + min(offset, row_size - 1))
        for field in range(len(spans)):
            offset, size = spans[field, 0], spans[field, 1]
            copy(start + offset * count + size * row, addresses[row] + offset, size)


class Layout:
    """Where each field of a batch lies within one row of bytes."""

    def __init__(self, example: Batch) -> None:
        self.empty = example[np.arange(0)].to_numpy()  # the names, types and shapes
        self._spans: list[tuple[int, int]] = []  # (offset, bytes) of each array, in order
        self._plan = self._place(self.empty)
        self._span_array = np.array(self._spans, np.int64)
        self.row_size = _round_up(sum(self._spans[-1]), 8)
        self.signature = repr(self._plan)  # equal for layouts whose rows can be read alike

    def _place(self, batch: Batch) -> dict[str, Any]:
        plan: dict[str, Any] = {}
        for name, field in batch.items():
            if isinstance(field, Batch):
                plan[name] = self._place(field)
                continue
            end = sum(self._spans[-1]) if self._spans else 0
            offset = _round_up(end, field.dtype.alignment)
            self._spans.append((offset, field.itemsize * int(np.prod(field.shape[1:]))))
            plan[name] = (field.shape[1:], field.dtype, offset)
        return plan

    def columns(self, rows: Array) -> Batch:
        """The fields of `rows` (uint8, [rows, row_size]), as views."""

        def view(plan: dict[str, Any]) -> Batch:
            fields: dict[str, Any] = {}
            for name, place in plan.items():
                if isinstance(place, dict):
                    fields[name] = view(place)
                    continue
                shape, dtype, offset = place
                strides = (self.row_size, *np.empty(shape, dtype).strides)
                fields[name] = np.ndarray((len(rows), *shape), dtype, rows, offset, strides)
            return assemble(fields, len(rows))

        return view(self._plan)

    def gather(self, addresses: Array) -> Batch:
        """Copies of the rows at these addresses, in the addresses' shape."""
        out = np.empty(addresses.size * self.row_size, np.uint8)
        gather = partial(_gather, addresses.ravel(), self._span_array, self.row_size, out)
        self._copy(gather, addresses.size)
        return _carve(self._plan, out, addresses.shape, addresses.size)

    def write(self, pairs: list[tuple[Array, Array]], slot: int, row: int, count: int) -> None:
        """Copy `count` rows of each field, from `row` on, into its column from `slot` on."""

        def assign(first: int, end: int) -> None:
            for column, field in pairs:
                column[slot + first : slot + end] = field[row + first : row + end]

        self._copy(assign, count)

    def _copy(self, work: Callable[[int, int], None], count: int) -> None:
        """Call `work(first, end)` over `count` rows; if they are large, on several cores."""
        threads = min(count * self.row_size // _BYTES_A_THREAD, _MOST_THREADS)
        if threads < 2 or (threads := min(threads, thread_count())) < 2:
            return work(0, count)
        mine, *others = pairwise(count * share // threads for share in range(threads + 1))
        with ThreadPoolExecutor(threads - 1) as pool:  # a new one, as none survives a fork
            futures = [pool.submit(work, *span) for span in others]
            work(*mine)
            for future in futures:
                future.result()


def pair_up(columns: Batch, batch: Batch, rows: Array, path: str = "") -> list[tuple[Array, Array]]:
    """Each column with the field of `batch` that belongs in it, checked for shape and type."""
    check_names(columns, batch, path)
    pairs = []
    for name, column in columns.items():
        field = batch[name]
        if type(column) is Batch:
            pairs += pair_up(column, field, rows, f"{path}{name}.")
            continue
        if type(field) is Batch:
            check_names(field, column, f"{path}{name}.")
        if field.shape[1:] != column.shape[1:]:
            shapes = f"{column.shape[1:]}, not {tuple(field.shape[1:])}"
            raise ValueError(f"Field {path + name!r} has rows of shape {shapes}.")
        if field.dtype is not column.dtype:
            field = cast(path + name, to_numpy(field), column.dtype)
        # A view of the buffer's own `rows` could be overwritten before it is read.
        pairs.append((column, field.copy() if field.base is rows else field))
    return pairs


def _carve(plan: dict[str, Any], out: Array, shape: tuple[int, ...], count: int) -> Batch:
    fields = {
        name: _carve(place, out, shape, count)
        if type(place) is dict
        else np.ndarray(shape + place[0], place[1], out, place[2] * count)
        for name, place in plan.items()
    }
    return assemble(fields, shape[0] if shape else None)


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
