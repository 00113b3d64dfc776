"""The usual draws, from the game's own stream. Compiled or not, they come out the same.

Without a stream, as in a game's own agents, compiled code draws from Numba's generator.
"""

# ruff: noqa: NPY002

from typing import Any

import numpy as np

from sparring.native import Array
from sparring.native.jit import allocating
from sparring.native.luck import current_stream
from sparring.native.streams import random_below, random_fraction, shuffle_front


@allocating
def fraction() -> float:
    stream = current_stream()
    return random_fraction(stream) if len(stream) else np.random.random()


@allocating
def _below(limit: int) -> int:
    if limit < 1:
        raise ValueError("there is nothing to draw from")
    stream = current_stream()
    return random_below(stream, limit) if len(stream) else np.random.randint(limit)


@allocating
def _order(size: int, count: int) -> Array:
    """So many different numbers below `size`."""
    if not 0 <= count <= size:
        raise ValueError("the sample is larger than what it is drawn from")
    stream = current_stream()
    order = np.arange(size) if len(stream) else np.random.permutation(size)
    if len(stream):
        shuffle_front(stream, order, count)
    return order[:count]


def below(limit: int) -> int:
    return _below(int(limit))


def uniform(low: float = 0.0, high: float = 1.0) -> float:
    return low + float(high - low) * fraction()


def randint(a: int, b: int) -> int:
    return a + below(b - a + 1)


def randrange(start: int, stop: int | None = None) -> int:
    if stop is None:
        return below(start)
    return start + below(stop - start)


def choice(seq: Any) -> Any:
    return seq[below(len(seq))]


def shuffle(x: Any) -> None:
    before, order = x.copy(), _order(len(x), len(x))
    for place in range(len(x)):
        x[place] = before[order[place]]


def sample(population: Any, k: int) -> list[Any]:
    items = list(population)
    return [items[index] for index in _order(len(items), int(k))]


def integers(low: int, high: int | None = None, size: int | None = None) -> Any:
    if size is None:
        return randrange(int(low), high)
    numbers = np.empty(int(size), np.int64)
    for index in range(len(numbers)):
        numbers[index] = randrange(int(low), high)
    return numbers


def array_choice(a: Any) -> Any:
    if isinstance(a, int):
        return below(a)
    return a[below(len(a))]


def permutation(x: Any) -> Array:
    if isinstance(x, int):
        return _order(x, x)
    return np.asarray(x)[_order(len(x), len(x))]
