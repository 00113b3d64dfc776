"""A ring of the newest rows, to sample from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from sparring.data.archive import open_archive, save_archive
from sparring.data.batch import Batch, Fields, as_rows, row_numbers
from sparring.data.draws import Draws
from sparring.data.layout import Layout, pair_up
from sparring.data.locks import new_lock
from sparring.native import Array

Process: TypeAlias = Callable[[Batch, "ReplayBuffer", Array], Batch]

_END_FLAGS = ("terminated", "truncated", "done")
_CHUNK_BYTES = 8 << 20  # saving and loading hold this much beside the buffer


class ReplayBuffer:
    """Keeps the newest `capacity` rows. The first batch fixes their fields, shapes and types.

    An index names a slot of the ring: `buffer[indices]` gives the stored rows, until newer ones
    take their place. `process(rows, buffer, indices)` returns what `sample` and `all` hand out.
    Threads may share a buffer: each call holds `lock`, hook included.
    """

    _CHANGING: tuple[str, ...] = ("_rows", "_draws")  # the attributes that calls change in place

    def __init__(self, capacity: int, process: Process | None = None, seed: int | None = 0) -> None:
        if capacity < 1:
            raise ValueError(f"The capacity must be at least 1, not {capacity}.")
        self.capacity = int(capacity)
        self.process = process
        self.lock = new_lock()
        self._draws = Draws(seed)
        self._length = 0
        self._next = 0  # the slot that the next row goes into
        self.layout: Layout | None = None  # set by the first batch
        self._rows = np.empty((0, 0), np.uint8)  # [capacity, bytes in a row]
        self._columns = Batch()  # views of `_rows`
        self.address = 0  # of `_rows`

    def __len__(self) -> int:
        return self._length

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._length} of {self.capacity} rows)"

    def __getitem__(self, index: Any) -> Any:
        """Copies of the rows in these slots, as stored; or, given a name, a view of that field."""
        with self.lock:
            if isinstance(index, str):
                return self._columns[index][: self._length]
            return self._gather(self._checked(index))

    def add(self, batch: Fields) -> Array:
        """Store a batch or a single row, over the oldest rows if full. Returns the slots used."""
        batch = as_rows(batch)
        with self.lock:
            if self.layout is None and not batch:
                return np.arange(0)
            layout = self.layout or self._allocate(batch)
            pairs = pair_up(self._columns, batch, self._rows)
            return self._write(layout, pairs, len(batch))

    def clear(self) -> None:
        """Forget every row, but keep the layout and the memory."""
        with self.lock:
            self._length = self._next = 0

    def sample(self, count: int) -> tuple[Batch, Array]:
        """`count` rows, each stored row equally likely, with replacement; and their indices."""
        with self.lock:
            indices = self._draws.indices(count, self._length)
            return self._processed(self._gather(indices), indices), indices

    def sample_slices(self, count: int, length: int) -> tuple[Batch, Array]:
        """`count` runs of `length` consecutive steps, each within an episode, all equally likely.

        The rows' fields and the indices start with the axes [count, length].
        """
        if length < 1:
            raise ValueError(f"A slice has at least 1 step, not {length}.")
        with self.lock:
            indices = self._draw_slices(count, length)
            return self._processed(self._gather(indices), indices), indices

    def fetch(self, index: Any) -> Batch:
        """The rows with these indices, through the hook."""
        with self.lock:
            indices = self._checked(index)
            return self._processed(self._gather(indices), indices)

    def continues(self, indices: Array) -> Array:
        """Whether each row's episode goes on in the next slot of the ring.

        It stops where `terminated`, `truncated` or `done` is true, where `episode` changes, and at
        the newest row.
        """
        with self.lock:
            if not self._columns.keys() & {*_END_FLAGS, "episode"}:
                raise ValueError(
                    "To tell episodes apart, rows need "
                    "`terminated`, `truncated`, `done` or `episode`."
                )
            following = (indices + 1) % self.capacity
            going = following != self._next
            for name in _END_FLAGS:
                going &= ~self.flag(name, indices)
            if "episode" in self:
                episodes = self._columns["episode"]
                going &= (episodes[indices] == episodes[following]).reshape(indices.shape)
            return going

    def flag(self, name: str, indices: Array) -> Array:
        """Whether a field is true in these rows; false if there is no such field."""
        with self.lock:
            if name not in self:
                return np.zeros(indices.shape, bool)
            return self._columns[name][indices].reshape(indices.shape).astype(bool)

    def all(self) -> Batch:
        """Every row, oldest first."""
        with self.lock:
            return self.fetch(self.indices())

    def indices(self) -> Array:
        """The index of every row, oldest first."""
        with self.lock:
            return np.concatenate([np.arange(self._next, self._length), np.arange(self._next)])

    def save(self, path: str | Path) -> None:
        """Write the rows, their order and the random state to one file."""
        with self.lock:
            save_archive(path, type(self).__name__, self._state())

    @classmethod
    def load(cls, path: str | Path, process: Process | None = None) -> Self:
        """A buffer that goes on exactly as the saved one would. Pass its hook again."""
        with open_archive(path, cls.__name__) as state:
            buffer = cls(state["capacity"], process)
            buffer._restore(state)
        return buffer

    def _state(self) -> dict[str, Any]:
        stored = self._rows[: self._length]
        step = max(1, _CHUNK_BYTES // max(1, stored.shape[1]))
        return {
            "capacity": self.capacity,
            "next": self._next,
            "random": self._draws.generator.bit_generator.state,
            "layout": self.layout and self.layout.empty,
            "chunks": [stored[start : start + step] for start in range(0, len(stored), step)],
        }

    def _restore(self, state: Mapping[str, Any]) -> None:
        if state["layout"] is not None:
            self._allocate(state["layout"]())
        for read in state["chunks"]:
            chunk = read()
            if chunk.shape != self._rows[self._length : self._length + len(chunk)].shape:
                raise ValueError("its rows do not fit its layout")
            self._rows[self._length : self._length + len(chunk)] = chunk
            self._length += len(chunk)
        full = self._length == self.capacity
        if state["next"] not in (range(self.capacity) if full else [self._length]):
            raise ValueError("its newest row is out of place")
        self._next = int(state["next"])
        self._draws.generator.bit_generator.state = state["random"]

    def __getstate__(self) -> dict[str, Any]:
        # Pickle reads the state after the lock is released, so it gets a snapshot.
        with self.lock:
            snapshot = {name: deepcopy(getattr(self, name)) for name in self._CHANGING}
            return self._portable() | snapshot

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.lock = new_lock()
        self._attach(self._rows)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Without the snapshot, which would copy the rows twice."""
        twin = memo[id(self)] = object.__new__(type(self))
        with self.lock:
            twin.__setstate__(deepcopy(self._portable(), memo))
        return twin

    def _portable(self) -> dict[str, Any]:
        # A copy must not keep the lock, or the views and the address of the original's memory.
        return vars(self) | {"lock": None, "_columns": None, "address": None}

    def _allocate(self, example: Batch) -> Layout:
        layout = Layout(example)
        rows = np.zeros((self.capacity, layout.row_size), np.uint8)
        self.layout = layout
        self._attach(rows)
        return layout

    def _attach(self, rows: Array) -> None:
        self._rows, self.address = rows, rows.ctypes.data
        self._columns = self.layout.columns(rows) if self.layout else Batch()

    def _write(self, layout: Layout, pairs: list[tuple[Array, Array]], size: int) -> Array:
        count = min(size, self.capacity)
        skipped = size - count  # these would be overwritten by the same batch
        start = (self._next + skipped) % self.capacity
        before_seam = min(count, self.capacity - start)
        layout.write(pairs, start, skipped, before_seam)
        if before_seam < count:
            layout.write(pairs, 0, skipped + before_seam, count - before_seam)
        self._next = (start + count) % self.capacity
        self._length = min(self._length + count, self.capacity)
        slots = np.arange(start, start + count)
        return slots if before_seam == count else slots % self.capacity

    def _checked(self, index: Any) -> Array:
        if isinstance(index, slice):
            return np.arange(*index.indices(self._length))
        indices = row_numbers(index, self._length)
        if indices.size and not 0 <= indices.min() <= indices.max() < self._length:
            worst = indices.min() if indices.min() < 0 else indices.max()
            raise IndexError(f"Index {worst} is not one of the {self._length} stored rows.")
        return indices.astype(np.int64, copy=False)

    def _draw_slices(self, count: int, length: int) -> Array:
        # Most guesses are usually good, which saves reading the whole buffer.
        guesses = self._draws.indices(2 * count + 16 if count > 0 else count, self._length)
        starts = self._slice_starts(guesses, length)
        if len(starts) < count:
            starts = self._slice_starts(np.arange(self._length), length)
            if not len(starts):
                raise ValueError(f"No stored episode has {length} steps.")
            starts = starts[self._draws.indices(count, len(starts))]
        return (starts[:count, None] + np.arange(length)) % self.capacity

    def _slice_starts(self, starts: Array, length: int) -> Array:
        """Those of `starts` whose episode has `length` stored steps from there."""
        for step in range(length - 1):
            starts = starts[self.continues((starts + step) % self.capacity)]
            if not len(starts):
                break
        return starts

    def _gather(self, indices: Array) -> Batch:
        if self.layout is None:
            return Batch()
        return self.layout.gather(np.asarray(indices * self.layout.row_size + self.address))

    def _processed(self, rows: Batch, indices: Array) -> Batch:
        if self.process is None or not indices.size:
            return rows
        processed = self.process(rows, self, indices)
        return rows if processed is None else processed  # a hook may just change `rows`
