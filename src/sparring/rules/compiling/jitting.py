"""Guarded, jitted copies of a function and of all that it reaches."""

import dis
from collections.abc import Collection
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from numba import njit

from sparring.native.digest import is_library, names_in, unwrap
from sparring.native.jit import HELPER
from sparring.rules import adapters
from sparring.rules.compiling.constants import frozen
from sparring.rules.compiling.guards import GuardedCompiler
from sparring.rules.compiling.rewriting import Line, rewritten
from sparring.rules.reach import bindings_of

_THEIRS = {"boundscheck": True, "pipeline_class": GuardedCompiler}  # how a game's code is compiled


def compiled_form(value: Any) -> Any:
    """What compiled code takes in its place: one of our wrappers or stand-ins says."""
    value = unwrap(value) if hasattr(value, "py_func") else value
    return getattr(value, "compiled_form", None) or value


def jitted(
    value: Any,
    tag: str,
    done: dict[Any, Any],
    without: Collection[Line] = (),
    names: frozenset[str] = frozenset(),
) -> Any:
    """The user's own functions and modules stay as they are. Of a module, only `names` matter."""
    value = compiled_form(value)
    if not isinstance(value, FunctionType | ModuleType) or is_library(value):
        return frozen(value)
    visit = value if isinstance(value, FunctionType) else (value, names)
    if visit in done:
        return done[visit]
    if isinstance(value, ModuleType):
        done[visit] = ModuleType(value.__name__)
        source, target = vars(value), vars(done[visit])
    else:
        if not str(value.__module__).startswith("sparring."):
            value = rewritten(value, without)
        # Numba imports a function's module when it loads the cache; a rules file has none.
        source, target = value.__globals__, {"__name__": adapters.__name__}
        names, originals = names_in(value.__code__), value.__closure__ or ()
        cells = tuple(CellType() for _ in originals)
        clone = FunctionType(value.__code__, target, value.__name__, value.__defaults__, cells)
        # The tag names the cache entry. Helpers need it too: the linker would take two games'
        # functions of one name, cached by different processes, for the same function.
        clone.__qualname__ = f"{value.__name__}_{tag}"
        checks = {} if source.get("__name__") == adapters.__name__ else _THEIRS
        done[visit] = njit(**HELPER | checks)(clone)
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = jitted(original.cell_contents, tag, done, without, names)
    for name in names & source.keys():
        target[name] = jitted(source[name], tag, done, without, names)
    return done[visit]


def find_unsafe(rule: Any) -> list[tuple[FunctionType, str]]:
    """What would crash the process if it went wrong, where an index would raise."""
    found, safe = list[tuple[FunctionType, str]](), set[Any]()

    def visit(value: Any, names: frozenset[str], callers: list[Any]) -> None:
        value = compiled_form(value)
        if not isinstance(value, FunctionType | ModuleType) or is_library(value):
            return
        if isinstance(value, FunctionType) and value in callers:
            found.append((value, "recursion"))
        elif isinstance(value, ModuleType) and (value, names) not in safe:
            safe.add((value, names))
            for name in names & vars(value).keys():
                visit(vars(value)[name], names, callers)
        elif isinstance(value, FunctionType) and value not in safe:
            names, used = names_in(value.__code__), _globals_in(value.__code__)
            found.extend([(value, "flat")] * ("flat" in names))
            for binding in bindings_of(value):
                if binding.name in used or isinstance(binding.home, CellType):
                    visit(binding.value, names, [*callers, value])
            safe.add(value)

    visit(rule, frozenset(), [])
    return found


def _globals_in(code: CodeType) -> set[str]:
    loads = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return loads.union(*(_globals_in(c) for c in code.co_consts if isinstance(c, CodeType)))
