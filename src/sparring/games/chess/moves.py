"""Where the pieces may go. Checks and pins are found first, so no move has to be tried."""

from sparring.games.chess.board import (
    BETWEEN,
    BISHOP,
    BIT,
    FLIP,
    FORWARD,
    KING,
    KNIGHT,
    KNIGHT_ATTACKS,
    NONE,
    PAWN,
    PAWN_ATTACKS,
    QUEEN,
    RAY,
    ROOK,
    attacks,
    bishop_attacks,
    rook_attacks,
)
from sparring.native.bits import Bits, count_bits, first_bit
from sparring.rules import State


def occupied_squares(state: State) -> Bits:
    return state.sides[0] | state.sides[1]


def kind_at(state: State, square: int) -> int:
    """Of the piece that is there."""
    for kind in range(KING):
        if state.pieces[kind] & BIT[square]:
            return kind
    return KING


def king_square(state: State) -> int:
    """The mover's."""
    return first_bit(state.pieces[KING] & state.sides[state.seat])


def attacked_by(state: State, colour: int, occupied: Bits) -> Bits:
    attacked = NONE
    for kind in range(6):
        pieces = state.pieces[kind] & state.sides[colour]
        while pieces:
            attacked |= attacks(colour, kind, first_bit(pieces), occupied)
            pieces &= pieces - 1
    return attacked


def _sliders_at(state: State, king: int, occupied: Bits) -> Bits:
    """The opponent's bishops, rooks and queens that only an `occupied` square would stop."""
    diagonal = bishop_attacks(king, occupied) & (state.pieces[BISHOP] | state.pieces[QUEEN])
    straight = rook_attacks(king, occupied) & (state.pieces[ROOK] | state.pieces[QUEEN])
    return (diagonal | straight) & state.sides[1 - state.seat]


def checkers(state: State, occupied: Bits) -> Bits:
    """The pieces that check the mover, were only these squares occupied."""
    king = king_square(state)
    pawns = PAWN_ATTACKS[state.seat, king] & state.pieces[PAWN]
    knights = KNIGHT_ATTACKS[king] & state.pieces[KNIGHT]
    leapers = (pawns | knights) & state.sides[1 - state.seat]
    return (leapers | _sliders_at(state, king, occupied)) & occupied


def evasions(state: State) -> Bits:
    """Where a piece other than the king must go to meet a check. With no check, anywhere."""
    checking = checkers(state, occupied_squares(state))
    if not checking:
        return ~NONE
    if count_bits(checking) > 1:
        return NONE
    return checking | BETWEEN[king_square(state), first_bit(checking)]


def pinned_pieces(state: State) -> Bits:
    king, pinned = king_square(state), NONE
    pinners = _sliders_at(state, king, state.sides[1 - state.seat])
    while pinners:
        shields = BETWEEN[king, first_bit(pinners)] & state.sides[state.seat]
        if count_bits(shields) == 1:
            pinned |= shields
        pinners &= pinners - 1
    return pinned


def en_passant_takers(state: State) -> Bits:
    """The capture empties two squares, so the pins that hold for other moves do not tell."""
    if not state.en_passant:
        return NONE
    target, takers = first_bit(state.en_passant), NONE
    victim = BIT[target - FORWARD[state.seat]]
    pawns = PAWN_ATTACKS[1 - state.seat, target] & state.pieces[PAWN] & state.sides[state.seat]
    while pawns:
        pawn = BIT[first_bit(pawns)]
        if not checkers(state, occupied_squares(state) ^ (pawn | victim | state.en_passant)):
            takers |= pawn
        pawns ^= pawn
    return takers


def _pushes(colour: int, pawn: int, empty: Bits) -> Bits:
    single = BIT[pawn + FORWARD[colour]] & empty
    if single and pawn ^ FLIP[colour] < 16:
        return single | BIT[pawn + 2 * FORWARD[colour]] & empty
    return single


def piece_targets(state: State, kind: int, origin: int, allowed: Bits, pinned: Bits) -> Bits:
    """For any piece but the king, and without en passant. `allowed` is from `evasions`."""
    occupied = occupied_squares(state)
    targets = attacks(state.seat, kind, origin, occupied) & ~state.sides[state.seat]
    if kind == PAWN:
        targets = targets & occupied | _pushes(state.seat, origin, ~occupied)
    if pinned & BIT[origin]:
        targets &= RAY[king_square(state), origin]
    return targets & allowed


def king_targets(state: State) -> Bits:
    king, occupied = king_square(state), occupied_squares(state)
    # The king is lifted, since it cannot hide behind itself.
    danger = attacked_by(state, 1 - state.seat, occupied ^ BIT[king])
    targets = attacks(state.seat, KING, king, occupied) & ~state.sides[state.seat] & ~danger
    rooks = state.castling & state.sides[state.seat]
    while rooks:
        rook = first_bit(rooks)
        target = king + 2 if rook > king else king - 2
        path = BIT[king] | BETWEEN[king, target] | BIT[target]
        if not (BETWEEN[king, rook] & occupied or path & danger):
            targets |= BIT[target]
        rooks &= rooks - 1
    return targets


def can_move(state: State) -> bool:
    allowed, pinned = evasions(state), pinned_pieces(state)
    for kind in range(KING):
        pieces = state.pieces[kind] & state.sides[state.seat]
        while pieces:
            if piece_targets(state, kind, first_bit(pieces), allowed, pinned):
                return True
            pieces &= pieces - 1
    return bool(state.en_passant or king_targets(state))
