"""The network in float32, one position at a time, for search to call without leaving its kernel.

Most of a layer's inputs are zero, and skipping those makes a single row about as cheap as its
share of a dense batch. So a lone search needs no batch, and loses nothing to filling one.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from sparring.native import Array, lanes
from sparring.native.jit import callable_by_address, inline
from sparring.native.lanes import LANES, LANES_BYTES
from sparring.native.memory import view
from sparring.native.requests import REQUEST, CompiledNetwork, plan_type
from sparring.nets.dense import dense_matrix, dense_output
from sparring.nets.mlp.layers import RELU, SQUARED_RELU, Layer, layers_of
from sparring.nets.mlp.shape import Shape
from sparring.nets.weights import Weights

_LAYER = plan_type("inputs", "outputs", "matrix", "activation", "residual")
_PLAN = plan_type("layers", "count", "head", "widest", "actions", "seats")
_WIDE = 4 * LANES  # outputs that are added up at once, where there are so many


@inline
def _list_terms(source: Array, outputs: int, offsets: Array, factors: Array) -> int:
    """The matrix's rows that count, and their factors. Its first row is the bias."""
    offsets[0], factors[0], count = 0, 1, np.uint64(1)
    for index in range(len(source)):  # without a branch, which could not be predicted
        offsets[count], factors[count] = 4 * outputs * (index + 1), source[index]
        count += np.uint64(source[index] != 0)
    return int(np.int64(count))


@inline
def _add_narrow(target: int, matrix: int, offsets: Array, factors: Array) -> None:
    sums = lanes.load(target)
    for term in range(len(offsets)):
        sums += lanes.full(factors[term]) * lanes.load(matrix + offsets[term])
    lanes.store(target, sums)


@inline
def _add_wide(target: int, matrix: int, offsets: Array, factors: Array) -> None:
    """Four sums that do not wait for each other."""
    first, second = lanes.load(target), lanes.load(target + LANES_BYTES)
    third, fourth = lanes.load(target + 2 * LANES_BYTES), lanes.load(target + 3 * LANES_BYTES)
    for term in range(len(offsets)):
        factor, row = lanes.full(factors[term]), matrix + offsets[term]
        first += factor * lanes.load(row)
        second += factor * lanes.load(row + LANES_BYTES)
        third += factor * lanes.load(row + 2 * LANES_BYTES)
        fourth += factor * lanes.load(row + 3 * LANES_BYTES)
    lanes.store(target, first)
    lanes.store(target + LANES_BYTES, second)
    lanes.store(target + 2 * LANES_BYTES, third)
    lanes.store(target + 3 * LANES_BYTES, fourth)


@inline
def _apply(layer: Any, source: Array, target: Array, offsets: Array, factors: Array) -> None:
    """A residual layer adds to what `target` holds, which is the input of the layer before."""
    count = _list_terms(source, layer.outputs, offsets, factors)
    if not layer.residual:
        for index in range(len(target)):
            target[index] = 0
    into, whole = target.ctypes.data, layer.outputs - layer.outputs % _WIDE
    for start in range(0, 4 * whole, 4 * _WIDE):
        _add_wide(into + start, layer.matrix + start, offsets[:count], factors)
    for start in range(4 * whole, 4 * layer.outputs, LANES_BYTES):
        _add_narrow(into + start, layer.matrix + start, offsets[:count], factors)
    if layer.activation in (RELU, SQUARED_RELU):
        squared = layer.activation == SQUARED_RELU
        for index in range(len(target)):
            active = np.float32(0) if target[index] < 0 else target[index]  # NaN stays NaN
            target[index] = active * active if squared else active


def _evaluate(plan_at: int, request_at: int, unused: int, also_unused: int) -> int:
    plan, request = view(plan_at, 1, _PLAN)[0], view(request_at, 1, REQUEST)[0]
    offsets = view(request.scratch, plan.widest, np.int64)
    factors = view(request.scratch + 8 * plan.widest, plan.widest, np.float32)
    hidden, width = request.observation, 0
    for number, layer in enumerate(view(plan.layers, plan.count, _LAYER)):
        source = view(hidden, layer.inputs, np.float32)
        hidden, width = request.scratch + (12 + 4 * (number % 2)) * plan.widest, layer.outputs
        _apply(layer, source, view(hidden, width, np.float32), offsets, factors)
    logits = view(request.logits, request.count, np.float32)
    for index, action in enumerate(view(request.actions, request.count, np.int32)):
        logits[index] = dense_output(plan.head, action, hidden, width)
    values = view(request.values, plan.seats, np.float32)
    first = plan.actions if request.count else plan.actions + plan.seats
    for seat in range(plan.seats):
        raw = dense_output(plan.head, first + seat, hidden, width)
        values[seat] = 1 - 2 / (1 + math.exp(2 * raw))  # tanh
    return 0


_compiled = cache(lambda: callable_by_address(_evaluate))


class DirectNetwork(CompiledNetwork):
    precision = "fp32"

    def __init__(self, weights: Weights, seats: int) -> None:
        super().__init__(weights, seats)
        *layers, head = layers_of(weights)
        rows = [self._layer(layer) for layer in layers]
        widest = max(max(row["inputs"], row["outputs"]) for row in rows) // LANES * LANES + LANES
        outputs = [dense_matrix(head.weight.T, head.bias)]
        self.judges_afterstates = Shape.of(weights, seats).afterstates
        if self.judges_afterstates:
            outputs.append(dense_matrix(weights["after_head.weight"], weights["after_head.bias"]))
        plan = {
            "layers": self.keep_records(rows, _LAYER),
            "count": len(rows),
            "head": self.keep(np.vstack(outputs)),
            "widest": widest,
            "actions": len(head.bias) - seats,
            "seats": seats,
        }
        self.addresses = _compiled().address, self.keep_records([plan], _PLAN)
        self.sizes = rows[0]["inputs"], plan["actions"], seats
        self.scratch_bytes = 20 * widest  # an offset, a factor and two activations for each unit

    def _layer(self, layer: Layer) -> dict[str, int]:
        matrix = np.pad(
            np.vstack([layer.bias, layer.weight]), [(0, 0), (0, -len(layer.bias) % LANES)]
        )
        return {
            "inputs": len(layer.weight),
            "outputs": matrix.shape[1],
            "matrix": self.keep(matrix),
            "activation": layer.activation,
            "residual": layer.residual,
        }
