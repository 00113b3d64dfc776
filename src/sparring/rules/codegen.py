"""Turning a game's plain functions into cached machine code."""

import dis
import re
import warnings
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from numba import cfunc, njit
from numba.core.errors import NumbaWarning

from sparring.errors import RulesError
from sparring.native.digest import digest, is_library, names_in, unwrap
from sparring.native.jit import NO_WRAPPERS
from sparring.native.memory import CALLABLE
from sparring.rules import adapters
from sparring.rules.game import Game
from sparring.rules.guards import GUARDS, GuardedCompiler

_THEIRS = {"boundscheck": True, "pipeline_class": GuardedCompiler}  # how a game's code is compiled
_TEMPLATES = ("adapters.py", "sequencing.py", "simultaneous.py", "secrets.py", "recall.py")


def compile_game(game: Game) -> list[Any]:
    """The cfuncs `inspect_at`, `step_at`, `observe_at` and, if it has measures, `measure_at`."""
    entries = ["inspect_at", "step_at", "observe_at"] + ["measure_at"] * bool(game.measure)
    return _compile(game, _instantiate(game), entries)


def compile_agent(game: Game, name: str) -> Any:
    """The cfunc `choose_at` for one of the game's own agents."""
    namespace = _instantiate(game)
    namespace["agent"] = game.agents[name]
    return _compile(game, namespace, ["choose_at"])[0]


def _compile(game: Game, namespace: dict[str, Any], entries: list[str]) -> list[Any]:
    for name in entries:
        _refuse_unsafe(namespace[name], frozenset(), [], set())
    try:
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):
            return [_entry(namespace[name]) for name in entries]
    except Exception as error:  # not every failure of Numba's is a NumbaError
        raise RulesError(f"The rules of {game.name} cannot be compiled. {_gist(error)}") from error


def _instantiate(game: Game) -> dict[str, Any]:
    """A copy of the `adapters` module that refers to this game."""
    namespace = dict(vars(adapters))
    for name, value in namespace.items():
        if isinstance(value, FunctionType) and value.__module__ == adapters.__name__:
            namespace[name] = FunctionType(value.__code__, namespace)
    rules = ("mover", "legal", "play", "result", "observe", "odds", "resolve", "deal", "measure")
    namespace.update(
        {name: getattr(game, name) or namespace["absent"] for name in rules},
        unpack=namespace["action_parts" if len(game.parts) > 1 else "whole_action"],
        view=namespace["as_sections" if game.sections else "as_array"],
        STATE=game.dtype,
        SECTIONS=game.observation_dtype,
        BYTES=8 * game.words,
        SEATS=int(game.seats),
        OUTCOMES=int(game.outcomes),
        MASK_SIZE=game.mask_size,
        PARTS=game.parts,
        SHAPE=game.observation_shape,
        DEALS=game.deal is not None,
    )
    return namespace


def _refuse_unsafe(value: Any, names: frozenset[str], callers: list[Any], safe: set[Any]) -> None:
    """Refuse what would crash the process if it went wrong, where an index would raise."""
    value = unwrap(value) if hasattr(value, "py_func") else value
    if not isinstance(value, FunctionType | ModuleType) or is_library(value):
        return
    if isinstance(value, ModuleType):
        if (value, names) not in safe:
            safe.add((value, names))
            for name in names & vars(value).keys():
                _refuse_unsafe(vars(value)[name], names, callers, safe)
        return
    code = value.__code__
    place = f"{code.co_filename}, line {code.co_firstlineno}: `{value.__name__}`"
    if value in callers:
        raise RulesError(f"{place} calls itself, which compiled rules may not. Use a loop.")
    if value in safe:
        return
    if "flat" in names_in(code):
        raise RulesError(f"{place} uses `.flat`, whose indices cannot be checked. Use `.ravel()`.")
    used = [value.__globals__.get(name) for name in _globals_in(code)]
    for callee in used + [cell.cell_contents for cell in value.__closure__ or ()]:
        _refuse_unsafe(callee, names_in(code), [*callers, value], safe)
    safe.add(value)


def _globals_in(code: CodeType) -> set[str]:
    loads = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return loads.union(*(_globals_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def _entry(function: FunctionType) -> Any:
    tag = digest(function, _compilable, GUARDS)
    return cfunc(CALLABLE, cache=True)(_compilable(function, frozenset(), tag, {}).py_func)


def _compilable(value: Any, names: frozenset[str], tag: str, done: dict[Any, Any]) -> Any:
    """The value with every plain function that it reaches replaced by a guarded, jitted copy.

    The user's own functions and modules stay as they are. Of a module, only `names` are needed.
    """
    value = unwrap(value) if hasattr(value, "py_func") else value
    if not isinstance(value, FunctionType | ModuleType) or is_library(value):
        return value
    visit = value if isinstance(value, FunctionType) else (value, names)
    if visit in done:
        return done[visit]
    if isinstance(value, ModuleType):
        done[visit] = ModuleType(value.__name__)
        source, target = vars(value), vars(done[visit])
    else:
        # Numba imports a function's module when it loads the cache; a rules file has none.
        source, target = value.__globals__, {"__name__": adapters.__name__}
        names, originals = names_in(value.__code__), value.__closure__ or ()
        cells = tuple(CellType() for _ in originals)
        clone = FunctionType(value.__code__, target, value.__name__, value.__defaults__, cells)
        # The tag names the cache entry. Helpers need it too: the linker would take two games'
        # functions of one name, cached by different processes, for the same function.
        clone.__qualname__ = f"{value.__name__}_{tag}"
        checks = {} if source["__name__"] == adapters.__name__ else _THEIRS
        done[visit] = njit(forceinline=True, **checks, **NO_WRAPPERS)(clone)
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = _compilable(original.cell_contents, names, tag, done)
    for name in names & source.keys():
        target[name] = _compilable(source[name], names, tag, done)
    return done[visit]


def _gist(error: Exception) -> str:
    """The cause and the user's line, out of a page of Numba's report."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = (line.strip() for line in text.splitlines())
    cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
    places = re.findall(r'File "(.+)", line (\d+):', text)
    theirs = [f"{file}, line {line}: " for file, line in places if not file.endswith(_TEMPLATES)]
    return f"{theirs[0] if theirs else ''}{cause}"
