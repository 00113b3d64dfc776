"""Rules that stay Python. The engine's compiled code calls them back, through a stub for each."""

import ctypes
import operator
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from sparring.native.interpreter import ELEMENTS, FAILED, call_python, calls
from sparring.rules.authored import CHANGING, RULES, leaves_of
from sparring.rules.game import Game, State
from sparring.rules.plain import PlainState
from sparring.rules.state_views import StateView, WideView
from sparring.rules.watchdog import Watch

type Rule = Callable[..., Any]

_MOST_ARRAYS = 4096
_turn = threading.RLock()


def view_of(game: Game) -> StateView:
    return game.layout or WideView(game.own_dtype)


def stubs_for(game: Game, names: Collection[str]) -> dict[str, Rule]:
    return {name: _stub(RULES.index(name), view_of(game).size) for name in names}


def _stub(number: int, size: int) -> Rule:
    def stub(state: State, *arguments: Any) -> int:
        answer = call_python(number, state, size, arguments)
        if answer == FAILED:
            raise RuntimeError
        return answer

    return stub


class PythonRules:
    """The other end of the stubs."""

    def __init__(self, game: Game, names: Collection[str]) -> None:
        view, leaves = view_of(game), leaves_of(game)
        rules = {n: vars(leaves[n])["__wrapped__"] if game.layout else leaves[n] for n in names}
        self.watch = Watch(game.name, rules, _CALLERS)
        if "observe" in rules:
            rules["observe"] = _shaping(rules["observe"], game.declared_game)
        self._callers = [_caller(name, rules.get(name), view, self.watch.alarms) for name in RULES]

    @contextmanager
    def listening(self, alone: bool) -> Iterator[None]:
        """For calls from this thread. Threads that took turns at every call would crawl."""
        before, calls.functions = calls.functions, self._callers
        try:
            with _turn if alone else nullcontext(), self.watch.on(), np.errstate(over="ignore"):
                yield
        finally:
            calls.functions = before


class _Arguments(dict[Any, Any]):
    """What compiled code gives, as a rule takes it. A lookup is quicker than a call."""

    def __missing__(self, given: Any) -> Any:
        if type(given) is int:
            return self.setdefault(given, given) if given < _MOST_ARRAYS // 2 else given
        address, length, code = given
        kind = np.dtype(ELEMENTS[code])
        memory = (ctypes.c_char * (length * kind.itemsize)).from_address(address)
        if kind == np.int64:  # a move, which the rule may keep
            return np.frombuffer(memory, kind).copy()
        if len(self) > _MOST_ARRAYS:
            self.clear()
        # It is only found again when compiled code has an array just there.
        return self.setdefault(given, np.frombuffer(memory, kind))


_argument = _Arguments().__getitem__


def _shaping(observe: Rule, game: Game) -> Rule:
    shape, sections = game.observation_shape, game.observation_dtype
    if sections:
        return lambda state, seat, out: observe(state, seat, PlainState(sections, out))
    if len(shape) > 1:
        return lambda state, seat, out: observe(state, seat, out.reshape(shape))
    return observe


def _caller(name: str, rule: Any, view: StateView, alarms: list[Exception]) -> Callable[..., int]:
    """It gives the seat, whether the game is over, or 0."""
    read, load, write = view.read, view.load, view.write
    answer: Any = {"mover": _as_seat, "result": operator.truth}.get(name, lambda _: 0)

    def ask(memory: memoryview, *arguments: Any) -> int:
        return answer(rule(read(memory), *map(_argument, arguments)))

    def change(memory: memoryview, *arguments: Any) -> int:
        if alarms:
            raise alarms.pop()
        state = load(memory.tobytes())
        rule(state, *map(_argument, arguments))
        write(memory, state)
        return 0

    return change if name in CHANGING else ask


def _as_seat(seat: Any) -> int:
    """Beyond 64 bits, compiled code could not take it."""
    return operator.index(seat + 0) if -100 < seat < 100 else 100


_CALLERS = [each for each in _caller.__code__.co_consts if hasattr(each, "co_name")]
