"""How a position is shown where the game has no drawing of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparring.native import Array
from sparring.rules.compiled import rules_of
from sparring.rules.game import Game
from sparring.rules.knowledge import is_undeclared
from sparring.rules.plain import field_values
from sparring.rules.results import points_text
from sparring.rules.secrets import Secrets
from sparring.rules.showing import Item, ShownThing, score_of, things_of

_BRIEF: dict[str, Any] = {"separator": ", ", "formatter": {"float": "{:.3g}".format}}


def default_drawing(game: Game, state: Array, seat: int, is_over: bool) -> str:
    """The fields that the seat may see: at the end, all of them. A negative seat has no own."""
    if is_undeclared(game):
        return "No seat is to move." if seat < 0 or is_over else _observation(game, state, seat)
    secrets = Secrets() if is_over else game.secrets or Secrets()
    shown = []
    for name, value in field_values(game, state).items():
        if name in secrets.private and seat >= 0:
            shown.append(f"{name}[{seat}]={value[seat]!r}")
        elif name not in (*secrets.private, *secrets.unseen):
            shown.append(f"{name}={value!r}")
    return ", ".join(shown)


def view_drawing(game: Game, state: Array, seat: int) -> str:
    """The game's `view` as text: a line for the score, and one for each thing."""
    names, lines = seat_names(game, seat), []
    if score := score_of(game, state):
        lines.append(tally_text(game, score, names))
    for thing in things_of(game, state, seat):
        label = thing.label if thing.seat is None else f"{thing.label} ({names[thing.seat]})"
        lines.append(f"{label}: {_items_text(thing, names)}")
    return "\n".join(lines)


def seat_names(game: Game, seat: int) -> list[str]:
    """As the terminal calls them, where they are chosen by number."""
    return ["you" if each == seat else f"seat {each}" for each in range(game.seats)]


def tally_text(game: Game, score: Sequence[float], names: Sequence[str]) -> str:
    listed = (f"{name} {points_text(points)}" for name, points in zip(names, score, strict=True))
    return f"{game.view.unit.capitalize()}: {', '.join(listed)}"


def _items_text(thing: ShownThing, names: Sequence[str]) -> str:
    def text(item: Item) -> str:
        caption = names[item.caption] if isinstance(item.caption, int) else item.caption
        return f"{caption} {'?' if item.text is None else item.text}".lstrip()

    items = thing.items
    if items[1:] and all(item.text is None for item in items):
        return f"{len(items)} unseen"
    if items[1:] and thing.kind == "pile":
        return f"{text(items[-1])} on top of {len(items) - 1}"
    separator = ", " if any(item.caption != "" for item in items) else " "
    return separator.join(map(text, items)) or "none"


def _observation(game: Game, state: Array, seat: int) -> str:
    """Only `observe` knows what the seat may see."""
    seen = rules_of(game).observe(state[None], seat).reshape(game.observation_shape)
    shown = {name: game.by_section(seen)[name] for name in game.sections} or {"observation": seen}
    texts = (f"{name}={np.array2string(numbers, **_BRIEF)}" for name, numbers in shown.items())
    return "\n".join(["You see:", *texts])
