"""A board that people can click on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

type Cell = tuple[int, int]  # its row from the top, and its column, both from 0


class Grid(NamedTuple):
    """How a game looks in the browser. Its functions run as plain Python. See docs/games.md."""

    marks: Callable[[Any], Sequence[Sequence[str]]]  # state -> rows; "." is empty, " " is no cell
    clicks: Callable[[Any, int], Sequence[Cell]] | None = None  # by default, the action's own cell
    names: Sequence[Sequence[str]] = ()  # shown in the cells' corners
    by_column: bool = False  # whether a click anywhere in a column makes its move
