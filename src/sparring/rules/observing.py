"""The observation of a game that has no `observe`: the fields that the seat may see.

Stored networks depend on how they are shown, and on the random games that give their ranges.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sparring.native import Array
from sparring.rules.game import Game, State
from sparring.rules.secrets import Secrets

type Rule = Callable[..., Any]

_MOST_VALUES, _MOST_NUMBERS = 64, 4096  # of a field that is shown value by value


class _Coding(NamedTuple):
    """Each element is scaled to about 0 to 1. It may also set one of `values` further planes."""

    low: float
    scale: float
    values: int


def default_observation(game: Game, states: Array) -> dict[str, Any]:
    """Its `observation` and `observe`, where those `states` show what the fields can hold."""
    secrets, records = game.secrets or Secrets(), game.records(states)
    sections: dict[str, Any] = {"_seat": (game.seats,)}
    observe = _show_seat()
    for name in game.own_dtype.names or ():
        if name in secrets.unseen or (game.key is not None and name not in game.key):
            continue
        is_private, coding = name in secrets.private, _coding_of(records[name])
        shape = game.dtype[name].shape[is_private:]
        sections[name] = (1 + coding.values, *shape)
        observe = _and_show(observe, name, _reader(name, is_private, bool(shape)), coding)
    return {"observation": sections, "observe": observe}


def _coding_of(seen: Array) -> _Coding:
    low, high = float(seen.min(initial=0)), float(seen.max(initial=1))
    values = int(high - low) + 1
    is_few = 2 < values <= _MOST_VALUES and values * math.prod(seen.shape[1:]) <= _MOST_NUMBERS
    return _Coding(low, 1 / (high - low), values if is_few and seen.dtype.kind in "iu" else 0)


def _show_seat() -> Rule:
    def show_seat(state: State, seat: int, out: State) -> None:
        out._seat[seat] = 1

    return show_seat


def _reader(name: str, is_private: bool, is_array: bool) -> Rule:
    """Gives the field's elements in a row."""
    if is_private:
        return lambda state, seat: state[name][seat : seat + 1].reshape(-1)
    if is_array:
        return lambda state, seat: state[name].reshape(-1)
    return lambda state, seat: (state[name],)


def _and_show(before: Rule, name: str, read: Rule, coding: _Coding) -> Rule:
    low, scale, values = coding

    def show_field(state: State, seat: int, out: State) -> None:
        before(state, seat, out)
        elements, planes = read(state, seat), out[name].reshape(-1)
        for place in range(len(elements)):
            above = np.float64(elements[place]) - low
            planes[place] = above * scale
            if 0 <= above < values:
                planes[(1 + int(above)) * len(elements) + place] = 1

    return show_field
