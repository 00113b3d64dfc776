"""Positional superko, by Zobrist hashes of the earlier positions."""

import hashlib

import numpy as np

from sparring.games.go.board import (
    EMPTY,
    KO,
    MAX_SIZE,
    ONE_LIBERTY,
    STONES,
    is_playable,
    neighbours,
    same_group,
)
from sparring.native import Array
from sparring.native.bits import Bits, first_bit
from sparring.rules import State

# [seat, point]. Not from NumPy's generators, whose streams may change between versions.
_NOISE = hashlib.shake_128(b"go").digest(2 * 4 * (MAX_SIZE + 2) ** 2)
ZOBRIST = np.frombuffer(_NOISE, "<i4").reshape(2, -1).copy()


def group_hash(links: Array, group: int, seat: int) -> int:
    total = ZOBRIST[seat, group]
    stone = links[group]
    while stone != group:
        total ^= ZOBRIST[seat, stone]
        stone = links[stone]
    return total


def hash_after(state: State, point: int) -> int:
    """Of the stones, if the mover played on this point."""
    board, links, seat = state.board, state.links, state.seat
    total = state.hashes[state.plies] ^ ZOBRIST[seat, point]
    around = neighbours(board, point)
    for side, other in enumerate(around):
        if board[other] & STONES[1 - seat] & ONE_LIBERTY:
            counted = False  # a group may touch the point on several sides
            for earlier in range(side):
                counted |= same_group(links, other, around[earlier])
            if not counted:
                total ^= group_hash(links, other, 1 - seat)
    return total


def has_occurred(state: State, wanted: int) -> bool:
    hashes, found = state.hashes, False
    for ply in range(min(state.plies, len(hashes))):  # so that no index needs checking
        found |= hashes[ply] == wanted
    return found


def vacated(state: State, first: int) -> Bits:
    """Which of the 64 points from `first` are empty, and have held a stone of the mover's.

    Only there can a move repeat a position. Gathering them as bits takes no branches.
    """
    board, captured, mine = state.board, state.captured, STONES[state.seat]
    points = np.uint64(0)
    for point in range(first, min(first + 64, len(board))):
        is_vacated = (captured[point] & mine != 0) & (board[point] == EMPTY)
        points |= np.uint64(is_vacated) << np.uint64(point - first)
    return points


def mark_kos(state: State) -> None:
    """Flag the points where the mover would repeat a position, for `legal` to read."""
    board = state.board
    for point in range(len(board)):
        board[point] &= KO - 1  # the flags below KO
    for first in range(0, len(board), 64):
        points = vacated(state, first)
        while points:
            point = first + first_bit(points)
            points &= points - np.uint64(1)
            playable = is_playable(board, point, state.seat)
            if playable and has_occurred(state, hash_after(state, point)):
                board[point] |= KO
