"""Watching rules while they run as plain Python."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from sparring.errors import is_users
from sparring.native import Array
from sparring.rules.game import Game
from sparring.rules.plain import PlainState, run_rule
from sparring.rules.state_views import overflow_text


@contextmanager
def after_each_line(look: Callable[[str], None]) -> Iterator[None]:
    """Call `look` with the file and line, whenever a line of the user's own code has run."""

    def enter(frame: FrameType, *_: Any) -> Any:
        file, last = frame.f_code.co_filename, frame.f_lineno

        def follow(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal last
            look(f"{file}, line {last}")
            last = frame.f_lineno
            return follow

        return follow if is_users(file) else None

    before = sys.gettrace()
    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(before)


def find_overflow(game: Game, rule: Callable[..., Any], state: Array, argument: Any) -> str | None:
    """Run a rule on a state of wide integers. Says which line first leaves a field's own range."""
    original, names = PlainState(game.dtype, state), game.dtype.names or ()
    kinds = {name: game.dtype[name].base for name in names}
    narrow = [name for name, kind in kinds.items() if kind.kind in "iu" and kind.itemsize < 8]
    dtype = np.dtype(
        [(n, np.int64 if n in narrow else kinds[n], game.dtype[n].shape) for n in names]
    )
    wide, found = PlainState(dtype, np.zeros(dtype.itemsize, np.uint8)), list[str]()
    for name in names:
        wide[name] = original[name]

    def look(place: str) -> None:
        for name in narrow:
            if text := overflow_text(name, kinds[name], wide[name]):
                found.append(f"{place}: {text}")

    with after_each_line(look):
        run_rule(game, rule, wide, argument)
    return found[0] if found else None
