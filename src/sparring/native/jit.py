"""The ways in which the engine's own code is compiled.

All turn Numba's reference counting off. Compiled code therefore allocates nothing, and in
return views and tuples of arrays cost nothing to make or pass.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

from sparring.native.digest import digest

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True}


def kernel(function: Function) -> Function:
    """Compile an entry point: cached on disk, and run without the interpreter lock.

    Define it below its helpers, which are part of the name that it is cached under.
    """
    function.__qualname__ += f"_{digest(function, _OPTIONS)}"
    return njit(cache=True, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(forceinline=True, **wrappers, **_OPTIONS)(function)


def view(function: Function) -> Function:
    """Like `inline`, for a helper that returns a view: without reference counts, Numba allows
    that only if it pastes the helper's source in."""
    return njit(inline="always", **_OPTIONS)(function)
