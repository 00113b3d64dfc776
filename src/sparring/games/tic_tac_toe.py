"""Tic-tac-toe. Cells are numbered 1 to 9, row by row."""

import numpy as np

from sparring.games.squares import square_symmetries
from sparring.native import Array
from sparring.rules import Game, Grid, Side, State, View, winning_lines

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def mover(state: State) -> int:
    return state.moves % 2


def legal(state: State, mask: Array) -> None:
    for cell in range(9):
        mask[cell] = state.board[cell] == 0


def play(state: State, cell: int) -> None:
    state.board[cell] = mover(state) + 1
    state.moves += 1


def result(state: State, scores: Array) -> bool:
    for a, b, c in LINES:
        if 0 != state.board[a] == state.board[b] == state.board[c]:
            winner = state.board[a] - 1
            scores[winner], scores[1 - winner] = 1, -1
            return True
    return state.moves == 9


def observe(state: State, seat: int, planes: Array) -> None:
    for cell in range(9):
        planes[0, cell // 3, cell % 3] = state.board[cell] == seat + 1
        planes[1, cell // 3, cell % 3] = state.board[cell] == 2 - seat


def marks(state: State) -> list[list[str]]:
    return np.take([".", "X", "O"], state.board).reshape(3, 3).tolist()


def draw(state: State) -> str:
    cells = [f"{cell + 1}XO"[owner] for cell, owner in enumerate(state.board)]
    return "\n".join(" ".join(cells[row : row + 3]) for row in (0, 3, 6))


game = Game(
    name="tic-tac-toe",
    description="Three in a row on a 3 x 3 grid.",
    state=[("board", np.int8, 9), ("moves", np.int8)],  # a cell holds 0, or its seat + 1
    actions=9,
    observation=(2, 3, 3),  # my marks, then the opponent's
    max_length=9,
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    symmetries=square_symmetries(),
    draw=draw,
    grid=Grid(marks, highlights=lambda state: winning_lines(marks(state), 3)),
    view=View(sides=[Side("X", "#2f6fd0", "X"), Side("O", "#d96c0d", "O")]),
    colours={"X": "bold red", "O": "bold yellow"},
)
