"""One example for each position."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.recfunctions import repack_fields

from sparring.data.arrays import join
from sparring.data.batch import Batch, Fields, as_rows
from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.native.memory import prefetch
from sparring.native.streams import hash_words

_NONE = -1
_ROWS_AHEAD = 16


@inline
def _equal(first: Array, second: Array) -> bool:
    differences = np.uint64(0)
    for word in range(len(first)):
        differences |= first[word] ^ second[word]
    return bool(differences == 0)


@inline
def _home(key: Array, table: Array) -> int:
    return int(np.int64(hash_words(key) & np.uint64(len(table) - 1)))


@kernel
def _group(keys: Array, start: int, stop: int, table: Array, groups: Array, firsts: Array) -> int:
    """Number the keys in rows `start:stop` that no later row has, and return how many there are.

    `table` is an open-addressed set of rows, which already holds those after `stop`. Writes each
    row's number to `groups`, and each number's first row (counted from `start`) to `firsts`.
    """
    count = 0
    for row in range(start, stop):
        if row + _ROWS_AHEAD < stop:
            prefetch(table[_home(keys[row + _ROWS_AHEAD], table) :].ctypes.data)
        slot = _home(keys[row], table)
        while table[slot] != _NONE and not _equal(keys[table[slot]], keys[row]):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] == _NONE:
            table[slot], groups[row], firsts[count] = row, count, row - start
            count += 1
        else:
            groups[row] = groups[table[slot]] if table[slot] < stop else _NONE
    return count


@kernel
def _add_up(values: Array, weights: Array, groups: Array, sums: Array) -> None:
    for row in range(len(groups)):
        if groups[row] != _NONE:
            for column in range(values.shape[1]):
                sums[groups[row], column] += values[row, column] * weights[row]


def merge_positions(
    iterations: Iterable[Fields] | Batch,
    key: str = "key",
    average: Sequence[str] = ("policy", "value"),
    count: str = "count",
) -> Batch:
    """Merge rows with equal keys, given one batch for each iteration, oldest first.

    Within an iteration they become one row, with the mean of the `average` fields, the first
    row's other fields, and their number in the field `count`. Across iterations the newest wins.
    Rows that already have a count weigh that much, so a merged batch can be merged again.
    The result is ordered by iteration, then by first appearance.
    """
    given = [iterations] if isinstance(iterations, Batch) else iterations
    batches = [as_rows(batch).to_numpy() for batch in given if batch.keys()]
    average = [average] if isinstance(average, str) else average
    for name in (key, *average):
        if not all(name in batch and not isinstance(batch[name], Batch) for batch in batches):
            raise ValueError(f"To merge, every iteration needs an array named {name!r}.")
    if not batches:
        return Batch()

    keys = _as_words(join(key, [batch[key] for batch in batches], stack=False))
    table = np.full(1 << (2 * len(keys)).bit_length(), _NONE, np.int32)
    groups, firsts = np.empty((2, len(keys)), np.int64)
    merged, stop = [], len(keys)
    for batch in reversed(batches):
        start = stop - len(batch)
        found = _group(keys, start, stop, table, groups, firsts)
        merged.append(_reduce(batch, groups[start:stop], firsts[:found], average, count))
        stop = start
    return Batch.cat(merged[::-1]) if len(merged) > 1 else merged[0]


def _as_words(keys: Array) -> Array:
    """The keys' bytes, without a record's padding, as uint64 [rows, words]."""
    if len(keys) >= 2**31:
        raise ValueError(f"Cannot merge {len(keys):,} rows at once: the limit is 2**31.")
    packed = np.ascontiguousarray(repack_fields(keys, recurse=True))
    size = packed.itemsize * int(np.prod(packed.shape[1:]))
    raw = packed.reshape(-1).view(np.uint8).reshape(len(keys), size)
    return (np.pad(raw, ((0, 0), (0, -size % 8))) if size % 8 else raw).view(np.uint64)


def _reduce(
    batch: Batch, groups: Array, firsts: Array, average: Sequence[str], count: str
) -> Batch:
    """One row for each group of one iteration."""
    merged = batch[firsts]
    weights = batch[count] if count in batch else np.ones(len(batch), np.int64)
    if weights.ndim != 1 or weights.dtype.kind not in "iu" or not (weights > 0).all():
        raise ValueError(f"Field {count!r} does not hold counts. Name another with `count=`.")
    repeats = np.count_nonzero(groups != _NONE) > len(firsts)
    totals = weights[firsts, None]
    if repeats:
        totals = _sums(weights, np.ones_like(weights), groups, len(firsts))
    merged[count] = totals[:, 0].astype(np.int64)
    for name in average:
        field = merged[name]
        if field.dtype.kind not in "biuf":
            raise ValueError(f"Field {name!r} holds {field.dtype}, which has no mean.")
        if repeats:
            sums = _sums(batch[name], weights, groups, len(firsts))
            field = np.divide(sums, totals, out=sums).reshape(field.shape)
        dtype = batch[name].dtype
        merged[name] = field.astype(dtype if dtype.kind == "f" else np.float64, copy=False)
    return merged


def _sums(field: Array, weights: Array, groups: Array, count: int) -> Array:
    """Each group's weighted sum, float64 [count, values in a row]."""
    dtype = np.float32 if field.dtype in (np.float16, np.float32) else np.float64
    values = np.ascontiguousarray(field, dtype).reshape(len(field), -1)
    sums = np.zeros((count, values.shape[1]))
    _add_up(values, weights.astype(np.int64, order="C", copy=False), groups, sums)
    return sums
