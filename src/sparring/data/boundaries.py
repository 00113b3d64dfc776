"""Where episodes end, and whether the order of a buffer's rows can be trusted to be time."""

from dataclasses import dataclass, field
from threading import get_ident
from typing import Any

import numpy as np

from sparring.data.arrays import to_numpy
from sparring.data.batch import Batch
from sparring.native import Array

END_FLAGS = ("terminated", "truncated", "done")
MARKS = frozenset({*END_FLAGS, "episode"})  # the fields that tell episodes apart
_SETTLED = 64  # votes, after which `add` saves itself the cost of counting


def environments_in_row(columns: Batch) -> int:
    """More than 1 if the end flags have an axis of environments: [rows, environments]."""
    return max((flag.shape[1] for flag in _flags(columns) if _has_axis(flag)), default=1)


def read_marks(columns: Batch, name: str, indices: Array, environment: Array | None) -> Array:
    """An end flag or `episode` in these rows; with `environment`, of one environment in each."""
    column = columns[name]
    chosen = environment is not None and _has_axis(column)
    marks = column[indices, environment] if chosen else column[indices]
    if marks.size != indices.size:
        raise ValueError(
            f"Field {name!r} has shape {column.shape[1:]} in each row, where one value is needed. "
            "For a row from each environment, add a `Batch` to a buffer with `environments=`."
        )
    return marks.reshape(indices.shape)


@dataclass
class Arrivals:
    """Watches the batches that a buffer gets for signs that they interleave several episodes.

    Nothing in two rows tells two steps of one environment from one step of two. How batches follow
    one another does, often enough to refuse the usual mistakes.
    """

    votes: int = 0  # batches that came as steps of several environments do, less those that did not
    interleaved: bool = False  # whether threads took turns in the middle of episodes
    size: int = 0  # of the last batch
    uneven: bool = False  # whether an earlier batch had another size
    thread: int = 0  # that added the last batch
    paused: set[int] = field(default_factory=set)  # threads cut off by another in mid-episode

    def note(self, columns: Batch, end: int, batch: Batch, environments: int | None) -> None:
        """Call before `batch` is stored. The newest row so far is in the slot before `end`."""
        thread, size = get_ident(), len(batch)
        if thread != self.thread:
            self._change_thread(thread, columns, end, environments or 1)
        if environments is None and self.votes < _SETTLED and not MARKS.isdisjoint(batch.keys()):
            self.votes += self._vote(columns, end, batch)
        self.uneven |= self.size not in (0, size)
        self.size = size

    def could_be_steps_of(self, environments: int) -> bool:
        return environments == 1 or (self.size in (0, environments) and not self.uneven)

    def require_order(self, columns: Batch, environments: int | None) -> None:
        if self.interleaved and "episode" not in columns:
            raise ValueError(
                "Several threads added steps in the middle of each other's episodes, which mixes "
                "their environments. Give each thread a buffer, and sample them as a ReplayGroup."
            )
        if self.votes > 0 and environments is None and environments_in_row(columns) == 1:
            several = "a buffer for each" if self.uneven else f"`environments={self.size}`"
            raise ValueError(
                "Each batch added may be one step of several environments, or several steps of "
                f"one. For several, use {several}. For one, give the buffer `environments=1`."
            )

    def saved(self) -> dict[str, Any]:
        """All but the threads, which mean nothing to another process."""
        return {name: getattr(self, name) for name in ("votes", "interleaved", "size", "uneven")}

    def _change_thread(self, thread: int, columns: Batch, end: int, environments: int) -> None:
        self.interleaved |= thread in self.paused
        if self.thread and _count_going(columns, end, environments):
            self.paused.add(self.thread)
        self.thread = thread

    def _vote(self, columns: Batch, end: int, batch: Batch) -> int:
        """1 if the batch looks like a step of several environments, -1 if not, 0 if unknown."""
        if "cut_short" in batch and len(batch) > 1:  # these are rows of `Env.step`
            return int(not _ends_episode(batch, -1))
        if self.size < 2 or _ends_episode(columns, end - 1):
            return 0  # single rows and whole episodes are in time order
        if len(batch) == self.size:
            return 1 if _shares_episodes(columns, end, batch) else -1
        # Environments may drop out as they end, as in a `Sieve`.
        return 1 if len(batch) == _count_going(columns, end, self.size) else -1


def _flags(rows: Batch) -> list[Array]:
    fields = [rows[name] for name in END_FLAGS if name in rows]
    return [to_numpy(flag) for flag in fields if type(flag) is not Batch]


def _has_axis(column: Array) -> bool:
    return column.ndim > 1 and column.shape[1] > 1


def _newest(columns: Batch, end: int, count: int) -> Array:
    return np.arange(end - count, end) % len(columns)


def _ends_episode(rows: Batch, index: int) -> bool:
    return any(np.count_nonzero(flag[index]) for flag in _flags(rows))


def _count_going(columns: Batch, end: int, count: int) -> int:
    """How many of the newest `count` rows leave an episode unfinished."""
    slots, going = _newest(columns, end, count), np.ones(count, bool)
    for flag in _flags(columns):
        going &= ~flag[slots].reshape(count, -1).all(axis=1)
    return int(going.sum())


def _shares_episodes(columns: Batch, end: int, batch: Batch) -> bool:
    """Whether some row could go on with the episode in the same row of the last batch."""
    if "episode" not in batch or type(batch["episode"]) is Batch:
        return True
    before = columns["episode"][_newest(columns, end, len(batch))]
    return bool((before == to_numpy(batch["episode"])).any())
