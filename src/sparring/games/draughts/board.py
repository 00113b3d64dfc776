"""The 32 dark squares as bits, and how pieces travel over them.

A spare bit after every second row makes each diagonal step the same shift everywhere, and catches
whatever steps over the side. Squares are counted in the same order, from 0 (a1) to 31 (h8).

    8    32  33  34  35
    7  27  28  29  30    (31)
    6    23  24  25  26
    5  18  19  20  21    (22)
    4    14  15  16  17
    3   9  10  11  12    (13)
    2     5   6   7   8
    1   0   1   2   3    (4)
"""

from sparring.native.bits import Bits, first_bit

WHITE, BLACK = range(2)  # White starts on rows 1 to 3
STEPS = (4, 5, -5, -4)  # by direction: White's two ways forward, then their opposites in reverse

BOARD = sum(1 << index for index in range(36) if index % 9 != 4)
CROWNING = (0xF << 32, 0xF)  # by colour
LONG_DIAGONAL = sum(1 << index for index in range(0, 36, 5))


def bit_of(square: int) -> Bits:
    return 1 << (square + (square + 4) // 8)


def square_of(bits: Bits) -> int:
    """Of the lowest bit."""
    index = first_bit(bits)
    return index - (index + 4) // 9


def shift(squares: Bits, step: int) -> Bits:
    return squares << step if step > 0 else squares >> -step


def slide(squares: Bits, step: int, empty: Bits) -> Bits:
    """The empty squares that lie on from these, as far as the first piece."""
    reached, squares = 0, shift(squares, step) & empty
    while squares:
        reached |= squares
        squares = shift(squares, step) & empty
    return reached


def piece_before(square: Bits, step: int, empty: Bits) -> Bits:
    """The nearest piece from which `step`s lead to this square."""
    square = shift(square, -step)
    while square & empty:
        square = shift(square, -step)
    return square


def victims(pieces: Bits, flying: Bits, step: int, prey: Bits, empty: Bits) -> Bits:
    """The prey that these pieces can jump in one direction. Those `flying` may come from afar."""
    return shift(pieces | slide(flying, step, empty), step) & prey & shift(empty, -step)
