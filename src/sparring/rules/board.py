"""A position on its game's grid."""

from typing import NamedTuple

from sparring.rules.game import Game
from sparring.rules.grid import Cell, Grid
from sparring.rules.plain import run_rule
from sparring.rules.position import Position
from sparring.rules.referee import breach


class Board(NamedTuple):
    marks: list[list[str]]
    clicks: dict[str, list[Cell]]  # for each legal move; none, if it is not made on the board


def board_of(position: Position, grid: Grid) -> Board:
    game = position.game
    marks = run_rule(game, _as_text, run_rule(game, grid.marks, position.record()))
    if len(set(map(len, marks))) != 1 or not marks[0]:
        raise breach(game, "grid", "must give rows of one length")
    shape = len(marks), len(marks[0])
    clicks: dict[str, list[Cell]] = {}
    for move, actions in position.moves.items() if position.listed else ():
        clicks[move], stage = [], position
        for number, action in enumerate(actions, 1):
            clicks[move] += cells_of(stage, grid, action, shape)
            stage = stage.after(action) if grid.clicks and actions[number:] else stage
    return Board(marks, clicks)


def cells_of(position: Position, grid: Grid, action: int, shape: tuple[int, ...]) -> list[Cell]:
    """Those to click for one action, on a board of that height and width."""
    game, (height, width) = position.game, shape
    if not grid.clicks:
        cell = _own_cell(game, action, height * width)
        return [] if cell is None else [divmod(cell, width)]
    cells = run_rule(game, _as_cells, run_rule(game, grid.clicks, position.record(), action))
    if not all(0 <= row < height and 0 <= column < width for row, column in cells):
        move = position.text_of(action)
        raise breach(game, "grid", f"has no cell for a click of {move!r}: {cells}")
    return cells


def _own_cell(game: Game, action: int, cells: int) -> int | None:
    """A part with too few choices for the board has none."""
    if game.whole:
        part = int(game.whole.bounds.searchsorted(action, "right")) - 1
        if game.whole.parts[part] < cells:
            return None
        action -= int(game.whole.bounds[part])
    return action if action < cells else None


def _as_text(rows: list[list[object]]) -> list[list[str]]:
    return [[str(mark) for mark in row] for row in rows]


def _as_cells(cells: list[Cell]) -> list[Cell]:
    return [(int(row), int(column)) for row, column in cells]
