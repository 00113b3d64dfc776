"""Actions that are declared by name: as a list of names, or as an `Enum`."""

import dis
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, EnumType
from functools import cached_property
from itertools import pairwise
from types import CodeType
from typing import Any

import numpy as np

from sparring.native import Array
from sparring.rules.reach import Reach

type Rule = Callable[..., Any]

_BY_IDENTITY = ("IS_OP", "BUILD_SET")
_COLLECTIONS = (tuple, list, set, frozenset, dict)


class NamedAction(int):
    """An action's number, which also equals its name or its member, so either test is right."""

    label: str | Enum
    is_keyed_by_label = False  # in a set or a dict, it can be found as only one of the two

    def __eq__(self, other: object) -> bool:
        return other == self.label if isinstance(other, str | Enum) else int(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.label if self.is_keyed_by_label else int(self))

    @property
    def name(self) -> str:
        return self.label.name if isinstance(self.label, Enum) else self.label

    @property
    def value(self) -> Any:
        return self.label.value if isinstance(self.label, Enum) else int(self)


class _NamedMask:
    """Takes a name or a member as an index."""

    def __init__(self, mask: Array, numbers: Mapping[Any, int]) -> None:
        self._mask, self._numbers = mask, numbers

    def __setitem__(self, index: Any, value: Any) -> None:
        self._mask[self._numbers[index] if isinstance(index, str | Enum) else index] = value

    def __getitem__(self, index: Any) -> Any:
        return self._mask[self._numbers[index] if isinstance(index, str | Enum) else index]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._mask, name)

    def __len__(self) -> int:
        return len(self._mask)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._mask, dtype, copy=copy)


def are_names(actions: Any) -> bool:
    is_listed = isinstance(actions, Sequence) and any(
        isinstance(each, str | Enum) for each in actions
    )
    return is_listed or isinstance(actions, EnumType)


def named_fields(game: Mapping[str, Any]) -> tuple[dict[str, Any], list[NamedAction]]:
    """Those that differ from the game's own, and the objects that its rules may now be given."""
    labels = list(game["actions"])
    texts = [_text_of(label) for label in labels]
    _require_distinct(texts, labels, game["actions"])
    actions = [NamedAction(number) for number in range(len(labels))]
    usage = {name: _Usage(game[name], labels) for name in ("play", "legal")}
    is_keyed_by_label = not isinstance(labels[0], Enum) and usage["play"].names_any
    for action, label in zip(actions, labels, strict=True):
        action.label, action.is_keyed_by_label = label, is_keyed_by_label
    numbers = {label: number for number, label in enumerate(labels)}
    are_members = isinstance(labels[0], int) or usage["play"].needs_members()
    fields = {
        "actions": len(labels),
        "move_text": game["move_text"] or (lambda state, action: texts[action]),
    }
    if not getattr(game["hidden"], "simultaneous", False):  # whose `play` takes an array
        fields["play"] = _giving(game["play"], labels if are_members else actions)
    if usage["legal"].names_any and not isinstance(labels[0], int):
        fields["legal"] = _masking(game["legal"], numbers)
    for name in fields.keys() & {"play", "legal"}:
        compiled = game[name] if usage[name].means_the_same_compiled() else None
        vars(fields[name]).update(__wrapped__=game[name], compiled_form=compiled)
    return fields, actions


def _text_of(label: Any) -> str:
    """A move is one word."""
    return "-".join((label.name.lower() if isinstance(label, Enum) else str(label)).split())


def _require_distinct(texts: list[str], labels: list[Any], declared: Any) -> None:
    if isinstance(declared, str) or not all(isinstance(label, str | Enum) for label in labels):
        raise ValueError("`actions` is a number, a list of names or an Enum")
    if len({text.lower() for text in texts}) < len(texts) or any(
        not text or {",", ";"} & set(text) for text in texts
    ):
        raise ValueError("the names in `actions` must differ, and have no comma or semicolon")
    if isinstance(labels[0], int) and labels != list(range(len(labels))):
        raise ValueError("an IntEnum in `actions` must number its members 0, 1, 2 and so on")


def _giving(play: Rule, given: Sequence[Any]) -> Rule:
    return lambda state, action: play(state, given[action])


def _masking(legal: Rule, numbers: Mapping[Any, int]) -> Rule:
    return lambda *arguments: legal(*arguments[:-1], _NamedMask(arguments[-1], numbers))


class _Usage:
    """How one rule, and all that it reaches, refers to the actions."""

    def __init__(self, rule: Rule, labels: list[Any]) -> None:
        reach = Reach([rule])
        self._labels, self._values = labels, reach.values
        self._enum = type(labels[0]) if isinstance(labels[0], Enum) else None
        self._codes = [function.__code__ for function in reach.functions]
        for code in self._codes:
            self._codes += [each for each in code.co_consts if isinstance(each, CodeType)]

    @cached_property
    def names_any(self) -> bool:
        """Whether its code or its constants name an action, and do not only count them."""
        if self._enum:
            return any(isinstance(value, self._enum) for value in self._values)
        values = self._values + [constant for code in self._codes for constant in code.co_consts]
        values += [item for each in values if isinstance(each, _COLLECTIONS) for item in each]
        return any(isinstance(each, str) and each in self._labels for each in values)

    def needs_members(self) -> bool:
        """Only the member itself passes `action is Action.TAKE`, or is found in a set or a dict."""
        if not self._enum:
            return False
        hashed = (each for each in self._values if isinstance(each, dict | set | frozenset))
        if any(isinstance(key, self._enum) for each in hashed for key in each):
            return True
        names = self._enum.__members__
        pairs = (pair for code in self._codes for pair in pairwise(dis.get_instructions(code)))
        return any(
            first.opname == "LOAD_ATTR" and first.argval in names and second.opname in _BY_IDENTITY
            for first, second in pairs
        )

    def means_the_same_compiled(self) -> bool:
        """There an action is only its number, and a member only its value."""
        if self._enum:
            return [label.value for label in self._labels] == list(range(len(self._labels)))
        return not self.names_any
