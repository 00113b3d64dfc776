"""The five rules. White is seat 0."""

from sparring.games.chess import draws, moves
from sparring.games.chess.actions import ends_of, kind_after, plain_action, underpromotion
from sparring.games.chess.board import BIT, FLIP, FORWARD, KING, KNIGHT, NONE, PAWN, QUEEN, ROOK
from sparring.native import Array
from sparring.native.bits import Bits, first_bit
from sparring.rules import State

# The planes that follow the seat's six kinds of piece and the opponent's six.
_ATTACKED, _CASTLING, _EN_PASSANT, _QUIET, _REPEATS = 12, 14, 15, 16, 17
OBSERVATION = (18, 8, 8)


def mover(state: State) -> int:
    return state.seat


def _allow(colour: int, kind: int, origin: int, targets: Bits, mask: Array) -> None:
    promotes = kind == PAWN and origin ^ FLIP[colour] >= 48
    while targets:
        target = first_bit(targets)
        mask[plain_action(colour, origin, target)] = True
        if promotes:
            for promoted in range(KNIGHT, QUEEN):
                mask[underpromotion(colour, origin, target, promoted)] = True
        targets &= targets - 1


def legal(state: State, mask: Array) -> None:
    allowed, pinned = moves.evasions(state), moves.pinned_pieces(state)
    takers = moves.en_passant_takers(state)
    for kind in range(KING):
        pieces = state.pieces[kind] & state.sides[state.seat]
        while pieces:
            origin = first_bit(pieces)
            targets = moves.piece_targets(state, kind, origin, allowed, pinned)
            targets |= state.en_passant if takers & BIT[origin] else NONE
            _allow(state.seat, kind, origin, targets, mask)
            pieces &= pieces - 1
    _allow(state.seat, KING, moves.king_square(state), moves.king_targets(state), mask)


def toggle(state: State, colour: int, kind: int, square: int) -> None:
    """Put this piece down, or pick it up."""
    state.sides[colour] ^= BIT[square]
    state.pieces[kind] ^= BIT[square]


def victim_square(state: State, kind: int, target: int) -> int:
    """Where a move to this square captures, or -1."""
    if kind == PAWN and state.en_passant & BIT[target]:
        return target - FORWARD[state.seat]
    return target if state.sides[1 - state.seat] & BIT[target] else -1


def is_castling(kind: int, origin: int, target: int) -> bool:
    return kind == KING and abs(target - origin) == 2


def offer_en_passant(state: State, passed: Bits) -> None:
    """Only a capture that is legal sets a position apart, as the rule of repetition has it."""
    state.en_passant = passed
    if not moves.en_passant_takers(state):
        state.en_passant = NONE


def _move_piece(state: State, kind: int, origin: int, target: int, action: int) -> None:
    toggle(state, state.seat, kind, origin)
    toggle(state, state.seat, kind_after(kind, target, action), target)
    if is_castling(kind, origin, target):
        toggle(state, state.seat, ROOK, origin + 3 if target > origin else origin - 4)
        toggle(state, state.seat, ROOK, (origin + target) // 2)


def play(state: State, action: int) -> None:
    origin, target = ends_of(state.seat, action)
    kind = moves.kind_at(state, origin)
    victim = victim_square(state, kind, target)
    disturbed = state.sides[state.seat] if kind == KING else BIT[origin]
    lost_rights = state.castling & (disturbed | BIT[target])
    progress = kind == PAWN or victim >= 0

    if victim >= 0:
        toggle(state, 1 - state.seat, moves.kind_at(state, victim), victim)
    _move_piece(state, kind, origin, target, action)
    state.castling ^= lost_rights

    state.quiet = 0 if progress else state.quiet + 1
    if progress or lost_rights or state.en_passant:
        draws.forget(state)
    else:
        draws.remember(state, kind, origin, target)

    state.move_number += state.seat
    state.seat = 1 - state.seat
    double_push = kind == PAWN and abs(target - origin) == 16
    offer_en_passant(state, BIT[(origin + target) // 2] if double_push else NONE)


def in_check(state: State) -> bool:
    return moves.checkers(state, moves.occupied_squares(state)) != 0


def result(state: State, scores: Array) -> bool:
    if moves.can_move(state):
        return draws.is_drawn(state)
    if in_check(state):
        scores[state.seat], scores[1 - state.seat] = -1, 1
    return True


def _show(squares: Bits, seat: int, plane: int, planes: Array) -> None:
    while squares:
        square = first_bit(squares) ^ FLIP[seat]
        planes[plane, square >> 3, square & 7] = 1
        squares &= squares - 1


def observe(state: State, seat: int, planes: Array) -> None:
    occupied = moves.occupied_squares(state)
    for side in range(2):
        colour = seat ^ side
        for kind in range(6):
            _show(state.pieces[kind] & state.sides[colour], seat, 6 * side + kind, planes)
        _show(moves.attacked_by(state, colour, occupied), seat, _ATTACKED + side, planes)
    _show(state.castling, seat, _CASTLING, planes)
    _show(state.en_passant, seat, _EN_PASSANT, planes)
    for row in range(8):
        for column in range(8):
            planes[_QUIET, row, column] = state.quiet / draws.QUIET_LIMIT
            planes[_REPEATS, row, column] = state.repeats
