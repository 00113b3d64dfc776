"""Global constants in the forms that Numba can freeze into machine code."""

from enum import Enum, EnumType, Flag
from typing import Any

import numpy as np
from numba import types

from sparring.native.jit import compiled_as

_LARGEST_TUPLE = 64  # in numbers: a larger one is slow to compile
_COLLECTIONS = (list, set, frozenset, range)


def is_numbered(kind: Any) -> bool:
    """Whether it is an Enum whose members compile as their values."""
    is_enum = isinstance(kind, EnumType) and not issubclass(kind, Flag)
    return is_enum and {type(member.value) for member in kind} == {int}


def frozen(value: Any) -> Any:
    """A list or a set as a tuple, or as arrays; a member as its value; and else as it is."""
    if isinstance(value, Enum) and is_numbered(type(value)):
        return value.value
    if type(value) is tuple:
        return tuple(map(frozen, value))
    if type(value) not in _COLLECTIONS or not value or len(value) > 1 << 20:
        return value
    items = tuple(map(frozen, value))
    if (array := _as_numbers(items)) is not None:
        is_small = array.size <= _LARGEST_TUPLE
        return _as_tuples(array.tolist()) if is_small else array
    rows = [_as_numbers(item) if np.iterable(item) else None for item in items]
    if all(row is not None for row in rows):  # of different lengths, which only arrays may be
        return _of_one_type(rows)
    return items


def _as_numbers(items: Any) -> Any:
    try:
        array = np.array(items if len(items) else np.zeros(0, np.int64))
    except ValueError, TypeError:
        return None
    return array if array.dtype.kind in "bif" else None


def _as_tuples(rows: Any) -> Any:
    return tuple(map(_as_tuples, rows)) if isinstance(rows, list) else rows


def _of_one_type(rows: list[Any]) -> tuple[Any, ...]:
    """An empty row gets the others' further axes."""
    fullest = max(rows, key=len)
    return tuple(row if len(row) else fullest[:0].copy() for row in rows)


def _compiled_value(thing: Any) -> Any:
    return (lambda thing: thing) if isinstance(thing, types.Integer) else lambda thing: thing.value


@compiled_as(_compiled_value)
def member_value(thing: Any) -> Any:
    """`thing.value`, where a member may have become an integer."""
    return thing.value
