"""The ways in which the engine's own code is compiled.

Kernels and helpers turn Numba's reference counting off. They therefore allocate nothing, and in
return views and tuples of arrays cost nothing to make or pass.
"""

from collections.abc import Callable
from typing import Any

from numba import cfunc, njit, types
from numba.extending import overload

from sparring.native.digest import digest
from sparring.native.linking import HelperCompiler
from sparring.native.memory import CALLABLE

HELPER = {  # the options of a function that only compiled code calls
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": HelperCompiler,
}
_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile an entry point: cached on disk, and run without the interpreter lock.

    Define it below its helpers, which are part of the name that it is cached under.
    """
    function.__qualname__ += f"_{digest(function, _OPTIONS)}"
    return njit(cache=True, **_OPTIONS)(function)


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, but it may make arrays, and is too brief to let go of the lock."""
    function.__qualname__ += f"_{digest(function)}"
    return njit(cache=True)(function)


def compiled_as[Function: Callable[..., Any]](
    choose: Callable[..., Any],
) -> Callable[[Function], Function]:
    """For a function of which compiled rules get the form that `choose` gives for their types."""

    def mark(function: Function) -> Function:
        overload(function, strict=False)(choose)
        vars(function)["is_overloaded"] = True
        return function

    return mark


def unguarded[Function: Callable[..., Any]](function: Function) -> Function:
    """For a loop that compiled rules call, which their guards would keep from being vectorised."""
    return compiled_as(lambda *kinds: function)(function)


def callable_by_address(function: Callable[[int, int, int, int], int]) -> Any:
    """Compile a function now, cached on disk, for kernels to `call` at its `address`."""
    function.__qualname__ = f"{function.__name__}_{digest(function, _OPTIONS)}"
    return cfunc(CALLABLE, cache=True, error_model="numpy")(function)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    helper = njit(**HELPER, **_OPTIONS)(function)
    compile_for = helper.compile
    # Numba would compile it again for each constant and each width of integer that it is given.
    helper.compile = lambda arguments: compile_for(tuple(map(_widened, arguments)))
    return helper


def paste[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, but by its source.

    That lets a helper return a view, and saves optimising a large one twice.
    """
    return njit(inline="always", **_OPTIONS)(function)


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else types.unliteral(kind)
