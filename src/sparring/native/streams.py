"""Seeded random streams whose whole state is one integer (SplitMix64).

A stream is a `uint64` array of length 1. Each game has its own, so that what happens in it
depends on neither the thread that plays it nor the other games.

A longer array is a script, which dictates the draws: that is how deals are listed and inferred.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from sparring.native import Array
from sparring.native.bits import count_bits
from sparring.native.jit import inline, kernel, unguarded
from sparring.native.memory import load

_STEP = np.uint64(0x9E3779B97F4A7C15)

# A script holds how many draws were made, the limit of the first one beyond it (or 0, if that was
# a fraction), whether it shuffles by keys, and from FIRST_DRAW on each draw's bits.
DRAWN, NEXT_LIMIT, BY_KEYS, FIRST_DRAW = range(4)


def new_streams(count: int, *seed: int) -> Array:
    """`count` unrelated streams, [count, 1]. The first ones are the same whatever the count."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).reshape(count, 1)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    """A one-to-one mix in which every input bit affects every output bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def hash_words(words: Array) -> np.uint64:
    bits = _STEP
    for word in words:
        bits = scramble(bits ^ word)
    return bits


@inline
def random_bits(stream: Array) -> np.uint64:
    if len(stream) == 1:
        stream[0] += _STEP
        return scramble(stream[0])
    place = FIRST_DRAW + np.int64(stream[DRAWN])
    stream[DRAWN] += np.uint64(1)
    if place < len(stream):
        return np.uint64(stream[place])
    last = stream[-1] if len(stream) > FIRST_DRAW else _STEP
    return scramble(last + _STEP * stream[DRAWN])


@njit  # type: ignore[untyped-decorator]
def random_fraction(stream: Array) -> float:
    """A number from 0 up to, but not including, 1."""
    return float(random_bits(stream) >> np.uint64(11)) * 2.0**-53


@njit  # type: ignore[untyped-decorator]
def random_below(stream: Array, limit: int) -> int:
    """An integer from 0 up to, but not including, `limit`."""
    if len(stream) > 1 and FIRST_DRAW + np.int64(stream[DRAWN]) == len(stream):
        stream[NEXT_LIMIT] = limit
    return int(random_fraction(stream) * limit)


@unguarded
def _rank(keys: Array, key: int) -> int:
    rank = 0
    for index in range(len(keys)):
        rank += keys[index] < key
    return rank


@register_jitable  # type: ignore[untyped-decorator]
def _sort_by_keys(stream: Array, items: Array) -> None:
    """A shuffle in which exchanging two draws exchanges two items, and moves no other."""
    keys, before = np.empty(len(items), np.int64), items.copy()
    for index in range(len(items)):
        keys[index] = int(random_fraction(stream) * 2**40) << 23 | index  # so that none are equal
    for index in range(len(items)):
        items[_rank(keys, keys[index])] = before[index]


@register_jitable  # type: ignore[untyped-decorator]
def shuffle_front(stream: Array, items: Array, count: int) -> None:
    """Bring a random sample of so many items to the front, in a random order."""
    if len(stream) > 1 and stream[BY_KEYS]:
        _sort_by_keys(stream, items)
        return
    for place in range(min(count, len(items) - 1)):
        other = place + random_below(stream, len(items) - place)
        items[place], items[other] = items[other], items[place]


def shuffle(stream: Array, items: Array) -> None:
    """Put an array of one axis in a random order."""
    shuffle_front(stream, items, len(items))


def draws_giving(numbers: Array, limits: Array) -> Array:
    """For a script: the bits from which `random_below` makes these numbers."""
    return ((numbers + 0.5) / limits * 2.0**53).astype(np.uint64) << np.uint64(11)


@inline
def random_index(stream: Array, weights: Array) -> int:
    """An index drawn in proportion to its weight. At least one weight must be positive."""
    total = 0.0
    for weight in weights:
        total += weight
    remaining, chosen = random_fraction(stream) * total, 0
    for index in range(len(weights)):
        if weights[index] > 0 and remaining >= 0:
            remaining -= weights[index]
            chosen = index
    return chosen


@inline
def random_true(stream: Array, mask: Array) -> int:
    """The index of one of the true elements, of which there must be some."""
    # Eight at a time where it can, and without branches, which would be mispredicted.
    address, eights, count = np.int64(mask.ctypes.data), len(mask) >> 3, 0
    for eight in range(eights):
        count += count_bits(load(address + 8 * eight))
    for index in range(len(mask) & 7):
        count += mask[8 * eights + index]
    skip, chosen, passing = random_below(stream, count), 0, True
    for eight in range(eights):
        count = count_bits(load(address + 8 * eight))
        passing &= skip >= count
        skip, chosen = skip - passing * count, chosen + passing * 8
    for element in mask[chosen : chosen + 8]:
        skip -= element
        chosen += skip >= 0
    return chosen


@kernel
def _hash_each(rows: Array, hashes: Array) -> None:
    for row in range(len(rows)):
        hashes[row] = hash_words(rows[row])


def hash_rows(rows: Array) -> Array:
    """A 64-bit hash of each row of a uint64 matrix."""
    hashes = np.empty(len(rows), np.uint64)
    _hash_each(rows, hashes)
    return hashes
