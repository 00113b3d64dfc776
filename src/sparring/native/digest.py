"""A digest of all that a function compiles to.

Numba's own cache looks at one source file, so it misses an edit to a helper or a constant
elsewhere. Naming the cache entry after this digest makes stale machine code impossible.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import Enum, EnumType
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from sparring.errors import is_users

_LIBRARIES = sys.stdlib_module_names | {"llvmlite", "numba", "numpy", "scipy"}
_OVERLOADED = "sparring.native.bits", "sparring.native.luck"
_DATA = (bool, int, float, str, tuple, list, dict, set, frozenset, np.ndarray)


def digest(*values: Any) -> str:
    """Hash values, following functions into the helpers and constants that they use."""
    text = "\0".join(_describe(values, frozenset(), {}))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def is_library(value: FunctionType | ModuleType | type) -> bool:
    """Whether Numba has its own implementation of this, if it supports it at all."""
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    is_ours = module in _OVERLOADED or "is_overloaded" in vars(value)
    return is_ours or (module or "").partition(".")[0] in _LIBRARIES


def unwrap(value: Any) -> Any:
    """The Python function inside a Numba dispatcher or intrinsic; anything else as it is."""
    if type(value).__module__.startswith("numba."):
        return getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
    return value


def names_in(code: CodeType) -> frozenset[str]:
    """The globals and attributes that the code and its inner functions mention."""
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return frozenset(code.co_names).union(*inner)


def function_in(value: Any) -> FunctionType | None:
    """The function itself, or the one that a method, a property or a decorator's object wraps."""
    for name in ("__func__", "fget", "func", "py_func", "__wrapped__"):
        if not isinstance(value, FunctionType | ModuleType | type):
            value = getattr(value, name, value)
    return value if isinstance(value, FunctionType) else None


def _is_followed(value: FunctionType | ModuleType) -> bool:
    return not is_library(value) or "is_overloaded" in vars(value)


def _describe(value: Any, names: frozenset[str], seen: dict[Any, Any]) -> Iterator[str]:
    """Text that changes when the value does. Of a module, only `names` can matter."""
    value = unwrap(value)
    if isinstance(value, FunctionType | ModuleType) and _is_followed(value):
        visit = value if isinstance(value, FunctionType) else (value, names)
        if visit in seen:
            yield f"again {seen[visit]}"
            return
        seen[visit] = len(seen)
        if isinstance(value, ModuleType):
            yield from _describe(_mentioned(vars(value), names), names, seen)
            return
        names = names_in(value.__code__)
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        parts = (value.__code__, value.__defaults__, cells, _mentioned(value.__globals__, names))
        yield from _describe(parts, names, seen)
    elif isinstance(value, CodeType):
        arguments = value.co_varnames[: value.co_argcount]
        yield repr((value.co_code, value.co_exceptiontable, value.co_names, arguments))
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, dict) and id(value) in seen:
        yield f"again {seen[id(value)]}"
    elif isinstance(value, dict):
        seen[id(value)] = len(seen)
        seen[len(seen), "kept"] = value  # so that no other object takes its id
        yield from _describe(tuple(value.items()), names, seen)
    elif isinstance(value, MethodType | partial):
        bound = (value.args, value.keywords) if isinstance(value, partial) else value.__self__
        yield from _describe((function_in(value), bound), names, seen)
    elif isinstance(value, tuple | list):
        yield f"{len(value)} items {getattr(value, '_fields', '')}"
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, EnumType):
        yield repr(value.__members__)
    elif _has_own_code(value) or _has_own_code(type(value)) or hasattr(value, "__digested__"):
        yield from _describe_object(value, names, seen)
    elif hasattr(value, "cache_info"):
        yield from _describe(function_in(value), names, seen)
    elif hasattr(value, "__name__"):  # a class, or part of a library: its repr holds an address
        yield f"{getattr(value, '__module__', '')}.{value.__name__}"
        yield repr((getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())))
    else:
        yield repr(value)


def _describe_object(value: Any, names: frozenset[str], seen: dict[Any, Any]) -> Iterator[str]:
    """A class of the user's, with its methods and constants; or an instance."""
    if id(value) in seen:
        yield f"again {seen[id(value)]}"
        return
    seen[id(value)] = len(seen)
    parts: tuple[Any, ...]
    if isinstance(value, type):
        parts = value.__name__, value.__bases__, _members(value)
    elif isinstance(value, Enum):
        parts = value.name, (), _members(type(value))
    else:
        parts = type(value), (), getattr(value, "__digested__", None) or object.__getstate__(value)
    yield from _describe(parts, names, seen)


def _has_own_code(kind: Any) -> bool:
    if not isinstance(kind, type) or is_library(kind) or kind.__module__.startswith("sparring."):
        return False
    return any(
        is_users(function.__code__.co_filename)
        for function in filter(None, map(function_in, vars(kind).values()))
    )


def _members(kind: type) -> list[tuple[str, Any]]:
    return [
        (name, function_in(member) or member)
        for name, member in vars(kind).items()
        if not name.startswith("__annotat")
        and (function_in(member) or (isinstance(member, _DATA) and name[0] != "_"))
    ]


def _mentioned(namespace: dict[str, Any], names: frozenset[str]) -> list[tuple[str, Any]]:
    return [(name, namespace[name]) for name in sorted(names) if name in namespace]
