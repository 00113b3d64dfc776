"""Python values as MessagePack, in which equal states are equal bytes.

A value is flattened to a number or text, to a list of its parts that ends in its kind, or to a
token: bytes that stand for something that never changes. Decoding runs no code that the bytes
choose: it can only make the kinds, and name the constants, that the game's own rules reach.
"""

import dis
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import msgpack

from sparring.native.digest import is_library
from sparring.rules.objects.kinds import BUILT_IN_KINDS, Kind, kind_of_class
from sparring.rules.reach import Reach

_ATOMS = frozenset({type(None), bool, int, float, str})
_AGAIN, _CONSTANT, _BYTES = -1, -2, -3  # in place of a kind
_MOST_TOKENS = 100_000  # that are remembered


def vocabulary(roots: Iterable[Any]) -> list[Any]:
    """The classes that a state may hold instances of, and what it may only refer to."""
    reach = Reach(roots)
    found, assigned = reach.values, _assigned_attributes(reach.functions)
    # A library's objects hold others of its classes, which the rules never name.
    homes = (sys.modules.get(each.__module__) if isinstance(each, type) else each for each in found)
    modules = [each for each in homes if isinstance(each, ModuleType) and _is_third_party(each)]
    found += [
        each for module in modules for each in vars(module).values() if isinstance(each, type)
    ]
    kept = (each for each in (SimpleNamespace, *found) if _is_constant(each, assigned))
    return list({id(each): each for each in kept}.values())


def _is_third_party(module: ModuleType) -> bool:
    return "site-packages" in str(vars(module).get("__file__")) and not (
        is_library(module) or module.__name__.startswith("sparring")
    )


def _assigned_attributes(functions: Iterable[FunctionType]) -> set[str]:
    """Once their object has been made."""
    later = (each for each in functions if each.__name__ not in ("__init__", "__post_init__"))
    steps = (step for function in later for step in dis.get_instructions(function))
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}


def _is_constant(value: Any, assigned: set[str]) -> bool:
    """Whether it equals only itself, so that a copy would be something else, and never changes."""
    if isinstance(value, Enum | type | FunctionType) or type(value) is object:
        return True
    is_theirs = not is_library(type(value)) and not type(value).__module__.startswith("sparring.")
    if not is_theirs or any(name in assigned for name in getattr(value, "__dict__", ())):
        return False
    return inspect.getattr_static(value, "__hash__") is object.__hash__


def _big_integer(number: int) -> msgpack.ExtType:
    return msgpack.ExtType(0, number.to_bytes(number.bit_length() // 8 + 1, signed=True))


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_read_big_integer, strict_map_key=False)


def _read_big_integer(code: int, data: bytes) -> int:
    return int.from_bytes(data, signed=True)


class Codec:
    """For one thread. Between two calls of `begin`, what is shared stays shared."""

    def __init__(self, constants: Sequence[Any]) -> None:
        self.pack = msgpack.Packer(default=_big_integer).pack
        self.has_met_defaults = False
        self._constants, self._constant_ids = constants, set(map(id, constants))
        own = {each: kind_of_class(each) for each in constants if isinstance(each, type)}
        kinds = BUILT_IN_KINDS | {c: k for c, k in own.items() if k and c not in BUILT_IN_KINDS}
        self._kinds: list[Kind] = list(kinds.values())
        self._numbers = {kind: number for number, kind in enumerate(kinds)}
        self._forget_tokens()

    def begin(self, root: Any) -> None:
        self._made, self._places = [root], {id(root): 0}
        if len(self._values) > _MOST_TOKENS + len(self._constants):
            self._forget_tokens()

    def flatten(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if token := self._tokens.get(id(value)):
            return token
        if (place := self._places.get(id(value))) is not None:
            return [place, _AGAIN]
        if (number := self._numbers.get(kind)) is None:
            return self._flatten_unlisted(value)
        split, _, _, is_frozen, is_unordered = self._kinds[number]
        if not is_frozen:
            self._places[id(value)] = len(self._made)
            self._made.append(value)
            self.has_met_defaults |= kind is defaultdict
        items = sorted(value, key=self._outline) if is_unordered else split(value)
        parts = [part if type(part) in _ATOMS else self.flatten(part) for part in items]
        parts.append(number)
        return self.pack(parts) if is_frozen and list not in map(type, parts) else parts

    def build(self, flat: Any) -> Any:
        if type(flat) is bytes:
            return self._values[flat] if flat in self._values else self._build_token(flat)
        if type(flat) is not list:
            return flat
        if (number := flat.pop()) < 0:
            return self._build_unlisted(number, flat[0])
        _, join, new, is_frozen, _ = self._kinds[number]
        if new:
            self._made.append(value := new())
        parts = [part if type(part) in _ATOMS else self.build(part) for part in flat]
        if new:
            join(value, parts)
            return value
        value = join(parts)
        if not is_frozen:
            self._made.append(value)
        return value

    def _outline(self, value: Any, depth: int = 2) -> bytes:
        """To sort a set's members by, since their own order depends on its past.

        It looks only so deep into what can change, which may refer back to the set.
        """
        if type(value) in _ATOMS or type(value) is bytes:
            return self.pack(value)
        if id(value) in self._constant_ids:
            return self._tokens[id(value)]
        if (number := self._numbers.get(type(value))) is None or not depth:
            return b""
        kind = self._kinds[number]
        parts = [self._outline(part, depth - (not kind.is_frozen)) for part in kind.split(value)]
        return self.pack([number, *(sorted(parts) if kind.is_unordered else parts)])

    def _flatten_unlisted(self, value: Any) -> bytes:
        if type(value) is bytes:
            return self.pack([value, _BYTES])
        raise TypeError(
            f"the state cannot hold {value!r:.60}, a {type(value).__name__}. It may hold numbers, "
            "text, containers, arrays, enums, and instances of the classes that the rules name"
        )

    def _build_unlisted(self, number: int, part: Any) -> Any:
        if number == _BYTES:
            return part
        return self._made[part] if number == _AGAIN else self._constants[part]

    def _build_token(self, token: bytes) -> Any:
        value = self._values[token] = self.build(unpack(token))
        self._tokens[id(value)] = token
        return value

    def _forget_tokens(self) -> None:
        self._values = {self.pack([n, _CONSTANT]): each for n, each in enumerate(self._constants)}
        self._tokens = {id(value): token for token, value in self._values.items()}
