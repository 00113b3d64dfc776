"""How a game looks to the people who play it. See docs/view.md."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Side(NamedTuple):
    """A seat, as people know it."""

    name: str
    colour: str  # as in CSS
    marks: str = ""  # the characters of the grid that are its pieces


@dataclass(frozen=True)
class Thing:
    """Something on the table, or in front of a `seat`.

    `items` is one value, a sequence, or a mapping whose keys are captions or seats. None stands for
    one that is face down.
    """

    label: str
    items: Any
    seat: int | None = None
    colour: str = ""


class Hand(Thing):
    """Cards side by side. A click on one makes the move of its name."""


class Pile(Thing):
    """Cards on top of each other, of which only the last shows."""


class Dice(Thing):
    """A face from 1 to 6 has pips."""


class Counters(Thing):
    """Numbers or words."""


class Control(NamedTuple):
    """A part of a move, in a form. Without a label, each choice is a button that plays it."""

    choices: Sequence[object]  # their names
    label: str = ""
    group: str = ""


class Event(NamedTuple):
    """A move or a stroke of luck, to be told to one `seat`."""

    mover: int  # a seat, CHANCE or DEAL
    move: str | None  # None if the seat may not know it
    before: Any  # the state
    after: Any  # once the move has had its effect
    seat: int
    names: Sequence[str]  # of the seats, among which may be "you"

    @property
    def who(self) -> str:
        return self.names[self.mover] if self.mover >= 0 else "chance"


class View(NamedTuple):
    """Its functions run as plain Python."""

    things: Callable[..., Sequence[Thing]] | None = None  # (state, seat), and perhaps `told`
    sides: Sequence[Side] = ()
    score: Callable[[Any], Sequence[float]] | None = None  # state -> a number for each seat
    unit: str = "points"  # of the score, or of results that are points
    tell: Callable[[Event], str | None] | None = None  # a sentence; None leaves the usual one
    card_of: Callable[[str], str] = str  # a move's text -> the card that makes it
    form: Sequence[Control | None] = ()  # for each part of a move; None is not asked

    def faults(self, parts: Sequence[int]) -> Iterator[str]:
        """Why this does not fit a game whose moves have parts of so many choices."""
        sizes = [len(control.choices) if control else 0 for control in self.form]
        fits = (size in (0, choices) for size, choices in zip(sizes, parts, strict=True))
        if sizes and not (len(sizes) == len(parts) and all(fits)):
            yield "the `form` needs a control for each part of a move, with a name for each choice"
