"""Watching rules while they run as plain Python."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from sparring.errors import is_users
from sparring.native import Array
from sparring.rules.game import Game
from sparring.rules.plain import PlainState, run_rule

_LOOKS_A_SECOND = 10
_PAUSES = ("numba", "bdb")  # compiling a helper, and a debugger's prompt


class Overdue(BaseException):
    """Raised inside a rule that does not return. The rule's own `except Exception` lets it by."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt any one `run_rule` of this thread that lasts so long, at no cost to the others."""
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        watched, looks = None, 0
        while not done.wait(1 / _LOOKS_A_SECOND):
            call = _rule_call(sys._current_frames()[thread])
            looks = looks + 1 if call and call is watched else 0
            watched = call
            if looks == seconds * _LOOKS_A_SECOND:
                interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                interrupt(ctypes.c_ulong(thread), ctypes.py_object(Overdue))

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _rule_call(innermost: FrameType) -> FrameType | None:
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_globals.get("__name__", "").partition(".")[0] in _PAUSES:
            return None
        if frame.f_code is run_rule.__code__:
            return frame
    return None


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
            values, limits = np.ravel(wide[name]), np.iinfo(kinds[name])
            for value in values[(values < limits.min) | (values > limits.max)][:1]:
                found.append(
                    f"{place}: {value} does not fit the field {name!r}, whose {kinds[name]} holds "
                    f"{limits.min} to {limits.max}. Give it a wider type"
                )

    with after_each_line(look):
        run_rule(game, rule, wide, argument)
    return found[0] if found else None
