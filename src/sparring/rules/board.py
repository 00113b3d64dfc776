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
    height, width = len(marks), len(marks[0])
    clicks: dict[str, list[Cell]] = {}
    for move, actions in position.moves.items() if position.listed else ():
        clicks[move], stage = [], position
        for number, action in enumerate(actions):
            if grid.clicks:
                cells = run_rule(game, grid.clicks, stage.record(), action)
                clicks[move] += run_rule(game, _as_cells, cells)
                stage = stage.after(action) if actions[number + 1 :] else stage
            elif (cell := _own_cell(game, number, action, height * width)) is not None:
                clicks[move].append(divmod(cell, width))
        if not all(0 <= row < height and 0 <= column < width for row, column in clicks[move]):
            raise breach(game, "grid", f"has no cell for a click of {move!r}: {clicks[move]}")
    return Board(marks, clicks)


def _own_cell(game: Game, number: int, action: int, cells: int) -> int | None:
    """Of a move's action with this number. A part with too few choices for the board has none."""
    if game.whole:
        if game.whole.parts[number] < cells:
            return None
        action -= int(game.whole.bounds[number])
    return action if action < cells else None


def _as_text(rows: list[list[object]]) -> list[list[str]]:
    return [[str(mark) for mark in row] for row in rows]


def _as_cells(cells: list[Cell]) -> list[Cell]:
    return [(int(row), int(column)) for row, column in cells]
