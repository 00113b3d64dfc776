"""A ring of the newest rows, to sample from."""

import operator
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np

from sparring.data.archive import open_archive, save_archive
from sparring.data.batch import Batch, Fields, as_rows, row_numbers
from sparring.data.boundaries import END_FLAGS, MARKS, Arrivals, environments_in_row, read_marks
from sparring.data.draws import Draws
from sparring.data.layout import Layout, pair_up
from sparring.data.locks import new_lock
from sparring.native import Array

type Process = Callable[[Batch, ReplayBuffer, Array], Batch]

_CHUNK_BYTES = 8 << 20  # saving and loading hold this much beside the buffer


class ReplayBuffer:
    """Keeps the newest `capacity` rows. The first batch fixes their fields, shapes and types.

    An index names a slot of the ring: `buffer[indices]` gives the stored rows, until newer ones
    take their place. `process(rows, buffer, indices)` returns what `sample` and `all` hand out.
    With `environments` above 1, each batch is one step: a row from each, always in the same order.
    Threads may share a buffer: each call holds `lock`, hook included.
    """

    _CHANGING: tuple[str, ...] = ("_rows", "_draws", "_arrivals")  # what calls change in place

    def __init__(
        self,
        capacity: int,
        process: Process | None = None,
        seed: int | None = 0,
        *,
        environments: int | None = None,
    ) -> None:
        if capacity < 1:
            raise ValueError(f"The capacity must be at least 1, not {capacity}.")
        self.capacity = int(capacity)
        self.process = process
        self.lock = new_lock()
        self._arrivals = Arrivals()
        self.environments = environments
        self._draws = Draws(seed)
        self._length = 0
        self._next = 0  # the slot that the next row goes into
        self.layout: Layout | None = None  # set by the first batch
        self._rows = np.empty((0, 0), np.uint8)  # [capacity, bytes in a row]
        self._columns = Batch()  # views of `_rows`
        self.address = 0  # of `_rows`

    @property
    def environments(self) -> int | None:
        """How many take turns in the rows. None is 1, unless the batches suggest otherwise."""
        return self._environments

    @environments.setter
    def environments(self, count: int | None) -> None:
        if count is not None and not 1 <= count <= self.capacity:
            raise ValueError(
                f"`environments` runs from 1 to the capacity, {self.capacity}, not {count}."
            )
        if count is not None and not self._arrivals.could_be_steps_of(count):
            raise ValueError(f"The stored batches did not all have {count} rows, as steps would.")
        self._environments = None if count is None else operator.index(count)

    @property
    def environments_in_row(self) -> int:
        """More than 1 if each row holds a step of several, as `Batch.row(turn)` does."""
        return environments_in_row(self._columns)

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
        size, environments = len(batch), self._environments
        if environments not in (None, 1, size) and size:
            raise ValueError(
                f"A step of {environments} environments is a batch of as many rows, not of {size}."
            )
        with self.lock:
            if self.layout is None and not size:
                return np.arange(0)
            layout = self.layout or self._allocate(batch)
            pairs = pair_up(self._columns, batch, self._rows)
            if size:
                self._arrivals.note(self._columns, self._next, batch, environments)
            return self._write(layout, pairs, size)

    def clear(self) -> None:
        """Forget every row, but keep the layout and the memory."""
        with self.lock:
            self._length = self._next = 0
            self._arrivals = Arrivals()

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

    def later(self, indices: Array, steps: Array | int = 1) -> Array:
        """The slots for the same environments, so many steps on."""
        return (indices + steps * (self._environments or 1)) % self.capacity

    def continues(self, indices: Array, environment: Array | None = None) -> Array:
        """Whether each row's episode goes on in the slot `later(indices)`.

        It stops where `terminated`, `truncated` or `done` is true, where `episode` changes, and at
        the newest step. Where a row holds several environments, `environment` picks one in each.
        """
        if MARKS.isdisjoint(self._columns.keys()):
            raise ValueError(
                "To tell episodes apart, rows need `terminated`, `truncated`, `done` or `episode`."
            )
        with self.lock:
            self._arrivals.require_order(self._columns, self._environments)
            newer_rows = (self._next - 1 - indices) % self.capacity
            going = newer_rows >= (self._environments or 1)
            for name in END_FLAGS:
                going &= ~self.flag(name, indices, environment)
            if "episode" in self:
                now = read_marks(self._columns, "episode", indices, environment)
                then = read_marks(self._columns, "episode", self.later(indices), environment)
                going &= now == then
            return going

    def flag(self, name: str, indices: Array, environment: Array | None = None) -> Array:
        """Whether a field is true in these rows; false if there is no such field."""
        if name not in self:
            return np.zeros(indices.shape, bool)
        with self.lock:
            return read_marks(self._columns, name, indices, environment).astype(bool)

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
            "environments": self._environments,
            "arrivals": self._arrivals.saved(),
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
        self.environments = state.get("environments")
        self._arrivals = Arrivals(**state.get("arrivals", {}))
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
        return self.later(starts[:count, None], np.arange(length))

    def _slice_starts(self, starts: Array, length: int) -> Array:
        """Those of `starts` whose episode has `length` stored steps from there."""
        for step in range(length - 1):
            starts = starts[self.continues(self.later(starts, step))]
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
