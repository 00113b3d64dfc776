"""A position on its game's grid."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sparring.rules.game import Game, arity
from sparring.rules.grid import Cell, Grid
from sparring.rules.plain import run_rule
from sparring.rules.position import Position
from sparring.rules.referee import breach

type Steps = list[list[Cell]]  # those of a move's actions that are made on the board


class Board(NamedTuple):
    marks: list[list[str]]
    highlights: list[Cell]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.marks), len(self.marks[0])


def board_of(position: Position, grid: Grid, seat: int = 0) -> Board:
    game, state = position.game, position.record()
    arguments = (state, seat) if arity(grid.marks) == 2 else (state,)
    marks = run_rule(game, _as_text, run_rule(game, grid.marks, *arguments))
    if len(set(map(len, marks))) != 1 or not marks[0]:
        raise breach(game, "grid", "must give rows of one length")
    highlights = run_rule(game, grid.highlights, state) if grid.highlights else []
    return Board(marks, run_rule(game, _as_cells, highlights))


def names_of(game: Game, grid: Grid, seat: int) -> list[list[str]]:
    names = run_rule(game, grid.names, seat) if callable(grid.names) else grid.names
    return run_rule(game, _as_text, names)


def steps_of(
    position: Position, grid: Grid, moves: Sequence[str], shape: tuple[int, int]
) -> dict[str, Steps]:
    """For each of these legal moves."""

    @cache  # many moves begin alike
    def stage(actions: tuple[int, ...]) -> Position:
        return stage(actions[:-1]).after(actions[-1]) if actions and grid.clicks else position

    @cache
    def steps(actions: tuple[int, ...]) -> Steps:
        if not actions:
            return []
        cells = cells_of(stage(actions[:-1]), grid, actions[-1], shape)
        return steps(actions[:-1]) + [cells] * bool(cells)

    return {move: steps(position.moves[move]) for move in moves}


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
