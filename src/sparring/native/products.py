"""The heart of a 3 x 3 convolution in int8, in the best instructions that the processor has.

A tile is a few cells by 16 output channels, whose sums all stay in registers. Each step multiplies
four input channels of a cell, a quad, by those four weights of every output channel.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from sparring.native.lanes import LANES, call_llvm, load_at, repeated, store_at

QUAD = 4
LARGEST = 127  # of inputs and weights, so that two products fit in 16 bits


def _vector(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _add_by_vnni(builder: Any, sums: Any, quads: Any, weights: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}"
    return call_llvm(builder, name, sums.type, sums, quads, weights)


def _add_by_avx2(builder: Any, sums: Any, quads: Any, weights: Any) -> Any:
    """In 16 bits, which is twice as fast as widening each product."""
    short = _vector(16, 16)
    operands = (builder.bitcast(each, _vector(8, 32)) for each in (quads, weights))
    pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", short, *operands)
    return builder.bitcast(builder.add(builder.bitcast(sums, short), pairs), sums.type)


def _widen_avx2(builder: Any, sums: Any) -> Any:
    short = _vector(16, 16)
    return call_llvm(
        builder, "llvm.x86.avx2.pmadd.wd", sums.type, builder.bitcast(sums, short), short(1)
    )


def _add_portably(builder: Any, sums: Any, quads: Any, weights: Any) -> Any:
    count = QUAD * sums.type.count
    as_bytes = (builder.bitcast(each, _vector(8, count)) for each in (quads, weights))
    products = builder.mul(*(builder.sext(each, _vector(16, count)) for each in as_bytes))
    pairs = builder.sext(_add_neighbours(builder, products), _vector(32, count // 2))
    return builder.add(sums, _add_neighbours(builder, pairs))


def _add_neighbours(builder: Any, numbers: Any) -> Any:
    count = numbers.type.count
    picks = (_vector(32, count // 2)(list(range(first, count, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(numbers, numbers, pick) for pick in picks))


class Instructions(NamedTuple):
    needs: frozenset[str]  # LLVM's features
    cells: int  # in a tile: as many as leave registers for the operands
    lanes: int  # 32-bit sums in a register
    add: Callable[..., Any]  # (builder, sums, quads, weights) -> sums
    widen: Callable[..., Any] = lambda builder, sums: sums  # to int32, after each row of the kernel
    largest_sum: int = 2**31 - 1  # of the products in such a row, from one half of every quad


INSTRUCTIONS = {  # the fastest first
    "avx512-vnni": Instructions(frozenset({"+avx512vnni", "+avx512bw"}), 9, 16, _add_by_vnni),
    "avx-vnni": Instructions(frozenset({"+avxvnni"}), 6, 8, _add_by_vnni),
    "avx2": Instructions(frozenset({"+avx2"}), 6, 8, _add_by_avx2, _widen_avx2, 2**15 - 1),
    "portable": Instructions(frozenset(), 4, 4, _add_portably),
}


def available() -> list[str]:
    """The names of those that Numba may use here."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return [name for name, each in INSTRUCTIONS.items() if each.needs <= {*features.split(",")}]


def _sum_row(builder: Any, using: Instructions, cells: list[Any], weights: Any, size: Any) -> Any:
    """One row of the kernel: `size` bytes from each of these addresses. By cell, then register."""
    register, number = _vector(32, using.lanes), cgutils.intp_t
    sums = [
        [cgutils.alloca_once_value(builder, register(None)) for _ in range(LANES // using.lanes)]
        for _ in cells
    ]
    with cgutils.for_range_slice(builder, number(0), size, number(QUAD)) as (offset, _):
        start = builder.add(weights, builder.mul(offset, number(LANES)))
        factors = [
            load_at(builder, builder.add(start, number(QUAD * channel)), register)
            for channel in range(0, LANES, using.lanes)
        ]
        for cell, slots in zip(cells, sums, strict=True):
            quad = load_at(builder, builder.add(cell, offset), register.element)
            quads = repeated(builder, quad, using.lanes)
            for slot, factor in zip(slots, factors, strict=True):
                builder.store(using.add(builder, builder.load(slot), quads, factor), slot)
    return [using.widen(builder, builder.load(slot)) for slots in sums for slot in slots]


def tile_convolver(using: Instructions) -> Any:
    """An intrinsic: (target, source, corners, weights, channels, pitch), the first four addresses.

    `source` is uint8 [cells, channels], in rows of `pitch` bytes. `corners`, int64 [tile], says how
    many bytes into it each cell's 3 x 3 patch starts. `weights` is int8 [9 * channels / 4, 16, 4].
    It writes 16 of the channels of `target`, int32 [tile, channels].
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source, corners, weights, channels, pitch = arguments
        number = cgutils.intp_t
        size = builder.mul(channels, number(3))
        cells = [
            builder.add(source, load_at(builder, builder.add(corners, number(8 * cell)), number))
            for cell in range(using.cells)
        ]
        totals = _sum_row(builder, using, cells, weights, size)
        for _ in range(2):
            cells = [builder.add(cell, pitch) for cell in cells]
            weights = builder.add(weights, builder.mul(size, number(LANES)))
            totals = list(
                map(
                    builder.add,
                    totals,
                    _sum_row(builder, using, cells, weights, size),
                    strict=False,
                )
            )
        for index, sums in enumerate(totals):
            cell, channel = divmod(index * using.lanes, LANES)
            place = builder.add(builder.mul(channels, number(4 * cell)), number(4 * channel))
            store_at(builder, builder.add(target, place), sums)

    def convolve_tile(
        typing: Any, target: Any, source: Any, corners: Any, weights: Any, channels: Any, pitch: Any
    ) -> Any:
        return types.void(*[types.int64] * 6), generate

    return intrinsic(convolve_tile)


_BEST = INSTRUCTIONS[available()[0]]
TILE, LARGEST_SUM, convolve_tile = _BEST.cells, _BEST.largest_sum, tile_convolver(_BEST)
