"""A game whose state is an object, as one whose state is a record of bytes."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from copy import deepcopy
from dataclasses import replace
from enum import Enum
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from sparring.rules.authored import is_template
from sparring.rules.luck.stand_ins import Library, libraries
from sparring.rules.objects.encoding import vocabulary
from sparring.rules.objects.kinds import attribute_reader
from sparring.rules.objects.object_layout import LEAST_ROOM, SPILL, Field, ObjectLayout
from sparring.rules.secrets import Secrets
from sparring.rules.state_views import shown_through

type Fields = Mapping[str, Any]  # of a `Game`
type Room = tuple[list[Field], int, dict[str, str]]  # as `with_fields` takes it

# The rules that take the state, and in which place.
_CHANGING = {"start": 0, "play": 0, "resolve": 0, "deal": 0, "read_position": 1}
_READING = dict.fromkeys(("mover", "legal", "result", "observe", "odds", "measure", "draw"), 0)
_READING |= {"move_text": 0, "outcome_text": 0, "write_position": 0}
_READING |= {"find_actions": 1, "read_move": 1}

_TRIAL_BYTES = 1 << 15
_SLACK, _LEAST_SPILL, _MOST_GROWTH = 1.25, 256, 8192
MAX_BYTES = 1 << 20


class Values(MutableMapping[str, Any]):
    """A state declared as a dict of first values. They are its attributes and its items."""

    def __init__(self, first: Mapping[str, Any]) -> None:
        for name, value in first.items():
            vars(self)[name] = value() if isinstance(value, type) else deepcopy(value)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        vars(self)[name] = value

    def __delitem__(self, name: str) -> None:
        del vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))


def state_maker(state: Any, initial: Mapping[str, Any]) -> Callable[[], Any]:
    """From a class, a function that makes an instance, an instance, or a dict of first values."""
    if isinstance(state, Mapping):
        return partial(Values, {**state, **initial})
    return partial(_new_state, state if callable(state) else partial(deepcopy, state), initial)


def _new_state(maker: Callable[..., Any], initial: Mapping[str, Any]) -> Any:
    """`initial` goes to its parameters, as far as it has them."""
    initial = deepcopy(dict(initial))
    parameters = inspect.signature(maker).parameters if initial else {}
    state = maker(**{name: initial.pop(name) for name in list(initial) if name in parameters})
    if type(state) is dict:
        state, items = Values({}), state
        vars(state).update(items)
    for name, value in initial.items():
        setattr(state, name, value)
    return state


def trial_layout(
    game: Fields, kind: type, make: Callable[[], Any], more: Sequence[Any]
) -> ObjectLayout:
    """With room for any state, to find out how much they need. `more` are further constants."""
    rules = [inspect.unwrap(rule) for name in (*_CHANGING, *_READING) if (rule := game[name])]
    constants = [*vocabulary([kind, make, *rules]), *libraries(), *more]
    trial = ObjectLayout(kind, make, constants, [], max(_TRIAL_BYTES, _declared_bytes(kind)), {})
    trial.is_trusting = True
    return trial


def shared_instances(layout: ObjectLayout) -> list[Any]:
    """The constants that a rule could change, but must not."""
    others = type | Enum | FunctionType | Library
    return [each for each in layout.constants if not isinstance(each, others)]


def room_needed(game: Fields, trial: ObjectLayout, games: Sequence[Sequence[Any]]) -> Room:
    """For the states of these games, with some to spare."""
    secrets = game["hidden"] if isinstance(game["hidden"], Secrets) else Secrets()
    read, examples = attribute_reader(trial.kind), dict[str, Any]()
    for state in (state for states in games for state in states):
        examples = read(state) | examples
    # What two fields share is written in the first, so that must be the one that is kept and seen.
    later = examples.keys() - set(game["key"] or examples), secrets.unseen, secrets.private
    names = sorted(examples, key=lambda name: [name in group for group in later])
    fields = [
        Field(name, 0, game["seats"], type(examples[name]))
        if name in secrets.private
        else Field(name, 0)
        for name in names
    ]
    measuring = trial.with_fields(fields, 0, {})
    sizes = [np.array([_sizes(measuring, state) for state in states]) for states in games]
    most = np.vstack(sizes).max(axis=0)
    fields = [
        f._replace(room=int(_SLACK * n) + LEAST_ROOM) for f, n in zip(fields, most, strict=True)
    ]
    spill = max(_LEAST_SPILL, int(most.sum())) + _growth(sizes, game["max_length"])
    return fields, max(spill, _declared_bytes(trial.kind)), _flags(game)


def _sizes(layout: ObjectLayout, state: Any) -> list[int]:
    """Of each field, or of its longest row."""
    lengths = iter(map(len, layout.payloads(state)[0]))
    return [max(next(lengths) for _ in range(field.rows or 1)) for field in layout.fields]


def _growth(sizes: Iterable[Any], max_length: int) -> int:
    """The bytes that a state which grows steadily, as with a list of its moves, may yet add."""
    rates = ((each[-1] - each[len(each) // 2]).sum() / (len(each) / 2) for each in sizes)
    return int(np.clip(max(rates) * max_length, 0, _MOST_GROWTH))


def _declared_bytes(kind: type) -> int:
    size = getattr(kind, "max_bytes", 0)
    if not isinstance(size, int) or not 0 <= size <= MAX_BYTES:
        raise ValueError(f"`max_bytes` runs from 0 to {MAX_BYTES:,}")
    return size


def _flags(game: Fields) -> dict[str, str]:
    private = getattr(game["hidden"], "private_moves", None)
    named = {"_continuing": game["continuing"], "_private": private}
    return {flag: name for flag, name in named.items() if isinstance(name, str)}


def boxed_fields(game: Fields, layout: ObjectLayout) -> dict[str, Any]:
    """Those that differ from the game's own."""
    flags, hidden = _flags(game), game["hidden"]
    if isinstance(hidden, Secrets):
        private_moves = "_private" if "_private" in flags else hidden.private_moves
        hidden = replace(hidden, unseen=(*hidden.unseen, SPILL), private_moves=private_moves)
    return boxed_rules({**game, "start": game["start"] or _nothing}, layout) | {
        "layout": layout,
        "state": layout.record,
        "initial": {},
        "hidden": hidden,
        "continuing": "_continuing" if "_continuing" in flags else None,
        "key": None if game["key"] is None else [*game["key"], SPILL, *flags],
    }


def boxed_rules(game: Fields, layout: ObjectLayout) -> dict[str, Any]:
    """The game's functions that do not yet take its record."""

    def boxed(rule: Any, changes: bool = False, place: int = 0) -> Any:
        is_done = rule is None or hasattr(rule, "view") or is_template(rule)
        return rule if is_done else shown_through(layout, rule, changes, place)

    rules = {name: boxed(game[name], True, place) for name, place in _CHANGING.items()}
    rules |= {name: boxed(game[name], False, place) for name, place in _READING.items()}
    rules["agents"] = {name: boxed(agent) for name, agent in game["agents"].items()}
    if grid := game["grid"]:
        functions = {name: getattr(grid, name) for name in ("marks", "clicks", "highlights")}
        rules["grid"] = grid._replace(**{name: boxed(rule) for name, rule in functions.items()})
    return rules


def _nothing(state: Any) -> None:
    """A `start` for a game that has none: its state is still to be made."""
