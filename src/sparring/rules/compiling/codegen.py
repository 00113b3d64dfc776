"""Turning a game's plain functions into cached machine code, as far as they can be."""

import inspect
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import cfunc
from numba.core.errors import NumbaWarning
from platformdirs import user_cache_path

from sparring.errors import RulesError
from sparring.files import replacing
from sparring.native.digest import digest
from sparring.native.memory import CALLABLE
from sparring.rules import adapters
from sparring.rules.authored import leaves_of, with_leaves
from sparring.rules.callbacks import stubs_for
from sparring.rules.compiling.guards import GUARDS
from sparring.rules.compiling.jitting import jitted
from sparring.rules.compiling.rewriting import REWRITES
from sparring.rules.compiling.sources import syntax_of
from sparring.rules.compiling.trials import flag_arrays, is_ruled_out, refusal_of
from sparring.rules.game import Game
from sparring.rules.reach import Reach


class MachineCode(NamedTuple):
    functions: list[Any]  # cfuncs: `inspect_at`, `step_at`, `observe_at` and any `measure_at`
    python: frozenset[str]  # the rules that they call back, since those do not compile


def compile_game(game: Game) -> MachineCode:
    """Which rules Numba refuses is noted beside its cache, since finding out takes seconds."""
    leaves = leaves_of(game)
    python = {name for name, rule in leaves.items() if is_ruled_out(game, rule)}
    if python == leaves.keys():
        return _compile_with(game, python)
    note = _note_of(game, leaves)
    with suppress(OSError):
        python |= leaves.keys() & note.read_text("utf-8").split()
    with suppress(RulesError):
        return _compile_with(game, python)
    python |= {name for name in leaves.keys() - python if refusal_of(game, name)}
    try:
        code = _compile_with(game, python)
    except RulesError:  # each compiles alone, but gives what the engine cannot take
        return _compile_with(game, leaves)
    if _has_all_sources(leaves.values()):  # or with them, more might compile
        _write_note(note, python)
    return code


def _has_all_sources(rules: Iterable[Any]) -> bool:
    functions = Reach(map(inspect.unwrap, rules)).functions
    return all(syntax_of(each) for each in functions if each.__code__.co_filename[0] != "<")


def _write_note(note: Path, python: Collection[str]) -> None:
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        with replacing(note) as file:
            file.write(" ".join(python).encode())


def compile_agent(game: Game, name: str) -> Any:
    """The cfunc `choose_at` for one of the game's own agents, or None if that does not compile."""
    namespace = _instantiate(game, ()) | {"agent": game.agents[name]}
    if game.layout or is_ruled_out(game, game.agents[name]):
        return None
    with suppress(RulesError):
        return _compile(game, _rehomed(namespace), ["choose_at"])[0]
    return None


def _note_of(game: Game, leaves: dict[str, Any]) -> Path:
    known = leaves, game.dtype, game.declared_game.observation, numba.__version__
    return user_cache_path("sparring") / "uncompiled" / digest(known, _compiler_digest())


@cache
def _compiler_digest() -> str:
    return digest(jitted, GUARDS, REWRITES)


def _compile_with(game: Game, python: Collection[str]) -> MachineCode:
    entries = ["inspect_at", "step_at", "observe_at"] + ["measure_at"] * bool(game.measure)
    namespace = _rehomed(_instantiate(game, python))
    return MachineCode(_compile(game, namespace, entries), frozenset(python))


def _compile(game: Game, namespace: dict[str, Any], entries: list[str]) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):
            return [_entry(namespace[name]) for name in entries]
    except Exception as error:  # not every failure of Numba's is a NumbaError
        raise RulesError(
            f"The engine cannot be compiled for {game.name}. {error}"[:2000]
        ) from error


def _instantiate(game: Game, python: Collection[str]) -> dict[str, Any]:
    """The names of the `adapters` module, as they are for this game."""
    rules, flags = with_leaves(game, stubs_for(game, python)), flag_arrays(game)
    kinds = {name: game.dtype[name] for name in game.dtype.names or ()}
    return dict(
        vars(adapters),
        **{name: rule or adapters.absent for name, rule in rules.items()},
        unpack=adapters.action_parts if len(game.parts) > 1 else adapters.whole_action,
        view=adapters.as_sections if game.sections else adapters.as_array,
        STATE=np.dtype([(n, (np.int8, k.shape) if n in flags else k) for n, k in kinds.items()]),
        SECTIONS=game.observation_dtype,
        BYTES=8 * game.words,
        SEATS=int(game.seats),
        OUTCOMES=int(game.outcomes),
        MASK_SIZE=game.mask_size,
        PARTS=game.parts,
        SHAPE=game.observation_shape,
        DEALS=game.deal is not None,
    )


def _rehomed(namespace: dict[str, Any]) -> dict[str, Any]:
    """In place: the adapters become copies that refer to these names."""
    for name, value in namespace.items():
        if isinstance(value, FunctionType) and value.__module__ == adapters.__name__:
            namespace[name] = FunctionType(value.__code__, namespace)
    return namespace


def _entry(function: FunctionType) -> Any:
    tag = digest(function, _compiler_digest())
    return cfunc(CALLABLE, cache=True)(jitted(function, tag, {}).py_func)
