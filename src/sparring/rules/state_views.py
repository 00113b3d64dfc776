"""How rules that run as Python are shown the state, which the engine holds as bytes."""

import inspect
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.plain import bytes_of

type Rule = Callable[..., Any]


class _Latest(threading.local):
    data, state = b"", None


class StateView:
    """Turns the first `size` bytes of a state into an object, and back."""

    is_trusting = False  # whether to save the time of making sure that a rule only reads

    def __init__(self, size: int) -> None:
        self.size, self._latest = size, _Latest()

    @property
    def grows_when_read(self) -> bool:
        """As a defaultdict does."""
        return False

    def load(self, data: bytes) -> Any:
        """A new object."""
        raise NotImplementedError

    def dump(self, state: Any) -> bytes:
        raise NotImplementedError

    def read(self, memory: memoryview) -> Any:
        """For a rule that only reads. One state is mostly asked several things in a row."""
        latest, data = self._latest, memory.tobytes()
        if data != latest.data:
            latest.state, latest.data = self.load(data), data
        return latest.state

    def write(self, memory: memoryview, state: Any) -> None:
        memory[:] = data = self.dump(state)
        self._latest.state, self._latest.data = state, data


def shown_through(view: StateView, rule: Rule, changes: bool = False, place: int = 0) -> Rule:
    """A rule that takes a `PlainState` as its argument in that place, for one that takes the view.

    Any change is written back, so that `check` notices one that the rule may not make.
    """

    def through_view(*arguments: Any) -> Any:
        memory = bytes_of(arguments[place])[: view.size]
        if view.is_trusting and not changes:
            return rule(*arguments[:place], view.read(memory.data), *arguments[place + 1 :])
        state = view.load(memory.tobytes())
        before = None if changes else view.dump(state)
        answer = rule(*arguments[:place], state, *arguments[place + 1 :])
        after = _dumped(view, state, rule)
        if changes or (after != before and not view.grows_when_read):
            memory[:] = np.frombuffer(after, np.uint8)
        return answer

    vars(through_view).update(__wrapped__=rule, view=view, compiled_form=None)
    return through_view


def _dumped(view: StateView, state: Any, rule: Rule) -> bytes:
    """No line of the rule is running any more, so a fault names the rule."""
    try:
        return view.dump(state)
    except (TypeError, OverflowError, RecursionError) as error:
        code = getattr(inspect.unwrap(rule), "__code__", None)
        place = (
            f"{code.co_filename}, line {code.co_firstlineno}: after `{code.co_name}`, "
            if code
            else ""
        )
        raise RulesError(f"{place}{error}.") from None


class WideState:
    """A record whose integers are 64 bits wide, as compiled arithmetic takes them to be."""

    def __setattr__(self, name: str, value: Any) -> None:
        fields = vars(self)
        if name not in fields:
            raise AttributeError(f"the state has no field {name!r}")
        if type(held := fields[name]) is np.ndarray:
            held[...] = value
        else:
            fields[name] = type(held)(value)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    __setitem__ = __setattr__


class WideView(StateView):
    """In NumPy, a sum of int8 would wrap at 127 without a word."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(dtype.itemsize)
        self._dtype, self.__digested__ = dtype, str(dtype)
        kinds = {name: dtype[name].base for name in dtype.names or ()}
        self._widening = [(name, _widening(dtype[name])) for name in kinds]
        self._narrow = [name for name, kind in kinds.items() if _is_narrow(kind)]

    def load(self, data: bytes) -> WideState:
        values, state = np.frombuffer(data, self._dtype).item(), WideState()
        fields = state.__dict__
        for (name, widen), value in zip(self._widening, values, strict=True):
            fields[name] = widen(value)
        return state

    def dump(self, state: WideState) -> bytes:
        record, fields = np.empty((), self._dtype), vars(state)
        for name, value in fields.items():
            record[name][...] = np.asarray(value)
        for name in self._narrow:
            if record[name].astype(np.int64).tobytes() != fields[name].tobytes():
                raise OverflowError(overflow_text(name, self._dtype[name].base, fields[name]))
        return record.tobytes()


def overflow_text(name: str, kind: np.dtype[Any], values: Array) -> str | None:
    """None if they all fit."""
    values, limits = np.ravel(values), np.iinfo(kind)
    for value in values[(values < limits.min) | (values > limits.max)][:1]:
        return (
            f"{value} does not fit the field {name!r}, whose {kind} holds "
            f"{limits.min} to {limits.max}. Give it a wider type"
        )
    return None


def _widening(kind: np.dtype[Any]) -> Callable[[Any], Any]:
    """From what `item` gives of such a field."""
    wide = np.dtype(np.int64) if _is_narrow(kind.base) else kind.base
    if kind.shape or kind.names:
        return partial(np.array, dtype=wide)
    return {"S": bytes, "U": str}.get(kind.kind, wide.type)


def _is_narrow(kind: np.dtype[Any]) -> bool:
    return kind.kind in "iu" and kind.itemsize < 8
