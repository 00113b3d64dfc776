"""Piles of cards or pieces in a record: a count, and then room for so many, from the bottom up.

Places that are not in use stay 0, so that equal piles are equal states.
"""

import numpy as np

from sparring.native import Array

_COUNT = 0


def pile(capacity: int, *leading: int) -> tuple[type, tuple[int, ...]]:
    """The type of a field. `pile(13, 4)` is a pile of up to 13 for each of four seats."""
    return np.int16, (*leading, 1 + capacity)


def contents(pile: Array) -> Array:
    """A view of its items, to count, loop over, sort or shuffle. The last is the top one."""
    return pile[1 : 1 + pile[_COUNT]]


def push(pile: Array, item: int) -> None:
    if pile[_COUNT] + 1 == len(pile):
        raise IndexError("the pile is full")
    pile[_COUNT] += 1
    pile[pile[_COUNT]] = item


def pop(pile: Array, index: int = -1) -> int:
    """Take out the top item, or the one at that index from the bottom."""
    count = int(pile[_COUNT])
    if not -count <= index < count:
        raise IndexError("the pile has no such item")
    place = 1 + index % count
    item = int(pile[place])
    for above in range(place, count):
        pile[above] = pile[above + 1]
    pile[count], pile[_COUNT] = 0, count - 1
    return item


def remove(pile: Array, item: int) -> None:
    """Take out the lowest one that equals this."""
    for index in range(pile[_COUNT]):
        if pile[1 + index] == item:
            pop(pile, index)
            return
    raise ValueError("the pile has no such item")
