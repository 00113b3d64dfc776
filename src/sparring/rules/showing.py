"""What a game's `view` shows a seat, as plain text and numbers."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from sparring.native import Array
from sparring.rules.game import Game, arity
from sparring.rules.luck.lucky import TO_START, luck_to_come
from sparring.rules.plain import authored_state, run_rule
from sparring.rules.referee import breach
from sparring.rules.results import points_text
from sparring.rules.view import Counters, Dice, Hand, Pile, Thing

MAX_ITEMS = 1000  # of one thing
_KINDS = (Hand, Pile, Dice, Counters)

type Told = Iterable[tuple[int, str]]  # recent moves that a seat knows, each after its mover


class Item(NamedTuple):
    caption: str | int  # a number is a seat
    text: str | None  # None is face down


class ShownThing(NamedTuple):
    kind: str
    label: str
    items: list[Item]
    seat: int | None
    colour: str


def things_of(game: Game, state: Array, seat: int, told: Told = ()) -> list[ShownThing]:
    rule = game.view.things
    if not rule or luck_to_come(game, state) == TO_START:
        return []
    arguments = (seat, list(told)) if arity(rule) == 3 else (seat,)
    things = run_rule(game, lambda: list(rule(authored_state(game, state), *arguments)))
    return [_shown(game, thing) for thing in things]


def score_of(game: Game, state: Array) -> list[float] | None:
    """By seat, if the game declares one."""
    rule = game.view.score
    if not rule or luck_to_come(game, state) == TO_START:
        return None
    score = run_rule(game, lambda: list(map(float, rule(authored_state(game, state)))))
    if len(score) != game.seats or not np.isfinite(score).all():
        raise breach(game, "view", f"must have a `score` of {game.seats} numbers, not {score}")
    return score


def _shown(game: Game, thing: Thing) -> ShownThing:
    kind = next((kind for kind in _KINDS if isinstance(thing, kind)), None)
    if kind is None:
        raise breach(game, "view", f"has {thing!r:.60}, which is no Hand, Pile, Dice or Counters")
    items = [Item(_caption(key), _text(value)) for key, value in _pairs(thing.items)]
    seats = [thing.seat or 0, *(item.caption for item in items if isinstance(item.caption, int))]
    if not all(seat in range(game.seats) for seat in seats):
        raise breach(game, "view", f"gives {thing.label!r} a seat that the game does not have")
    if len(items) > MAX_ITEMS:
        raise breach(game, "view", f"has over {MAX_ITEMS:,} items in {thing.label!r}")
    if kind is Pile:  # so that the cards below go nowhere
        items[:-1] = [Item("", None)] * (len(items) - 1)
    seat = None if thing.seat is None else int(thing.seat)
    return ShownThing(kind.__name__.lower(), str(thing.label), items, seat, str(thing.colour))


def _pairs(items: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(items, Mapping):
        return items.items()
    is_several = isinstance(items, Iterable) and not isinstance(items, str)
    return (("", item) for item in (items if is_several else [items]))


def _caption(key: Any) -> str | int:
    return int(key) if isinstance(key, int | np.integer) else str(key)


def _text(value: Any) -> str | None:
    if value is None:
        return None
    return points_text(float(value)) if isinstance(value, float | np.floating) else str(value)
