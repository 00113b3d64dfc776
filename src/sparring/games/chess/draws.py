"""Threefold repetition, fifty moves and insufficient material. No draw has to be claimed."""

from sparring.games.chess.board import BISHOP, BIT, DARK, KING, KNIGHT, NONE
from sparring.games.chess.moves import occupied_squares
from sparring.native.bits import count_bits
from sparring.rules import State

QUIET_LIMIT = 100  # plies


def forget(state: State) -> None:
    """After a move that cannot be undone: no earlier position can come again."""
    state.reversible = state.repeats = 0


def remember(state: State, kind: int, origin: int, target: int) -> None:
    """After any other move."""
    state.history[state.reversible] = kind << 12 | origin << 6 | target
    state.reversible += 1
    state.repeats = _count_repeats(state)


def _count_repeats(state: State) -> int:
    """Undo the moves one by one, and keep the squares that then differ from the present.

    They differ in the pieces of the side that moved last, or in one of a kind's three bits.
    """
    side = low = middle = high = NONE
    repeats = 0
    for undone in range(state.reversible):
        move = int(state.history[state.reversible - 1 - undone])
        kind, ends = move >> 12, BIT[move >> 6 & 63] | BIT[move & 63]
        low ^= ends if kind & 1 else NONE
        middle ^= ends if kind & 2 else NONE
        high ^= ends if kind & 4 else NONE
        if undone % 2 == 0:
            side ^= ends
        elif not side | low | middle | high:
            repeats += 1
    return repeats


def _lacks_material(state: State) -> bool:
    """Beside the kings there is one knight, or at most bishops on squares of one colour."""
    others = occupied_squares(state) ^ state.pieces[KING]
    if others == state.pieces[BISHOP]:
        return not (others & DARK and others & ~DARK)
    return others == state.pieces[KNIGHT] and count_bits(others) == 1


def is_drawn(state: State) -> bool:
    return state.repeats >= 2 or state.quiet >= QUIET_LIMIT or _lacks_material(state)
