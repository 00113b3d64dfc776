"""The convolutional network on one position, with its blocks in int8.

Activations are float32 [cells, channels], and are rounded to 7 bits before each convolution, on a
scale of their own. So nothing needs calibrating, and an answer depends on nothing but its position.
Arrays are passed as their addresses.
"""

import math
from typing import Any

import numpy as np

from sparring.native import Array, lanes
from sparring.native.jit import inline
from sparring.native.lanes import LANES, LANES_BYTES
from sparring.native.memory import copy, view
from sparring.native.products import LARGEST, TILE, convolve_tile
from sparring.native.requests import REQUEST, plan_type
from sparring.nets.dense import dense_output
from sparring.nets.spatial.geometry import NO_CELL
from sparring.nets.spatial.parameters import SUMMARY

# A matrix is as `dense_matrix` makes it.
BLOCK = plan_type(
    "pooled",  # a matrix, for the sum over the board
    "inner",  # int8 [channels / 16, 9 * channels / 4, 16, 4]
    "inner_steps",  # float32 [channels]: what a weight of 1 stands for
    "outer",
    "outer_steps",
    "outer_bias",  # float32 [channels]
)
PLAN = plan_type(
    *("area", "planes", "channels", "blocks", "seats", "loose", "actions"),  # how many
    "pitch",  # cells in a row of the board with a rim around it
    "rimmed",  # cells of that board
    "corners",  # int64 [cells, to whole tiles]: channels * the rimmed cell above and to the left
    "sources",  # int64 [cells, planes], as in `Geometry`
    "cells",  # int64 [actions], likewise
    "kinds",
    "stem",  # float32 [planes, 3, 3, channels]: what an input adds to the cells around it
    "places",  # float32 [rimmed cells, channels]
    "block_list",  # BLOCK [blocks]
    *("cell_head", "summary", "head"),  # matrices
    *("trunk_at", "sums_at", "bytes_at", "pool_at", "spare_at"),  # bytes into the scratch
)


@inline
def _list_inputs(plan: Any, observation: int, cell: int, offsets: Array, factors: Array) -> int:
    """Those of a cell that are not zero, and how far into the stem their weights are."""
    sources, count = view(plan.sources + 8 * plan.planes * cell, plan.planes, np.int64), 0
    for plane in range(plan.planes):  # without a branch, which could not be predicted
        seen = view(observation + 4 * sources[plane], 1, np.float32)[0]
        offsets[np.uint64(count)], factors[np.uint64(count)] = 36 * plan.channels * plane, seen
        count += seen != 0
    return count


@inline
def _add_to_column(target: int, pitch: int, weights: int, size: int, terms: Any) -> None:
    """Three rows of the stem's kernel, which are `size` bytes apart, to as many of the board."""
    above = lanes.load(target)
    level = lanes.load(target + pitch)
    below = lanes.load(target + 2 * pitch)
    offsets, factors = terms
    for term in range(len(offsets)):
        factor, row = lanes.full(factors[term]), weights + offsets[term]
        above += factor * lanes.load(row)
        level += factor * lanes.load(row + size)
        below += factor * lanes.load(row + 2 * size)
    lanes.store(target, above)
    lanes.store(target + pitch, level)
    lanes.store(target + 2 * pitch, below)


@inline
def _spread_inputs(plan: Any, observation: int, target: int, spare: int) -> None:
    """The stem, onto the rimmed board: each cell's inputs add to the cells around it."""
    copy(target, plan.places, 4 * plan.rimmed * plan.channels)
    offsets = view(spare, plan.planes, np.int64)
    factors = view(spare + 8 * plan.planes, plan.planes, np.float32)
    size, pitch = 4 * 3 * plan.channels, 4 * plan.pitch * plan.channels
    for cell, corner in enumerate(view(plan.corners, plan.area, np.int64)):
        count = _list_inputs(plan, observation, cell, offsets, factors)
        terms = offsets[:count], factors
        for offset in range(0, size if count else 0, LANES_BYTES):
            _add_to_column(target + 4 * corner + offset, pitch, plan.stem + offset, size, terms)


@inline
def _activate_stem(plan: Any, rimmed: int, trunk: int, pool: int) -> np.float32:
    """ReLU, into the trunk and its sum over the board. Returns the highest."""
    corners, size = view(plan.corners, plan.area, np.int64), 4 * plan.channels
    inside, highest = rimmed + (plan.pitch + 1) * size, lanes.full(0)
    for offset in range(0, size, LANES_BYTES):
        total = lanes.full(0)
        for cell in range(plan.area):
            active = lanes.maximum(lanes.full(0), lanes.load(inside + 4 * corners[cell] + offset))
            lanes.store(trunk + cell * size + offset, active)
            total, highest = total + active, lanes.maximum(active, highest)
        lanes.store(pool + offset, total)
    return lanes.highest(highest)


