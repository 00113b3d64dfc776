"""Five in a row on 9 x 9, written as a user would from the tutorial, with no thought for speed."""

import numpy as np

from sparring import Game, Grid, square_symmetries


def mover(state):
    return state.moves % 2


def legal(state, mask):
    size = len(state.board)
    for row in range(size):
        for column in range(size):
            mask[row * size + column] = state.board[row, column] == 0


def stones_on(board, row, column, down, right):
    count, stone, size = 0, board[row, column], len(board)
    row, column = row + down, column + right
    while 0 <= row < size and 0 <= column < size and board[row, column] == stone:
        count, row, column = count + 1, row + down, column + right
    return count


def play(state, action):
    row, column = divmod(action, len(state.board))
    state.board[row, column] = mover(state) + 1
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        ahead = stones_on(state.board, row, column, down, right)
        if ahead + stones_on(state.board, row, column, -down, -right) >= 4:
            state.won = True
    state.moves += 1


def result(state, scores):
    if state.won:
        scores[mover(state)], scores[1 - mover(state)] = -1, 1
    return state.won or state.moves == state.board.size


def observe(state, seat, planes):
    for row in range(len(state.board)):
        for column in range(len(state.board)):
            planes[0, row, column] = state.board[row, column] == seat + 1
            planes[1, row, column] = state.board[row, column] == 2 - seat


def game(size: int = 9):
    return Game(
        name="gomoku",
        state=[("board", np.int8, (size, size)), ("moves", np.int16), ("won", np.bool_)],
        actions=size * size,
        observation=(2, size, size),
        max_length=size * size,
        mover=mover,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
        symmetries=square_symmetries(),
        grid=Grid(lambda state: [[".●○"[stone] for stone in row] for row in state.board]),
    )
