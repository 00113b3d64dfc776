"""The rules. An action is a cell, row by row from the top left; the one after the last passes."""

import numpy as np

from sparring.games.go.board import (
    BLACK,
    EMPTY,
    KO,
    ONE_LIBERTY,
    STONES,
    TWO_LIBERTIES,
    WHITE,
    add_stone,
    inside,
    is_playable,
    mark_liberties,
    neighbours,
    point_at,
    reach,
    size_of,
)
from sparring.games.go.superko import hash_after, mark_kos
from sparring.native import Array
from sparring.rules import State

PLANES = 7


def start(state: State) -> None:
    inside(state.board)[:] = EMPTY


def mover(state: State) -> int:
    return state.seat


def legal(state: State, mask: Array) -> None:
    board, seat = state.board, state.seat
    size = size_of(board)
    for row in range(size):
        for column in range(size):
            mask[row * size + column] = is_playable(board, point_at(board, row, column), seat)
    mask[size * size] = True


def capture(state: State, group: int) -> None:
    """Remove a group of the opponent's, and give its points to the mover's groups as liberties."""
    board, links, seat = state.board, state.links, state.seat
    stone = group
    while board[stone] != EMPTY:
        state.captured[stone] |= board[stone]
        board[stone] = EMPTY
        for other in neighbours(board, stone):
            if board[other] & STONES[seat] & (ONE_LIBERTY | TWO_LIBERTIES):
                mark_liberties(board, links, other, seat)
        stone = links[stone]


def place(state: State, point: int) -> None:
    board, links, seat = state.board, state.links, state.seat
    add_stone(board, links, point, seat)
    # Captures come first, or a group just left with one liberty would be taken from another side.
    for other in neighbours(board, point):
        if board[other] & STONES[1 - seat] & ONE_LIBERTY:
            capture(state, other)
    for other in neighbours(board, point):
        if board[other] & STONES[1 - seat]:
            mark_liberties(board, links, other, 1 - seat)
    mark_liberties(board, links, point, seat)


def play(state: State, action: int) -> None:
    size = size_of(state.board)
    passes = action == size * size
    if passes:
        state.hashes[state.plies + 1] = state.hashes[state.plies]
    else:
        point = point_at(state.board, action // size, action % size)
        state.hashes[state.plies + 1] = hash_after(state, point)
        place(state, point)
    state.plies += 1
    cut_short = state.plies == len(state.hashes) - 1
    state.over = (passes and state.passed) or cut_short
    state.passed = passes
    give_turn(state, 1 - state.seat)


def give_turn(state: State, seat: int) -> None:
    state.seat = seat
    mark_kos(state)


def margin(state: State) -> float:
    """Black's area less White's and komi. Points that reach both colours cancel out."""
    return reach(state.board, BLACK) - reach(state.board, WHITE) - state.komi


def result(state: State, scores: Array) -> bool:
    if not state.over:
        return False
    scores[BLACK] = np.sign(margin(state))
    scores[WHITE] = 0 - scores[BLACK]
    return True


def observe(state: State, seat: int, planes: Array) -> None:
    board = state.board
    size = size_of(board)
    shown = (STONES[seat], STONES[1 - seat], ONE_LIBERTY, TWO_LIBERTIES, KO)
    for plane, flags in enumerate(shown):
        for row in range(size):
            for column in range(size):
                planes[plane, row, column] = board[point_at(board, row, column)] & flags != 0
    # Under area scoring, colour matters only for who gets the komi.
    planes[5] = (state.komi if seat == WHITE else -state.komi) / size
    planes[6] = state.passed
