"""The 64 squares as bits, and what each piece attacks. Bit 0 is a1, bit 7 is h1, and bit 63 is h8.

Bitboards are signed, so h8 makes one negative. They come from the tables here and never from
`1 << square`, which as plain Python would not fit.
"""

from collections.abc import Iterable

import numpy as np

from sparring.native import Array
from sparring.native.bits import Bits

WHITE, BLACK = range(2)
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
FLIP = (0, 56)  # by colour: `square ^ FLIP[colour]` is that square from this side of the board
FORWARD = (8, -8)
NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]

Step = tuple[int, int]  # in ranks, then files
DIRECTIONS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
LEAPS = [(2, 1), (1, 2), (-1, 2), (-2, 1), (-2, -1), (-1, -2), (1, -2), (2, -1)]

NONE = np.int64(0)
BIT = np.int64(1) << np.arange(64, dtype=np.int64)


def ray(square: int, step: Step) -> list[int]:
    """The squares that repeated steps lead to, as far as the edge."""
    rank, file = divmod(square, 8)
    places = ((rank + n * step[0], file + n * step[1]) for n in range(1, 8))
    return [8 * rank + file for rank, file in places if 0 <= rank < 8 and 0 <= file < 8]


def _bits(squares: Iterable[int]) -> Bits:
    return BIT[list(squares)].sum()


def _one_step(steps: list[Step]) -> Array:
    """By square, where any one of these steps leads."""
    return np.array([_bits(to for step in steps for to in ray(at, step)[:1]) for at in range(64)])


def _lines(step: Step) -> Array:
    """By square, the rest of its line, both ways."""
    back = -step[0], -step[1]
    return np.array([_bits(ray(square, step) + ray(square, back)) for square in range(64)])


def _rays_and_gaps() -> tuple[Array, Array]:
    """By two squares in line: the ray from the first through the second, and what lies between."""
    rays, gaps = np.zeros((2, 64, 64), np.int64)
    for origin in range(64):
        for direction in DIRECTIONS:
            squares = ray(origin, direction)
            rays[origin, squares] = _bits(squares)
            gaps[origin, squares] = BIT[squares].cumsum() - BIT[squares]
    return rays, gaps


def _slides(spread: list[Bits]) -> Array:
    """By place on a line and the blockers on its inner six: the `spread` of each place reached."""
    slides = np.zeros((8, 64), np.int64)
    for origin, blockers, target in np.ndindex(8, 64, 8):
        if target != origin and not blockers << 1 & BETWEEN[origin, target]:
            slides[origin, blockers] |= spread[target]
    return slides


DARK = _bits(square for square in range(64) if square // 8 % 2 == square % 2)
PAWN_ATTACKS = np.array([_one_step([(ahead, -1), (ahead, 1)]) for ahead in (1, -1)])  # by colour
KNIGHT_ATTACKS, KING_ATTACKS = _one_step(LEAPS), _one_step(DIRECTIONS)
RAY, BETWEEN = _rays_and_gaps()

# Kindergarten bitboards: a multiplication gathers a line's inner squares in the top six bits.
_FILE_A, _FILE_B = _bits(range(0, 64, 8)), _bits(range(1, 64, 8))
_H2_TO_C7 = _bits(range(15, 51, 7))
_RANK, _DIAGONAL, _ANTIDIAGONAL = _lines((0, 1)), _lines((1, 1)), _lines((1, -1))
_FILES_REACHED = _slides([_FILE_A << file for file in range(8)])
_RANKS_REACHED = _slides(list(BIT[::8]))


def _across_files(square: int, line: Bits, occupied: Bits) -> Bits:
    blockers = (occupied & line) * _FILE_B >> 58 & 63
    return _FILES_REACHED[square & 7, blockers] & line


def _along_file(square: int, occupied: Bits) -> Bits:
    file = square & 7
    blockers = (occupied >> file & _FILE_A) * _H2_TO_C7 >> 58 & 63
    return _RANKS_REACHED[square >> 3, blockers] << file


def bishop_attacks(square: int, occupied: Bits) -> Bits:
    rising = _across_files(square, _DIAGONAL[square], occupied)
    return rising | _across_files(square, _ANTIDIAGONAL[square], occupied)


def rook_attacks(square: int, occupied: Bits) -> Bits:
    return _across_files(square, _RANK[square], occupied) | _along_file(square, occupied)


def attacks(colour: int, kind: int, square: int, occupied: Bits) -> Bits:
    if kind == PAWN:
        return PAWN_ATTACKS[colour, square]
    if kind == KNIGHT:
        return KNIGHT_ATTACKS[square]
    if kind == KING:
        return KING_ATTACKS[square]
    diagonal = bishop_attacks(square, occupied) if kind != ROOK else NONE
    straight = rook_attacks(square, occupied) if kind != BISHOP else NONE
    return diagonal | straight
