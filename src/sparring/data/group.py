"""Several replay buffers, sampled as one."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from threading import RLock
from typing import Any

import numpy as np

from sparring.data.batch import Batch, row_numbers
from sparring.data.draws import Draws
from sparring.data.layout import Layout
from sparring.data.locks import holding, in_order
from sparring.data.replay import ReplayBuffer
from sparring.native import Array


class ReplayGroup:
    """Every row of every buffer is equally likely. Add rows to the buffers themselves.

    An index is a buffer's own index plus the capacities of the buffers before it, so it stays
    good while other buffers grow. A read holds the locks of all the buffers.
    """

    def __init__(self, buffers: Iterable[ReplayBuffer], seed: int | None = 0) -> None:
        self.buffers = tuple(buffers)
        self._draws = Draws(seed)
        self._offsets = np.cumsum([0, *(buffer.capacity for buffer in self.buffers)])
        self._alike: tuple[Layout, Array] | None = None  # see `_common_layout`

    def __len__(self) -> int:
        return sum(map(len, self.buffers))

    def __repr__(self) -> str:
        return f"ReplayGroup({len(self)} rows in {len(self.buffers)} buffers)"

    def __getitem__(self, index: Any) -> Batch:
        """Copies of the rows with these indices, as stored."""
        return self._read(index, hooks=False)

    def fetch(self, index: Any) -> Batch:
        """The rows with these indices, each through its buffer's hook."""
        return self._read(index, hooks=True)

    def sample(self, count: int) -> tuple[Batch, Array]:
        """`count` rows with replacement, each through its buffer's hook; and their indices."""
        with holding(self._locks):
            lengths = self._lengths()
            ends = lengths.cumsum()
            draws = self._draws.indices(count, int(lengths.sum()))
            owners = ends.searchsorted(draws, side="right")
            slots = draws - (ends - lengths)[owners]
            return self._gather(owners, slots, hooks=True), self._offsets[owners] + slots

    def all(self) -> Batch:
        """Every row, buffer by buffer and oldest first, through the hooks."""
        with holding(self._locks):
            return Batch.cat(buffer.all() for buffer in self.buffers if len(buffer))

    def locate(self, index: Any) -> tuple[Array, Array]:
        """For each index: which buffer holds the row, and its index there."""
        indices = row_numbers(index, int(self._offsets[-1])).astype(np.int64)
        if ((indices >= 0) & (indices < self._offsets[-1])).all():
            owners = self._offsets.searchsorted(indices, side="right") - 1
            slots = indices - self._offsets[owners]
            if (slots < self._lengths()[owners]).all():
                return owners, slots
        raise IndexError("An index names no row that the group holds.")

    def __getstate__(self) -> dict[str, Any]:
        # The copies of the buffers have their own locks and addresses.
        state = vars(self) | {"_alike": None}
        state.pop("_locks", None)
        return state

    @cached_property
    def _locks(self) -> list[RLock]:
        return in_order(buffer.lock for buffer in self.buffers)

    def _lengths(self) -> Array:
        return np.fromiter(map(len, self.buffers), np.int64, len(self.buffers))

    def _read(self, index: Any, hooks: bool) -> Batch:
        with holding(self._locks):
            owners, slots = self.locate(index)
            if owners.ndim > 1:
                raise IndexError("A group takes one index or a flat list of them.")
            rows = self._gather(owners.ravel(), slots.ravel(), hooks)
        return rows if owners.ndim else rows[0]

    def _common_layout(self) -> tuple[Layout, Array] | None:
        """If all rows are laid out alike: how, and each buffer's address."""
        if self._alike:
            return self._alike
        layouts = [buffer.layout for buffer in self.buffers if buffer.layout]
        if len({layout.signature for layout in layouts}) != 1:
            return None
        alike = layouts[0], np.array([buffer.address for buffer in self.buffers])
        if len(layouts) == len(self.buffers):  # neither changes after a buffer's first batch
            self._alike = alike
        return alike

    def _gather(self, owners: Array, slots: Array, hooks: bool) -> Batch:
        hooked = hooks and any(map(attrgetter("process"), self.buffers))
        if not hooked and (alike := self._common_layout()):
            # Laid out alike, rows can be read from all the buffers in one call.
            layout, bases = alike
            return layout.gather(bases[owners] + slots * layout.row_size)

        order = owners.argsort(kind="stable")
        chosen, starts = np.unique(owners[order], return_index=True)
        shares = zip(chosen.tolist(), np.split(slots[order], starts[1:]), strict=False)
        rows = Batch.cat(
            self.buffers[n].fetch(own) if hooks else self.buffers[n][own] for n, own in shares
        )
        if len(rows) != len(order):
            raise ValueError("In a group, a hook must return one row for each index.")
        return rows[order.argsort()]
