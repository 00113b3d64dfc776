"""The rules. An outcome is twice the new tile's cell, counted row by row, plus 1 for a 4."""

from sparring.native import Array
from sparring.rules import CHANCE, State

LEFT, UP, RIGHT, DOWN = range(4)
TILE_PLANES = 16  # empty, 2, 4, and so on; the last has 32,768 and over
SCORE_SCALE = 30_000
FOUR_ODDS = 0.1
MAX_TOTAL = 2**19  # of the tiles; it ends a game on a large board, which could outlast any limit


def mover(state: State) -> int:
    return CHANCE if state.due else 0


def gives_way(target: int, tile: int) -> bool:
    """Whether there is a tile, and it can slide or merge into the cell beside it."""
    return (tile != 0) & ((target == 0) | (target == tile))


def legal(state: State, mask: Array) -> None:
    board = state.board
    left = up = right = down = False
    for line in range(len(board)):
        for step in range(1, len(board)):
            left |= gives_way(board[line, step - 1], board[line, step])
            right |= gives_way(board[line, step], board[line, step - 1])
            up |= gives_way(board[step - 1, line], board[step, line])
            down |= gives_way(board[step, line], board[step - 1, line])
    mask[LEFT], mask[UP], mask[RIGHT], mask[DOWN] = left, up, right, down


def cell_of(size: int, action: int, line: int, step: int) -> tuple[int, int]:
    """The cell of a line that is so many steps from the edge which the tiles slide to."""
    along = step if action < RIGHT else size - 1 - step
    return (along, line) if action % 2 else (line, along)


def slide(state: State, action: int, line: int) -> None:
    board, size = state.board, len(state.board)
    filled = 0
    waiting = 0  # the last tile put down, unless that has merged already
    for step in range(size):
        cell = cell_of(size, action, line, step)
        tile = int(board[cell])
        if tile == 0:
            continue
        board[cell] = 0
        if tile == waiting:
            board[cell_of(size, action, line, filled - 1)] = tile + 1
            state.score += 2 << tile
            waiting = 0
        else:
            board[cell_of(size, action, line, filled)] = tile
            filled += 1
            waiting = tile


def play(state: State, action: int) -> None:
    for line in range(len(state.board)):
        slide(state, action, line)
    state.due = 1


def odds(state: State, probabilities: Array) -> None:
    board, size = state.board, len(state.board)
    empty = 0
    for cell in range(size * size):
        empty += board[cell // size, cell % size] == 0
    for cell in range(size * size):
        share = (board[cell // size, cell % size] == 0) * (1 / empty)
        probabilities[2 * cell] = share * (1 - FOUR_ODDS)
        probabilities[2 * cell + 1] = share * FOUR_ODDS


def new_tile(size: int, outcome: int) -> tuple[int, int, int]:
    """Its row, column and exponent."""
    cell = outcome // 2
    return cell // size, cell % size, 1 + outcome % 2


def resolve(state: State, outcome: int) -> None:
    row, column, tile = new_tile(len(state.board), outcome)
    state.board[row, column] = tile
    state.total += 1 << tile
    state.due -= 1


def is_stuck(board: Array) -> bool:
    for line in range(len(board)):
        for step in range(len(board)):
            if board[line, step] == 0:
                return False
    for line in range(len(board)):
        for step in range(1, len(board)):
            if board[line, step - 1] == board[line, step]:
                return False
            if board[step - 1, line] == board[step, line]:
                return False
    return True


def result(state: State, scores: Array) -> bool:
    scores[0] = state.score
    return state.total >= MAX_TOTAL or is_stuck(state.board)


def observe(state: State, seat: int, planes: Array) -> None:
    board = state.board
    for row in range(len(board)):
        for column in range(len(board)):
            planes[min(board[row, column], TILE_PLANES - 1), row, column] = 1
            planes[TILE_PLANES, row, column] = state.score / SCORE_SCALE


def measure(state: State, out: Array) -> None:
    largest = 1 << int(state.board.max())
    out[0] = largest >= 2048
    out[1] = largest
