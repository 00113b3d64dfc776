"""Moves as actions: AlphaZero's 73 planes over the squares that a piece may leave.

Squares and directions are the mover's: Black's ranks are reversed, and its files are not.
"""

import numpy as np

from sparring.games.chess.board import (
    BISHOP,
    DIRECTIONS,
    FLIP,
    KNIGHT,
    LEAPS,
    PAWN,
    QUEEN,
    ROOK,
    ray,
)
from sparring.native import Array

_SLIDES = [(n * ranks, n * files) for ranks, files in DIRECTIONS for n in range(1, 8)]
_PLAIN = _SLIDES + LEAPS  # a pawn that reaches the last rank by one of these becomes a queen
_UNDERPROMOTIONS = [(1, files) for _ in (KNIGHT, BISHOP, ROOK) for files in (-1, 0, 1)]
_OFFSETS = np.array([8 * ranks + files for ranks, files in _PLAIN + _UNDERPROMOTIONS])
_FIRST_UNDERPROMOTION = len(_PLAIN)

ACTIONS = 64 * len(_OFFSETS)


def _plain_actions() -> Array:
    """By origin and target."""
    actions = np.zeros((64, 64), np.int16)
    for plane, step in enumerate(_PLAIN):
        for origin in range(64):
            actions[origin, ray(origin, step)[:1]] = 64 * plane + origin
    return actions


_PLAIN_ACTIONS = _plain_actions()


def plain_action(colour: int, origin: int, target: int) -> int:
    return _PLAIN_ACTIONS[origin ^ FLIP[colour], target ^ FLIP[colour]]


def underpromotion(colour: int, origin: int, target: int, kind: int) -> int:
    sideways = (target & 7) - (origin & 7)
    plane = _FIRST_UNDERPROMOTION + 3 * (kind - KNIGHT) + sideways + 1
    return 64 * plane + (origin ^ FLIP[colour])


def ends_of(colour: int, action: int) -> tuple[int, int]:
    """The origin and the target."""
    origin = action & 63
    target = origin + int(_OFFSETS[action >> 6])
    return origin ^ FLIP[colour], target ^ FLIP[colour]


def kind_after(kind: int, target: int, action: int) -> int:
    """What the moving piece is once it has arrived."""
    if kind != PAWN or 8 <= target < 56:
        return kind
    plane = action >> 6
    return QUEEN if plane < _FIRST_UNDERPROMOTION else KNIGHT + (plane - _FIRST_UNDERPROMOTION) // 3
