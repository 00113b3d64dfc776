"""Float32 arithmetic on whole vector registers, which Numba's own loops would keep in memory."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from sparring.native import Array

NARROW, WIDE = 16, 64  # numbers that are added up at once
_LINE = 64  # bytes in a cache line


def aligned_zeros(count: int, kind: DTypeLike) -> Array:
    """Starting on a cache line, so that no vector straddles two."""
    size = count * np.dtype(kind).itemsize
    memory = np.zeros(size + _LINE, np.uint8)
    start = -memory.ctypes.data % _LINE
    return memory[start : start + size].view(kind)


def _row_adder(lanes: int) -> Any:
    vector, index = ir.VectorType(ir.FloatType(), lanes), cgutils.intp_t
    first = ir.Constant(ir.VectorType(cgutils.int32_t, lanes), None)  # a shuffle that repeats it

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, matrix, offsets, factors, count = arguments

        def at(address: Any, kind: Any) -> Any:
            return builder.inttoptr(address, kind.as_pointer())

        total = cgutils.alloca_once_value(builder, builder.load(at(target, vector), align=4))
        with cgutils.for_range(builder, count) as loop:
            offset = builder.load(builder.gep(at(offsets, index), [loop.index]))
            factor = builder.load(builder.gep(at(factors, vector.element), [loop.index]))
            spread = builder.insert_element(vector(None), factor, cgutils.int32_t(0))
            row = builder.load(at(builder.add(matrix, offset), vector), align=4)
            term = builder.fmul(
                row, builder.shuffle_vector(spread, spread, first), flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), at(target, vector), align=4)

    def add_rows(
        typing: Any, target: Any, matrix: Any, offsets: Any, factors: Any, count: Any
    ) -> Any:
        return types.void(*[types.int64] * 5), generate

    return intrinsic(add_rows)


# (target, matrix, offsets, factors, count), all but the last as addresses. For each of `count`
# offsets in bytes, adds to `target` the numbers that lie so far into `matrix`, times its factor.
add_narrow_rows, add_wide_rows = _row_adder(NARROW), _row_adder(WIDE)
