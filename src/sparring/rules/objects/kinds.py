"""How each kind of Python value is taken apart, and put together again."""

import dataclasses
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from copy import deepcopy
from fractions import Fraction
from functools import partial
from types import BuiltinFunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

type Parts = list[Any]


class Kind(NamedTuple):
    """With `new`, it is made empty and then filled, so that its parts may refer back to it."""

    split: Callable[[Any], Iterable[Any]]
    join: Callable[..., Any]  # (parts) -> the value; or (the new value, parts)
    new: Callable[[], Any] | None = None
    is_frozen: bool = False  # so that equal ones may be one object
    is_unordered: bool = False


def _split_mapping(mapping: Any) -> Parts:
    return [*mapping, *mapping.values()]


def _fill_mapping(mapping: Any, parts: Parts) -> None:
    for key, value in zip(parts, parts[len(parts) // 2 :], strict=False):
        mapping[key] = value


def _split_defaults(mapping: Any) -> Parts:
    """Its factory may be a function that no other process has, so it is known by what it makes."""
    factory = mapping.default_factory
    return [*_split_mapping(mapping), [factory()] if factory else None]


def _fill_defaults(mapping: Any, parts: Parts) -> None:
    default = parts.pop()
    mapping.default_factory = default and partial(deepcopy, default[0])
    _fill_mapping(mapping, parts)


def _split_array(array: Any) -> Parts:
    if array.dtype.kind not in "biufU":
        raise TypeError(f"the state cannot hold an array of {array.dtype}: use lists")
    return [array.dtype.str, array.tobytes(), *array.shape]


def _join_array(parts: Parts) -> Any:
    return np.frombuffer(parts[1], parts[0]).reshape(parts[2:]).copy()


def _frozen(split: Callable[[Any], Iterable[Any]], join: Callable[[Parts], Any]) -> Kind:
    return Kind(split, join, is_frozen=True)


_SCALARS = {np.dtype(code).type for code in "?bhilqBHILQefdU"}
BUILT_IN_KINDS: dict[type, Kind] = {
    list: Kind(iter, list.extend, list),
    tuple: _frozen(iter, tuple),
    set: Kind(iter, set.update, set, is_unordered=True),
    frozenset: Kind(iter, frozenset, is_frozen=True, is_unordered=True),
    **{kind: Kind(_split_mapping, _fill_mapping, kind) for kind in (dict, OrderedDict, Counter)},
    defaultdict: Kind(_split_defaults, _fill_defaults, defaultdict),
    deque: Kind(
        lambda queue: [queue.maxlen, *queue],
        lambda queue, parts: deque.__init__(queue, parts[1:], parts[0]),
        deque,
    ),
    np.ndarray: Kind(_split_array, _join_array),
    bytearray: Kind(lambda data: [bytes(data)], lambda parts: bytearray(parts[0])),
    range: _frozen(lambda span: [span.start, span.stop, span.step], lambda parts: range(*parts)),
    complex: _frozen(lambda number: [number.real, number.imag], lambda parts: complex(*parts)),
    Fraction: _frozen(Fraction.as_integer_ratio, lambda parts: Fraction(*parts)),
    **{
        kind: _frozen(lambda number: [number.item()], partial(lambda k, parts: k(parts[0]), kind))
        for kind in sorted(_SCALARS, key=lambda kind: kind.__name__)
    },
}


def kind_of_class(kind: type) -> Kind | None:
    """None if its instances hold more than their attributes and a built-in container."""
    if issubclass(kind, tuple):
        return _frozen(iter, partial(tuple.__new__, kind))
    base = next((each for each in kind.__mro__ if each in BUILT_IN_KINDS), None)
    if base:
        return _with_attributes(kind, BUILT_IN_KINDS[base], base)
    if any(map(_is_native, kind.__mro__)):
        return None
    frozen = dataclasses.is_dataclass(kind) and vars(kind).get("__dataclass_params__")
    return _of_instances(kind, is_frozen=bool(frozen and frozen.frozen and frozen.eq))


def attribute_reader(kind: type) -> Callable[[Any], dict[str, Any]]:
    members = (item for each in kind.__mro__ for item in vars(each).items())
    slots = [
        n for n, member in members if isinstance(member, MemberDescriptorType) and n[:2] != "__"
    ]

    def read(value: Any) -> dict[str, Any]:
        held = {name: getattr(value, name) for name in slots if hasattr(value, name)}
        return held | getattr(value, "__dict__", {})

    return read if slots else vars


def set_attributes(value: Any, names: Iterable[str], parts: Iterable[Any]) -> Any:
    for name, part in zip(names, parts, strict=False):
        object.__setattr__(value, name, part)
    return value


def _is_native(kind: type) -> bool:
    """Whether machine code makes its instances, and so may keep more in them than attributes."""
    is_ordinary = kind in (object, SimpleNamespace)
    return isinstance(vars(kind).get("__new__"), BuiltinFunctionType) and not is_ordinary


def blank(kind: type) -> Any:
    """An instance that no code of its class has touched."""
    return (SimpleNamespace if issubclass(kind, SimpleNamespace) else object).__new__(kind)


def _of_instances(kind: type, is_frozen: bool) -> Kind:
    """The last part has the attributes' names, unless they are those that the class declares."""
    declared = [
        *getattr(kind, "__dataclass_fields__", ()),
        *getattr(kind, "__static_attributes__", ()),
    ]
    usual, read = dict.fromkeys(declared).keys(), attribute_reader(kind)

    def split(value: Any) -> Parts:
        attributes = read(value)
        if attributes.keys() == usual:
            return [*map(attributes.get, usual), None]
        names = tuple(sorted(attributes))
        return [*map(attributes.get, names), names]

    def fill(value: Any, parts: Parts) -> Any:
        return set_attributes(value, usual if parts[-1] is None else parts[-1], parts)

    if is_frozen:
        return _frozen(split, lambda parts: fill(blank(kind), parts))
    return Kind(split, fill, partial(blank, kind))


def _with_attributes(kind: type, container: Kind, base: Any) -> Kind | None:
    """For a subclass, such as a deck that is a list."""

    def split(value: Any) -> Parts:
        return [*container.split(value), dict(getattr(value, "__dict__", {}))]

    def fill(value: Any, parts: Parts) -> None:
        attributes = parts.pop()
        set_attributes(value, attributes, attributes.values())
        container.join(value, parts)

    is_fillable = container.new and not container.is_unordered
    return Kind(split, fill, partial(base.__new__, kind)) if is_fillable else None
