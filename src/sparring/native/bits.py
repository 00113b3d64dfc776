"""Helpers for bitboards, signed or not. Compiled, each is one instruction."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

type Bits = Any  # a set of squares, as an integer of up to 64 bits

_ALL = 2**64 - 1


def count_bits(bits: Bits) -> int:
    return (int(bits) & _ALL).bit_count()


def first_bit(bits: Bits) -> int:
    """The index of the lowest bit that is set; 64 if none is."""
    return count_bits(~(int(bits) | -int(bits)))


def _count(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _first(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


_compiled_count, _compiled_first = intrinsic(_count), intrinsic(_first)
overload(count_bits, strict=False)(lambda bits: lambda bits: _compiled_count(bits))
overload(first_bit, strict=False)(lambda bits: lambda bits: _compiled_first(bits))
