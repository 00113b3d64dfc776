"""Batches of examples of similar length."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sparring.data.arrays import to_numpy
from sparring.native import Array
from sparring.native.jit import kernel

_UNLIMITED = 2**62


@kernel
def _cut(lengths: Array, rows: int, tokens: int, spread: int, cuts: Array) -> int:
    """Fill each batch in turn from sorted lengths, rising or falling. Returns the cuts written."""
    count = start = 0
    for index in range(len(lengths)):
        size, longest = index - start + 1, max(lengths[start], lengths[index], 1)
        fits = (
            size <= rows
            and size * longest <= tokens
            and abs(lengths[index] - lengths[start]) <= spread
        )
        if index == 0 or not fits:
            cuts[count], start = index, index
            count += 1
    cuts[count] = len(lengths)
    return count + 1


@kernel
def _shuffle_equals(order: Array, lengths: Array, fractions: Array) -> None:
    """Fisher-Yates within each run of equal lengths."""
    start = 0
    for index in range(len(order)):
        if lengths[index] != lengths[start]:
            start = index
        other = start + int(fractions[index] * (index - start + 1))
        order[index], order[other] = order[other], order[index]


class LengthBuckets:
    """A batch sampler, as `DataLoader(batch_sampler=...)` takes: lists of indices into `lengths`.

    A batch has at most `batch_size` rows, and at most `max_tokens` once padded; an example over
    that budget goes alone. Its lengths differ by at most `max_spread`. Each example comes once an
    epoch, on one of `world_size` ranks. Call `set_epoch` for a new order.
    """

    def __init__(
        self,
        lengths: Any,
        batch_size: int | None = None,
        max_spread: int | None = None,
        seed: int = 0,
        *,
        max_tokens: int | None = None,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        lengths = to_numpy(lengths)
        whole = (
            lengths.dtype.kind in "iuf"
            and ((lengths >= 0) & (lengths < 2**31) & (lengths % 1 == 0)).all()
        )
        if lengths.ndim != 1 or not whole:
            raise ValueError("Give one length for each example: whole numbers from 0 to 2**31.")
        if batch_size is None and max_tokens is None:
            raise ValueError("Give batch_size, max_tokens or both.")
        limits = {
            "batch_size": (batch_size, 1),
            "max_tokens": (max_tokens, 1),
            "max_spread": (max_spread, 0),
        }
        for name, (limit, least) in limits.items():
            if limit is not None and not limit >= least:
                raise ValueError(f"{name} must be at least {least}, not {limit}.")
        if not 0 <= rank < world_size:
            raise ValueError(f"Rank {rank} is not one of {world_size}.")
        self.seed, self.epoch, self.rank, self.world_size = seed, 0, rank, world_size
        self._order = _sorting_order(lengths.astype(np.uint32))
        self._ordered = ordered = lengths[self._order].astype(np.int64)

        # Filling from the shortest and from the longest both give the fewest batches possible.
        bounds = [
            _UNLIMITED if limit is None else int(min(limit, _UNLIMITED))
            for limit, _ in limits.values()
        ]
        self._rising = _cuts(ordered, bounds)
        self._falling = len(ordered) - _cuts(ordered[::-1].copy(), bounds)[::-1]
        # Ranks that step together hang unless they have equally many batches.
        self._total = min(-(-(len(self._rising) - 1) // world_size) * world_size, len(ordered))

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(range(self.rank, self._total, self.world_size))

    def __iter__(self) -> Iterator[list[int]]:
        random = np.random.default_rng([self.seed, self.epoch])
        order = self._order.copy()
        _shuffle_equals(order, self._ordered, random.random(len(order)))
        # Changing from one filling to the other moves the short batch, and so the other cuts.
        change = random.integers(1, len(self._rising) + 1)
        cuts = np.concatenate([self._rising[:change], self._falling[change:]])
        while len(cuts) - 1 < self._total:
            largest = np.diff(cuts).argmax()
            cuts = np.insert(cuts, largest + 1, (cuts[largest] + cuts[largest + 1]) // 2)
        ours = random.permutation(len(cuts) - 1)[self.rank :: self.world_size]
        for start, end in zip(cuts[ours].tolist(), cuts[ours + 1].tolist(), strict=True):
            yield order[start:end].tolist()


def _cuts(ordered: Array, bounds: list[int]) -> Array:
    cuts = np.empty(len(ordered) + 1, np.int64)
    return cuts[: _cut(ordered, bounds[0], bounds[1], bounds[2], cuts)].copy()


def _sorting_order(lengths: Array) -> Array:
    """A stable order in linear time: NumPy sorts 16-bit integers by radix, so sort each half."""
    order = lengths.astype(np.uint16).argsort(kind="stable")
    if lengths.max(initial=0) >> 16:
        order = order[(lengths[order] >> 16).astype(np.uint16).argsort(kind="stable")]
    return order
