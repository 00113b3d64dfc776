"""Turning a game's plain functions into cached machine code."""

import re
import warnings
from types import CellType, FunctionType, ModuleType
from typing import Any

from numba import cfunc, njit
from numba.core.errors import NumbaWarning

from sparring.errors import RulesError
from sparring.native.digest import digest, is_library, names_in, unwrap
from sparring.native.jit import NO_WRAPPERS
from sparring.native.memory import CALLABLE
from sparring.rules import adapters
from sparring.rules.game import Game


def compile_game(game: Game) -> list[Any]:
    """The cfuncs `inspect_at`, `step_at` and `observe_at` for this game."""
    namespace = _instantiate(game)
    try:
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):
            return [_entry(namespace[name]) for name in ("inspect_at", "step_at", "observe_at")]
    except Exception as error:  # not every failure of Numba's is a NumbaError
        raise RulesError(f"The rules of {game.name} cannot be compiled. {_gist(error)}") from error


def _instantiate(game: Game) -> dict[str, Any]:
    """A copy of the `adapters` module that refers to this game."""
    namespace = dict(vars(adapters))
    for name, value in namespace.items():
        if isinstance(value, FunctionType) and value.__module__ == adapters.__name__:
            namespace[name] = FunctionType(value.__code__, namespace)
    rules = ("mover", "legal", "play", "result", "observe", "odds", "resolve", "deal")
    namespace.update(
        {name: getattr(game, name) or namespace["absent"] for name in rules},
        unpack=namespace["action_parts" if len(game.parts) > 1 else "whole_action"],
        STATE=game.dtype,
        BYTES=8 * game.words,
        SEATS=int(game.seats),
        OUTCOMES=int(game.outcomes),
        MASK_SIZE=game.mask_size,
        PARTS=game.parts,
        SHAPE=game.observation_shape,
        DEALS=game.deal is not None,
    )
    return namespace


def _entry(function: FunctionType) -> Any:
    tag = digest(function, _compilable)
    return cfunc(CALLABLE, cache=True)(_compilable(function, frozenset(), tag, {}).py_func)


def _compilable(value: Any, names: frozenset[str], tag: str, done: dict[Any, Any]) -> Any:
    """The value with every plain function that it reaches replaced by a bounds-checked jitted copy.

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
        ours = source["__name__"] == adapters.__name__
        done[visit] = njit(boundscheck=not ours, **NO_WRAPPERS)(clone)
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
    theirs = [f"{file}, line {line}: " for file, line in places if not file.endswith("adapters.py")]
    return f"{theirs[0] if theirs else ''}{cause}"
