"""The random stream that the rule now running on this thread draws from.

It is held in Python's own thread-specific storage, which compiled code can read without the
interpreter lock. So a helper at any depth finds it, whether or not its caller is compiled.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import overload

from sparring.native import Array
from sparring.native.memory import address_of_symbol, view

_API, _POINTER = ctypes.pythonapi, ctypes.c_void_p
_new_key = ctypes.PYFUNCTYPE(_POINTER)(("PyThread_tss_alloc", _API))
_create = ctypes.PYFUNCTYPE(ctypes.c_int, _POINTER)(("PyThread_tss_create", _API))
_get = ctypes.PYFUNCTYPE(_POINTER, _POINTER)(("PyThread_tss_get", _API))
_set = ctypes.PYFUNCTYPE(ctypes.c_int, _POINTER, _POINTER)(("PyThread_tss_set", _API))
_compiled_get = types.ExternalFunction("PyThread_tss_get", types.int64(types.int64))
_compiled_set = types.ExternalFunction("PyThread_tss_set", types.int32(types.int64, types.int64))


def _key_named(symbol: str) -> int:
    """Cached machine code finds it by that name."""
    _create(key := _new_key())
    binding.add_symbol(symbol, key)
    return int(key)


_DATA, _LENGTH = _key_named("sparring_stream_data"), _key_named("sparring_stream_length")


def use_stream(stream: Array) -> None:
    """The caller keeps it alive until `drop_stream`."""
    _set(_DATA, stream.ctypes.data)
    _set(_LENGTH, len(stream))


def drop_stream() -> None:
    _set(_LENGTH, 0)


def has_stream() -> bool:
    return bool(_get(_LENGTH))


def current_stream() -> Array:
    """Empty if there is none. Only compiled code may ask."""
    raise NotImplementedError


@overload(use_stream, strict=False)  # type: ignore[untyped-decorator]
def _use_stream(stream: Any) -> Any:
    def use(stream: Array) -> None:
        _compiled_set(address_of_symbol("sparring_stream_data"), np.int64(stream.ctypes.data))
        _compiled_set(address_of_symbol("sparring_stream_length"), len(stream))

    return use


@overload(drop_stream, strict=False)  # type: ignore[untyped-decorator]
def _drop_stream() -> Any:
    def drop() -> None:
        _compiled_set(address_of_symbol("sparring_stream_length"), 0)

    return drop


@overload(current_stream, strict=False)  # type: ignore[untyped-decorator]
def _current_stream() -> Any:
    def current() -> Array:
        data = _compiled_get(address_of_symbol("sparring_stream_data"))
        return view(data, _compiled_get(address_of_symbol("sparring_stream_length")), np.uint64)

    return current
