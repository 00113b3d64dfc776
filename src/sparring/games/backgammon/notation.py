"""Rolls and moves in the usual notation, with a plus for the space that ends a written move."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sparring.games.backgammon.board import BAR, OFF
from sparring.games.backgammon.rules import PASS, ROLLS, hits, route
from sparring.rules import State

_NAMES = {BAR: "bar", OFF: "off"}
_POINTS = {str(point): point for point in range(BAR + 1)} | {"bar": BAR, "off": OFF}
_PATH = re.compile(r"(\w+(?:/\w+\*?)+)(?:\(([1-4])\))?")


class _Steps(NamedTuple):
    starts: Counter[int]
    ends: Counter[int]
    hits: set[int]


def outcome_text(state: State, outcome: int) -> str:
    return "{}{}".format(*ROLLS[outcome])


def move_text(state: State, action: int) -> str:
    if action == PASS:
        return "pass"
    source, _, landing = route(action)
    step = f"{_NAMES.get(source, source)}/{_NAMES.get(landing, landing)}"
    return f"{'+' if state.moving else ''}{step}{'*' if hits(state, landing) else ''}"


def match_move(typed: str, move: str) -> bool:
    if move == "pass":
        return not typed
    if move.isdecimal():
        return sorted(typed.rstrip(":").replace("-", "")) == sorted(move)
    given, played = _read_steps(typed.lower()), _read_steps(move)
    return given is not None and played is not None and _agree(given, played)


def _agree(given: _Steps, played: _Steps) -> bool:
    """A point on the way may be left out, unless there is a hit on it. So may any star."""
    same_change = given.ends + played.starts == played.ends + given.starts
    same_hits = given.hits <= played.hits <= set(given.ends)
    return same_change and same_hits and given.ends <= played.ends


@lru_cache(maxsize=4096)
def _read_steps(move: str) -> _Steps | None:
    """None, if it is no move."""
    steps = _Steps(Counter(), Counter(), set())
    for word in re.findall(r"[^\s,+]+", move):
        path = _PATH.fullmatch(word)
        names = path[1].split("/") if path else []
        points = [_POINTS.get(name.rstrip("*"), -1) for name in names]
        if not path or -1 in points or any(end >= start for start, end in pairwise(points)):
            return None
        times = int(path[2] or 1)
        steps.starts.update(points[:-1] * times)
        steps.ends.update(points[1:] * times)
        steps.hits.update(point for point, name in zip(points, names, strict=True) if "*" in name)
    return steps