@inline
def _convolve(
    plan: Any, source: int, highest: np.float32, weights: int, scratch: int
) -> np.float32:
    """Into the scratch's sums, as int32. Returns what an input of 1 stands for."""
    channels, rounded, sums = plan.channels, scratch + plan.bytes_at, scratch + plan.sums_at
    step = np.float32(max(highest, np.float32(1e-20)) / LARGEST)
    corners, scale = view(plan.corners, plan.area, np.int64), lanes.full(1 / step)
    for first in range(0, channels, LANES):
        inside = rounded + (plan.pitch + 1) * channels + first
        for cell in range(plan.area):
            active = lanes.load(source + 4 * (cell * channels + first))
            lanes.store_bytes(inside + corners[cell], active * scale)
    pitch = plan.pitch * channels
    for first in range(0, channels, LANES):
        theirs = weights + 9 * channels * first
        for cell in range(0, plan.area, TILE):
            target = sums + 4 * (cell * channels + first)
            convolve_tile(target, rounded, plan.corners + 8 * cell, theirs, channels, pitch)
    return step


@inline
def _activate_inner(plan: Any, sums: int, step: np.float32, steps: int, bias: int) -> np.float32:
    """Scale, bias and ReLU, in place. Returns the highest."""
    size, highest = 4 * plan.channels, lanes.full(0)
    for offset in range(0, size, LANES_BYTES):
        scale, shift = lanes.load(steps + offset) * lanes.full(step), lanes.load(bias + offset)
        for place in range(sums + offset, sums + plan.area * size, size):
            active = lanes.maximum(lanes.full(0), lanes.load_int32(place) * scale + shift)
            lanes.store(place, active)
            highest = lanes.maximum(active, highest)
    return lanes.highest(highest)


@inline
def _add_to_trunk(plan: Any, block: Any, step: np.float32, scratch: int) -> np.float32:
    """The outer convolution's sums, and then ReLU. Renews the pool, and returns the highest."""
    trunk, sums = scratch + plan.trunk_at, scratch + plan.sums_at
    size, highest = 4 * plan.channels, lanes.full(0)
    for offset in range(0, size, LANES_BYTES):
        scale = lanes.load(block.outer_steps + offset) * lanes.full(step)
        shift, total = lanes.load(block.outer_bias + offset), lanes.full(0)
        for place in range(offset, plan.area * size, size):
            added = lanes.load_int32(sums + place) * scale + shift + lanes.load(trunk + place)
            active = lanes.maximum(lanes.full(0), added)
            lanes.store(trunk + place, active)
            total, highest = total + active, lanes.maximum(active, highest)
        lanes.store(scratch + plan.pool_at + offset, total)
    return lanes.highest(highest)


@inline
def _run_block(plan: Any, block: Any, highest: np.float32, scratch: int) -> np.float32:
    sums, bias = scratch + plan.sums_at, view(scratch + plan.spare_at, plan.channels, np.float32)
    for channel in range(plan.channels):
        bias[channel] = dense_output(block.pooled, channel, scratch + plan.pool_at, plan.channels)
    step = _convolve(plan, scratch + plan.trunk_at, highest, block.inner, scratch)
    highest = _activate_inner(plan, sums, step, block.inner_steps, bias.ctypes.data)
    step = _convolve(plan, sums, highest, block.outer, scratch)
    return _add_to_trunk(plan, block, step, scratch)


@inline
def _answer(plan: Any, request: Any) -> None:
    channels, units, scratch = plan.channels, SUMMARY * plan.channels, request.scratch
    summary_at = scratch + plan.spare_at
    summary = view(summary_at, units, np.float32)
    for unit in range(units):
        active = dense_output(plan.summary, unit, scratch + plan.pool_at, channels)
        summary[unit] = np.float32(0) if active < 0 else active  # NaN stays NaN
    values = view(request.values, plan.seats, np.float32)
    for seat in range(plan.seats):
        values[seat] = math.tanh(dense_output(plan.head, plan.loose + seat, summary_at, units))
    logits = view(request.logits, request.count, np.float32)
    cells = view(plan.cells, plan.actions, np.int64)
    kinds = view(plan.kinds, plan.actions, np.int64)
    for index, action in enumerate(view(request.actions, request.count, np.int32)):
        if cells[action] == NO_CELL:
            logits[index] = dense_output(plan.head, kinds[action], summary_at, units)
        else:
            features = scratch + plan.trunk_at + 4 * channels * cells[action]
            logits[index] = dense_output(plan.cell_head, kinds[action], features, channels)


def evaluate(plan_at: int, request_at: int, unused: int, also_unused: int) -> int:
    plan, request = view(plan_at, 1, PLAN)[0], view(request_at, 1, REQUEST)[0]
    scratch = request.scratch
    _spread_inputs(plan, request.observation, scratch + plan.sums_at, scratch + plan.spare_at)
    trunk, pool = scratch + plan.trunk_at, scratch + plan.pool_at
    highest = _activate_stem(plan, scratch + plan.sums_at, trunk, pool)
    for block in view(plan.block_list, plan.blocks, BLOCK):
        highest = _run_block(plan, block, highest, scratch)
    _answer(plan, request)
    return 0
