"""Trying to compile one rule by itself."""

import re
import warnings
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from numba import from_dtype, types
from numba.core.errors import NumbaWarning

from sparring.errors import is_users
from sparring.rules.authored import leaves_of
from sparring.rules.compiling.jitting import find_unsafe, jitted
from sparring.rules.compiling.rewriting import Line
from sparring.rules.game import Game


class Refusal(NamedTuple):
    """Numba's, with the user's line if it gives one."""

    line: Line | None
    report: str


def is_ruled_out(game: Game, rule: Any) -> bool:
    """Whether there is no use in trying."""
    is_wrapped = getattr(rule, "compiled_form", rule) is None
    return is_wrapped or bool(flag_arrays(game) or find_unsafe(rule))


def flag_arrays(game: Game) -> list[str]:
    """The fields that are arrays of bool, which Numba cannot hold in a record."""
    kinds = {name: game.dtype[name] for name in game.dtype.names or ()}
    return [name for name, kind in kinds.items() if kind.base.kind == "b" and kind.shape]


@lru_cache(maxsize=256)
def refusal_of(game: Game, name: str, without: Collection[Line] = ()) -> Refusal | None:
    """None if that rule compiles, once it is `without` the statements on those lines."""
    try:
        with warnings.catch_warnings(action="ignore", category=NumbaWarning):
            rule = jitted(leaves_of(game)[name], uuid4().hex, {}, without)
            rule.compile(_argument_types(game, name))
    except Exception as error:  # not every failure of Numba's is a NumbaError
        return read_refusal(error)
    return None


def read_refusal(error: Exception) -> Refusal:
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    places = re.findall(r'File "(.+)", line (\d+):', report)
    places += re.findall(r" at (.+) \((\d+)\)", report)
    places = [(str(Path(file).resolve()), line) for file, line in places if file[0] != "<"]
    theirs = ((file, int(line)) for file, line in places if is_users(file))
    return Refusal(next(theirs, None), report)


def _argument_types(game: Game, name: str) -> tuple[Any, ...]:
    declared, number = game.declared_game, types.int64
    mask, numbers, floats = types.boolean[::1], types.int64[::1], types.float64[::1]
    at_once = bool(declared.secrets and declared.secrets.simultaneous)
    seen = types.Array(types.float32, len(declared.observation_shape), "C")
    further = {
        "legal": (number, mask) if at_once else (mask, numbers)[: 1 + declared.has_dependent_parts],
        "play": (numbers if at_once or len(declared.parts) > 1 else number,),
        "result": (floats,),
        "observe": (number, from_dtype(declared.observation_dtype) if declared.sections else seen),
        "odds": (floats,),
        "resolve": (number,),
        "deal": (types.uint64[::1],),
        "measure": (types.float32[::1],),
    }
    return from_dtype(game.dtype), *further.get(name, ())
