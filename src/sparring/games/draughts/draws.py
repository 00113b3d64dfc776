"""The draw rules: the WCDF's for English checkers, and article 7.2 of the FMJD-64's for Russian.

Draws that a player could claim happen by themselves. Limits are in plies.
"""

from sparring.games.draughts.board import BLACK, LONG_DIAGONAL, WHITE, bit_of, square_of
from sparring.native.bits import Bits, count_bits
from sparring.rules import State

ENGLISH_QUIET, RUSSIAN_QUIET = 80, 30  # 7.2.5
_DIAGONAL = 10  # 7.2.7
_NEVER = 1000


def count_quiet(state: State, quiet: bool, origin: Bits, landing: Bits) -> None:
    """After a move: count the plies in which only kings stepped, and look back for repeats."""
    state.repeats = 0
    if not quiet:
        state.quiet = 0
        return
    state.history[state.quiet, 0] = square_of(origin)
    state.history[state.quiet, 1] = square_of(landing)
    state.quiet += 1
    # Undo two plies at a time. The position is the same when neither side's squares differ.
    last, other = 0, 0
    for ply in range(state.quiet - 1, 0, -2):
        last ^= _ends(state, ply)
        other ^= _ends(state, ply - 1)
        state.repeats += last == 0 and other == 0


def _ends(state: State, ply: int) -> Bits:
    return bit_of(int(state.history[ply, 0])) | bit_of(int(state.history[ply, 1]))


def count_settled(state: State, material_changed: bool) -> None:
    """After a move: count the plies for which an ending has gone on."""
    if material_changed or _settled_limit(state) == _NEVER:
        state.settled = state.diagonal = 0
        return
    state.settled += 1
    weaker, stronger = _sides(state)
    holds = count_bits(weaker) == 1 and count_bits(stronger) == 3 and weaker & LONG_DIAGONAL != 0
    state.diagonal = state.diagonal + 1 if holds else 0


def _sides(state: State) -> tuple[Bits, Bits]:
    """The side with fewer pieces, then the other."""
    white, black = state.pieces[WHITE], state.pieces[BLACK]
    return (white, black) if count_bits(white) < count_bits(black) else (black, white)


def _settled_limit(state: State) -> int:
    """How long this ending may go on without a capture or a crowning."""
    weaker, stronger = _sides(state)
    if not (state.russian and weaker & state.kings and stronger & state.kings):
        return _NEVER
    if count_bits(weaker) == 1 and count_bits(stronger) <= 2:
        return 10  # 7.2.8
    if count_bits(weaker) == 1 and count_bits(stronger & state.kings) >= 3:
        return 30  # 7.2.4
    pieces = count_bits(weaker | stronger)
    return 60 if pieces <= 5 else 120 if pieces <= 7 else _NEVER  # 7.2.6


def nearness(state: State) -> float:
    """The greatest share of a limit that has been used."""
    quiet = state.quiet / len(state.history)
    if not state.settled:
        return quiet
    return max(quiet, state.settled / _settled_limit(state), state.diagonal / _DIAGONAL)


def is_drawn(state: State) -> bool:
    return state.repeats >= 2 or nearness(state) >= 1
