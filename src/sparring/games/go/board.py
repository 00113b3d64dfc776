"""The board, its groups and their liberties.

The board is a flat array of points, row by row from the top, inside a border of zeros. A point
has one flag for what is on it. A stone's flag gives its colour and its group's liberties, so the
flags of four neighbours, joined, decide whether a move is suicide.
"""

import math

from sparring.native import Array
from sparring.rules import spread

MAX_SIZE = 19
BLACK, WHITE = range(2)

STONES = (0b000_111, 0b111_000)  # by seat
ONE_LIBERTY, TWO_LIBERTIES = 0b001_001, 0b010_010  # the third flag of a colour is for more
EMPTY = 1 << 6
KO = 1 << 7  # beside EMPTY, where the mover's stone would repeat a position


def size_of(board: Array) -> int:
    """A constant once compiled, which a field of the state would not be."""
    return int(math.sqrt(len(board))) - 2


def point_at(board: Array, row: int, column: int) -> int:
    return (row + 1) * (size_of(board) + 2) + column + 1


def inside(board: Array) -> Array:
    """A view without the border, [size, size]."""
    width = size_of(board) + 2
    return board.reshape(width, width)[1:-1, 1:-1]


def neighbours(board: Array, point: int) -> tuple[int, int, int, int]:
    width = size_of(board) + 2
    return point - width, point - 1, point + 1, point + width


def flags_around(board: Array, point: int) -> int:
    up, left, right, down = neighbours(board, point)
    return board[up] | board[left] | board[right] | board[down]


def is_playable(board: Array, point: int, seat: int) -> bool:
    """Whether the point is free, and a stone on it would have a liberty or capture."""
    safe = STONES[seat] & ~ONE_LIBERTY
    capturable = STONES[1 - seat] & ONE_LIBERTY
    breathes = flags_around(board, point) & (EMPTY | safe | capturable) != 0
    return (board[point] == EMPTY) & breathes


def same_group(links: Array, first: int, second: int) -> bool:
    stone = first
    while stone != second:
        stone = links[stone]
        if stone == first:
            return False
    return True


def add_stone(board: Array, links: Array, point: int, seat: int) -> None:
    """Join a stone to the groups beside it. Its liberties are still to be marked."""
    board[point] = STONES[seat]
    links[point] = point
    for other in neighbours(board, point):
        if board[other] & STONES[seat] and not same_group(links, point, other):
            links[point], links[other] = links[other], links[point]  # two rings become one


def count_liberties(board: Array, links: Array, group: int) -> int:
    """Up to three. A group is named by any of its stones."""
    first = second = 0
    stone = group
    while True:
        for other in neighbours(board, stone):
            if board[other] & EMPTY and other != first and other != second:
                if second:
                    return 3
                first, second = other, first
        stone = links[stone]
        if stone == group:
            return int(first > 0) + int(second > 0)


def mark_liberties(board: Array, links: Array, group: int, seat: int) -> None:
    """Bring the flags of a group that has a liberty up to date."""
    flag = STONES[seat] & ONE_LIBERTY << (count_liberties(board, links, group) - 1)
    if board[group] == flag:
        return
    board[group] = flag
    stone = links[group]
    while stone != group:
        board[stone] = flag
        stone = links[stone]


def reach(board: Array, seat: int) -> int:
    """The number of the seat's stones, and of empty points with a path to one."""
    cells = board.reshape(size_of(board) + 2, -1)  # with the border, which is the faster
    reached = cells & STONES[seat] != 0
    spread(reached, cells & EMPTY != 0)
    return int(reached.sum())
