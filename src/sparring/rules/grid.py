"""A board that people can click on."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

type Cell = tuple[int, int]  # its row from the top, and its column, both from 0
type Rows = Sequence[Sequence[str]]

STYLES = ("plain", "felt", "checkered", "lines", "holes", "points", "tiles")


class Grid(NamedTuple):
    """Its functions run as plain Python. See docs/view.md."""

    marks: Callable[..., Rows]  # (state), or (state, seat); "." is empty, " " is no cell
    clicks: Callable[[Any, int], Sequence[Cell]] | None = None  # by default, the action's own cell
    names: Rows | Callable[[int], Rows] = ()  # of the cells, or as a seat calls them
    by_column: bool = False  # whether a click anywhere in a column makes its move
    style: str = "plain"
    turned: Collection[int] = ()  # the seats that sit at the top, and so see it upside down
    highlights: Callable[[Any], Sequence[Cell]] | None = None  # such as a winning line
    any_order: bool = False  # whether a move's actions, of two cells each, may be clicked so

    def faults(self) -> Iterator[str]:
        if self.style not in STYLES:
            yield f"the grid's style must be one of {', '.join(STYLES)}"
