"""Calling Python from compiled code that does not hold the interpreter lock.

Not by ctypes, whose callbacks lose an exception that is raised as they start, as Ctrl-C is.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

FAILED = -(2**63)  # in place of an answer
_WRITABLE = 0x200  # PyBUF_WRITE


class _Calls(threading.local):
    functions: Sequence[Callable[..., int]] = ()
    error: BaseException | None = None  # that the last failed call raised


calls = _Calls()


def take_error() -> BaseException | None:
    error, calls.error = calls.error, None
    return error


def _dispatch(number: int, *arguments: Any) -> int:
    return calls.functions[number](*arguments)


_keep_error = partial(setattr, calls, "error")  # runs no Python, so cannot be interrupted
binding.add_symbol("sparring_dispatch", id(_dispatch))
binding.add_symbol("sparring_keep_error", id(_keep_error))


def _api_call(builder: Any, name: str, *arguments: Any, result: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _boxed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """An integer as it is; an array, or a record of float32, as (address, length, type code)."""
    api = context.get_python_api(builder)
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        data, length, element = array.data, array.nitems, kind.dtype
    elif isinstance(kind, types.Record):
        data, length, element = value, cgutils.intp_t(kind.size // 4), types.float32
    else:
        return api.long_from_longlong(context.cast(builder, value, kind, types.int64))
    code = cgutils.intp_t(ELEMENTS.index(str(element)))
    numbers = [builder.ptrtoint(data, cgutils.intp_t), length, code]
    items = [api.long_from_longlong(number) for number in numbers]
    packed = api.tuple_pack(items)
    for item in items:
        api.decref(item)
    return packed


def _call_python(typing: Any, number: Any, state: Any, size: Any, rest: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        api, answer = context.get_python_api(builder), cgutils.alloca_once(builder, cgutils.intp_t)
        lock = api.gil_ensure()
        span = builder.bitcast(arguments[1], cgutils.voidptr_t), arguments[2]
        flags = cgutils.int32_t(_WRITABLE)
        boxes = [
            api.long_from_longlong(arguments[0]),
            _api_call(builder, "PyMemoryView_FromMemory", *span, flags, result=api.pyobj),
        ]
        for kind, value in zip(rest, cgutils.unpack_tuple(builder, arguments[3]), strict=True):
            boxes.append(_boxed(context, builder, kind, value))
        result = api.call_function_objargs(api.get_c_object("sparring_dispatch"), boxes)
        with builder.if_else(cgutils.is_null(builder, result)) as (failed, returned):
            with failed:
                error = _api_call(builder, "PyErr_GetRaisedException", result=api.pyobj)
                keep = api.get_c_object("sparring_keep_error")
                api.decref(api.call_function_objargs(keep, [error]))
                api.decref(error)
                builder.store(cgutils.intp_t(FAILED), answer)
            with returned:
                builder.store(api.long_as_longlong(result), answer)
                api.decref(result)
        for box in boxes:
            api.decref(box)
        api.gil_release(lock)
        return builder.load(answer)

    return types.int64(types.int64, state, types.int64, rest), generate


ELEMENTS = ("bool", "float32", "float64", "int64", "uint64")  # by type code
# (which of `calls.functions`, a record, how many of its bytes to show, further arguments) -> an int
call_python = intrinsic(_call_python)
