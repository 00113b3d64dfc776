"""Four in a row on a small square board. Change it, a rule at a time, into your own game.

Any Python will run. These rules compile, and so are fast, since they keep to numbers, arrays and
loops. After each change, `sparring check` this file: it finds mistakes, and what does not compile.
"""

import numpy as np

from sparring import Game, Grid, square_symmetries
from sparring.rules import run_length

SIZE, LINE = 5, 4

# All that changes during a game. It starts as zeros.
STATE = [
    ("board", np.int8, (SIZE, SIZE)),  # 0 if empty, otherwise the seat there + 1
    ("seat", np.int8),  # whose turn it is
    ("winner", np.int8),  # 0 until there is one, then that seat + 1
]


def mover(state):
    """The seat to move, counted from 0. Turns need not alternate."""
    return state.seat


def legal(state, mask):
    """Mark the legal actions. Here an action is a cell, counted row by row."""
    for cell in range(SIZE * SIZE):
        mask[cell] = state.board[cell // SIZE, cell % SIZE] == 0


def play(state, action):
    """Change the state in place. No other rule may."""
    row, column = action // SIZE, action % SIZE
    state.board[row, column] = state.seat + 1
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        if run_length(state.board, row, column, down, right) >= LINE:
            state.winner = state.seat + 1
    state.seat = 1 - state.seat


def result(state, scores):
    """Return whether the game is over. If so, give each seat -1 (lost) to 1 (won), or points."""
    if state.winner:
        scores[state.winner - 1], scores[2 - state.winner] = 1, -1
        return True
    return state.board.all()  # a full board is drawn: the scores stay 0


def observe(state, seat, planes):
    """What the network gets to see, from this seat's side: its own marks, then the other's."""
    for row in range(SIZE):
        for column in range(SIZE):
            planes[0, row, column] = state.board[row, column] == seat + 1
            planes[1, row, column] = state.board[row, column] == 2 - seat


# The next three are for people. They are optional, and any Python will do.


def move_text(state, action):
    return f"{chr(ord('a') + action % SIZE)}{action // SIZE + 1}"


def marks(state):
    return [[".XO"[mark] for mark in row] for row in state.board]


def draw(state):
    letters = " ".join(chr(ord("a") + column) for column in range(SIZE))
    rows = [" ".join(row) for row in marks(state)]
    return "\n".join([f"   {letters}", *(f"{n:2} {row}" for n, row in enumerate(rows, 1))])


game = Game(
    name="starter",
    state=STATE,
    seats=2,
    actions=SIZE * SIZE,
    observation=(2, SIZE, SIZE),  # the shape of `planes`
    max_length=SIZE * SIZE,  # the most moves that a game can have
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    symmetries=square_symmetries(),  # speeds up learning; remove it if turning the board matters
    move_text=move_text,
    draw=draw,
    grid=Grid(marks),  # a board to click on in the browser
    colours={"X": "bold red", "O": "bold yellow"},
)
