"""Raw addresses in compiled code. Nothing here checks bounds: the caller has done so."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from sparring.native import Array

# What `call` calls: four integers or addresses in, a status out.
CALLABLE = types.int64(types.int64, types.int64, types.int64, types.int64)
_LINE = 64  # bytes in a cache line


def aligned_zeros(count: int, kind: DTypeLike) -> Array:
    """Starting on a cache line, so that no vector straddles two."""
    size = count * np.dtype(kind).itemsize
    memory = np.zeros(size + _LINE, np.uint8)
    start = -memory.ctypes.data % _LINE
    return memory[start : start + size].view(kind)


def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.voidptr_t)

    return types.voidptr(types.int64), generate


def _array_at(context: Any, builder: Any, kind: Any, address: Any, count: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=[count], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


def _view(typing: Any, address: Any, count: Any, kind: Any) -> Any:
    array_type = types.Array(kind.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _array_at(context, builder, array_type, arguments[0], arguments[1])

    return array_type(types.int64, types.int64, kind), generate


def _call(typing: Any, address: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(cgutils.intp_t, [cgutils.intp_t] * 4)
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), arguments[1:])

    return types.int64(types.int64, *CALLABLE.args), generate


def _load(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], cgutils.intp_t.as_pointer()), align=1)

    return types.int64(types.int64), generate


def _copy(typing: Any, target: Any, source: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        into, out_of = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
        cgutils.raw_memcpy(builder, into, out_of, arguments[2], 1)

    return types.void(types.int64, types.int64, types.int64), generate


def _prefetch(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
        hint = cgutils.get_or_insert_function(builder.module, function, "llvm.prefetch.p0")
        read, keep, data = cgutils.int32_t(0), cgutils.int32_t(3), cgutils.int32_t(1)
        builder.call(hint, [builder.inttoptr(arguments[0], cgutils.voidptr_t), read, keep, data])

    return types.void(types.int64), generate


def _address_of_symbol(typing: Any, name: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol = context.get_python_api(builder).get_c_object(name.literal_value)
        return builder.ptrtoint(symbol, cgutils.intp_t)

    return types.int64(name), generate


def _bytes_of_record(typing: Any, record: Any) -> Any:
    array_type = types.Array(types.uint8, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.ptrtoint(arguments[0], cgutils.intp_t)
        return _array_at(context, builder, array_type, address, cgutils.intp_t(record.size))

    return array_type(record), generate


address_of_symbol = intrinsic(prefer_literal=True)(_address_of_symbol)  # (a name, written out)
bytes_of_record = intrinsic(_bytes_of_record)  # (record) -> its memory, as uint8
pointer = intrinsic(_pointer)  # (address) -> a pointer for `numba.carray`
view = intrinsic(_view)  # (address, count, dtype) -> an array there; kernels cannot use `carray`
call = intrinsic(_call)  # (address of a CALLABLE cfunc, its four arguments) -> its status
load = intrinsic(_load)  # (address) -> the 8 bytes there
copy = intrinsic(_copy)  # (target address, source address, bytes)
prefetch = intrinsic(_prefetch)  # (address): start loading its cache line
