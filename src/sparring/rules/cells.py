"""Neighbours and connected groups on a board of rows and columns."""

from collections.abc import Sequence

import numpy as np

from sparring.native import Array

SIDES = ((-1, 0), (0, -1), (0, 1), (1, 0))
AROUND = (*SIDES, (-1, -1), (-1, 1), (1, -1), (1, 1))
HEXAGON = (*SIDES, (-1, 1), (1, -1))  # on a rhombus, as in Hex
_AXES = ((0, 1), (1, 0), (1, 1), (1, -1))

type Steps = tuple[tuple[int, int], ...]


def is_on(board: Array, row: int, column: int) -> bool:
    return 0 <= row < board.shape[0] and 0 <= column < board.shape[1]


def neighbours(board: Array, row: int, column: int, steps: Steps = SIDES) -> list[tuple[int, int]]:
    """The cells that are one of those steps away."""
    return [
        (row + down, column + right)
        for down, right in steps
        if is_on(board, row + down, column + right)
    ]


def run_length(board: Array, row: int, column: int, down: int, right: int) -> int:
    """How many cells in a line through this one hold the same as it does."""
    length = 1
    for way in (1, -1):
        r, c = row + way * down, column + way * right
        while is_on(board, r, c) and board[r, c] == board[row, column]:
            r, c, length = r + way * down, c + way * right, length + 1
    return length


def winning_lines(marks: Sequence[Sequence[str]], length: int) -> list[tuple[int, int]]:
    """For `Grid.highlights`: the cells in a straight line of so many equal marks, or more."""
    board = np.array([list(row) for row in marks])
    return [
        (row, column)
        for row, column in np.argwhere(board != ".").tolist()
        if any(run_length(board, row, column, *step) >= length for step in _AXES)
    ]


def connected_group(board: Array, row: int, column: int, steps: Steps = SIDES) -> Array:
    """True at the cells that hold the same as this one, and have a path to it through such."""
    group = np.zeros(board.shape, np.bool_)
    group[row, column] = True
    spread(group, board == board[row, column], steps)
    return group


def spread(reached: Array, passable: Array, steps: Steps = SIDES) -> None:
    """Mark in `reached` each passable cell that has a path of such to one that is marked."""
    waiting, count = np.empty((reached.size, 2), np.int64), 0
    for row in range(reached.shape[0]):
        for column in range(reached.shape[1]):
            waiting[count, 0], waiting[count, 1] = row, column
            count += int(reached[row, column])
    while count:
        count -= 1
        row, column = waiting[count, 0], waiting[count, 1]
        for down, right in steps:
            r, c = row + down, column + right
            if is_on(reached, r, c) and passable[r, c] and not reached[r, c]:
                reached[r, c], waiting[count, 0], waiting[count, 1] = True, r, c
                count += 1
