"""The network in float32, one position at a time, for search to call without leaving its kernel.

Most of a layer's inputs are zero, and skipping those makes a single row about as cheap as its
share of a dense batch. So a lone search needs no batch, and loses nothing to filling one.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import carray

from sparring.native import Array
from sparring.native.jit import callable_by_address, inline
from sparring.native.memory import pointer
from sparring.native.vectors import NARROW, WIDE, add_narrow_rows, add_wide_rows, aligned_zeros
from sparring.nets.mlp.layers import RELU, SQUARED_RELU, layers_of
from sparring.nets.weights import Weights

_LAYER = np.dtype(
    [(name, np.int64) for name in ("inputs", "outputs", "matrix", "activation", "residual")]
)
_PLAN = np.dtype([(name, np.int64) for name in ("layers", "count", "widest", "actions", "seats")])


@inline
def _list_terms(source: Array, outputs: int, offsets: Array, factors: Array) -> int:
    """The matrix's rows that count, and their factors. Its first row is the bias."""
    offsets[0], factors[0], count = 0, 1, np.uint64(1)
    for index in range(len(source)):  # without a branch, which could not be predicted
        offsets[count], factors[count] = 4 * outputs * (index + 1), source[index]
        count += np.uint64(source[index] != 0)
    return int(np.int64(count))


@inline
def _apply(layer: Any, source: Array, target: Array, offsets: Array, factors: Array) -> None:
    """A residual layer adds to what `target` holds, which is the input of the layer before."""
    count = _list_terms(source, layer.outputs, offsets, factors)
    if not layer.residual:
        for index in range(len(target)):
            target[index] = 0
    into, terms = target.ctypes.data, (offsets.ctypes.data, factors.ctypes.data, count)
    whole = layer.outputs - layer.outputs % WIDE
    for start in range(0, 4 * whole, 4 * WIDE):
        add_wide_rows(into + start, layer.matrix + start, *terms)
    for start in range(4 * whole, 4 * layer.outputs, 4 * NARROW):
        add_narrow_rows(into + start, layer.matrix + start, *terms)
    if layer.activation in (RELU, SQUARED_RELU):
        squared = layer.activation == SQUARED_RELU
        for index in range(len(target)):
            active = np.float32(0) if target[index] < 0 else target[index]  # NaN stays NaN
            target[index] = active * active if squared else active


def _evaluate(plan_at: int, observation_at: int, out_at: int, scratch_at: int) -> int:
    plan = carray(pointer(plan_at), 1, _PLAN)[0]
    layers = carray(pointer(plan.layers), plan.count, _LAYER)
    offsets = carray(pointer(scratch_at), plan.widest, np.int64)
    spare = carray(pointer(scratch_at + 8 * plan.widest), (3, plan.widest), np.float32)
    for number in range(plan.count):
        layer, source_at = layers[number], spare[1 - number % 2].ctypes.data
        source = carray(pointer(source_at if number else observation_at), layer.inputs, np.float32)
        _apply(layer, source, spare[number % 2, : layer.outputs], offsets, spare[2])
    out = carray(pointer(out_at), plan.actions + plan.seats, np.float32)
    head = spare[1 - plan.count % 2]
    for action in range(plan.actions):
        out[action] = head[action]
    for index in range(plan.actions, len(out)):
        out[index] = 1 - 2 / (1 + math.exp(2 * head[index]))  # tanh
    return 0


_compiled = cache(lambda: callable_by_address(_evaluate))


class DirectNetwork:
    """A `search.RowEvaluator`. Threads may share one."""

    precision = "fp32"

    def __init__(self, weights: Weights, seats: int) -> None:
        self._arguments, layers = (weights, seats), layers_of(weights)
        self._matrices = [_aligned(np.vstack([layer.bias, layer.weight])) for layer in layers]
        rows = [
            (len(matrix) - 1, matrix.shape[1], matrix.ctypes.data, layer.activation, layer.residual)
            for layer, matrix in zip(layers, self._matrices, strict=True)
        ]
        widest = max(max(matrix.shape) for matrix in self._matrices) // NARROW * NARROW + NARROW
        self.inputs, self.outputs = len(layers[0].weight), len(layers[-1].bias)
        self._layers = np.array(rows, _LAYER)
        plan = self._layers.ctypes.data, len(rows), widest, self.outputs - seats, seats
        self._plan = np.array([plan], _PLAN)
        self.function, self.data = _compiled().address, self._plan.ctypes.data
        self.scratch_bytes = 20 * widest  # an offset, a factor and two activations for each unit

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectNetwork, self._arguments  # a copy must not keep this one's addresses


def _aligned(matrix: Array) -> Array:
    """As float32, with each row padded by zeros to whole cache lines."""
    rows, columns = len(matrix), -(-matrix.shape[1] // NARROW) * NARROW
    padded = aligned_zeros(rows * columns, np.float32).reshape(rows, columns)
    padded[:, : matrix.shape[1]] = matrix
    return padded
