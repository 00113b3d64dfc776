"""Stopping a rule that runs as Python and never returns, or that fills the memory."""

import ctypes
import dis
import gc
import sys
import threading
import time
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import psutil

from sparring.errors import RulesError
from sparring.machine import memory_limit
from sparring.rules.plain import run_rule
from sparring.rules.reach import Binding, Reach

PATIENCE = 5  # seconds for one call of a rule
_LOOKS_A_SECOND = 10
_PAUSES = ("numba", "bdb")  # compiling a helper, and a debugger's prompt
_MOST_GROWTH = 1 << 30  # in bytes, of what one name holds
_DEPTH, _SAMPLE = 4, 8  # in estimating that


class Overdue(BaseException):
    """Raised inside a rule that does not return. The rule's own `except Exception` lets it by."""


class _Stopwatch:
    """Counts looks at a thread in one call, so that a sleeping machine is no fault."""

    def __init__(self, thread: int, callers: Collection[CodeType]) -> None:
        self._thread, self._callers = thread, callers
        self._call: FrameType | None = None
        self._looks = 0

    def look(self, seconds: float) -> None:
        call = self._current_call()
        self._looks = self._looks + 1 if call and call is self._call else 0
        self._call = call
        if self._looks >= seconds * _LOOKS_A_SECOND:
            self._looks = 0
            interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
            interrupt(ctypes.c_ulong(self._thread), ctypes.py_object(Overdue))

    def _current_call(self) -> FrameType | None:
        innermost = sys._current_frames().get(self._thread)
        for frame, _ in traceback.walk_stack(innermost) if innermost else ():
            if frame.f_globals.get("__name__", "").partition(".")[0] in _PAUSES:
                return None
            if frame.f_code in self._callers:
                return frame
        return None


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt any one `run_rule` of this thread that lasts so long, at no cost to the others."""
    stopwatch, done = _Stopwatch(threading.get_ident(), [run_rule.__code__]), threading.Event()

    def watch() -> None:
        while not done.wait(1 / _LOOKS_A_SECOND):
            stopwatch.look(seconds)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


class Watch:
    """Over the rules of one game, as compiled code calls them. The next call raises any alarm."""

    most_memory = 0.75  # the share of the machine's that this process may come to

    def __init__(
        self, game: str, rules: Mapping[str, Callable[..., Any]], callers: Collection[CodeType]
    ) -> None:
        self.alarms: list[Exception] = []
        self._game, self._callers = game, callers
        self._stores = [
            (name, binding, _bytes_in(binding.value))
            for name, rule in rules.items()
            for binding in Reach([getattr(rule, "__wrapped__", rule)]).bindings
            if not isinstance(binding.value, ModuleType)
        ]
        self._next_weighing = 0.0

    @contextmanager
    def on(self) -> Iterator[None]:
        _start_watching()
        visit = object()
        _watching[visit] = self, _Stopwatch(threading.get_ident(), self._callers)
        try:
            yield
        finally:
            del _watching[visit]

    def look(self, stopwatch: _Stopwatch) -> None:
        is_full = psutil.Process().memory_info().rss > self.most_memory * memory_limit()
        stopwatch.look(1 / _LOOKS_A_SECOND if is_full else PATIENCE)
        if is_full or time.monotonic() > self._next_weighing:
            start = time.monotonic()
            if leak := self._leak() or (is_full and "They have filled the memory."):
                self.alarms[:] = [RulesError(f"The rules of {self._game} failed. {leak}")]
            self._next_weighing = start + 50 * (time.monotonic() - start)

    def _leak(self) -> str | None:
        most = min(_MOST_GROWTH, self.most_memory * memory_limit() / 2)
        for rule, binding, before in self._stores:
            if (growth := _bytes_in(binding.value) - before) > most:
                return (
                    f"{_place_of(binding)}: `{rule}` leaks memory: {binding.name} has grown by "
                    f"about {growth / 1e9:.1f} GB. Rules are called millions of times, so keep "
                    "what a game needs in its state, and give any cache a limit."
                )
        return None


_watching: dict[object, tuple[Watch, _Stopwatch]] = {}


@cache
def _start_watching() -> None:
    def watch() -> None:
        while True:
            time.sleep(1 / _LOOKS_A_SECOND)
            for each, stopwatch in _watching.copy().values():
                each.look(stopwatch)

    threading.Thread(target=watch, daemon=True).start()


def _place_of(binding: Binding) -> str:
    """The first line of the function that uses the name."""
    code = binding.function.__code__
    uses = (step for step in dis.get_instructions(code) if step.argval == binding.name)
    return f"{code.co_filename}, line {next((s.line_number for s in uses), code.co_firstlineno)}"


def _bytes_in(value: Any, depth: int = _DEPTH) -> float:
    """An estimate, from a few of its parts."""
    if isinstance(value, ModuleType) or (isinstance(value, type | FunctionType) and depth < _DEPTH):
        return 0
    if isinstance(value, type | FunctionType):  # only what has been put on it
        parts = [part for name, part in list(vars(value).items()) if name[:2] != "__"]
    else:
        parts = gc.get_referents(value) if depth else []
    sample = parts[:: 1 + len(parts) // _SAMPLE | 1]
    distinct = {id(part): part for part in sample}.values()
    share = len(parts) / len(sample) if len(distinct) > 1 else 1
    return sys.getsizeof(value, 0) + share * sum(_bytes_in(part, depth - 1) for part in distinct)
