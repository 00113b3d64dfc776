"""Moves in UCI, which names them, and in Standard Algebraic Notation (SAN)."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sparring.games.chess import rules
from sparring.games.chess.actions import ends_of, kind_after
from sparring.games.chess.board import NAMES, PAWN
from sparring.games.chess.fen import LETTERS
from sparring.games.chess.moves import kind_at
from sparring.rules import Position, State
from sparring.rules.plain import run_rule

# A leading b may be a file or a bishop. In these spellings its case says which.
_B_FILE = re.compile(r"b(x[ac]|[1-8])")
_BISHOP = re.compile(r"B[1-8]?x?[a-h]")


class ChessMove(NamedTuple):
    """The parts of a move's text."""

    piece: str  # a capital, or nothing for a pawn
    origin: str
    target: str
    capture: str  # x, or nothing
    promotion: str  # a capital, or nothing
    castling: str  # O-O, O-O-O, or nothing


def _describe(state: State, action: int) -> ChessMove:
    origin, target = ends_of(state.seat, action)
    kind = kind_at(state, origin)
    promoted = kind_after(kind, target, action)
    castling = "O-O" if target > origin else "O-O-O"
    return ChessMove(
        piece="" if kind == PAWN else LETTERS[kind],
        origin=NAMES[origin],
        target=NAMES[target],
        capture="x" if rules.victim_square(state, kind, target) >= 0 else "",
        promotion="" if promoted == kind else LETTERS[promoted],
        castling=castling if rules.is_castling(kind, origin, target) else "",
    )


def uci(state: State, action: int) -> str:
    move = _describe(state, action)
    return move.origin + move.target + move.promotion.lower()


def san(position: Position, move: str) -> str:
    """The SAN of a legal move, which may be given in any notation."""
    [action], state = position.actions(move), position.plain()
    played = _describe(state, action)
    others = [_describe(state, other) for [other] in position.moves.values() if other != action]
    origin = _shortest_origin(played, others)
    promotion = f"={played.promotion}" if played.promotion else ""
    text = played.castling or played.piece + origin + played.capture + played.target + promotion
    return text + _check_mark(position.after(action))


def _shortest_origin(move: ChessMove, others: list[ChessMove]) -> str:
    file, rank = move.origin[0], move.origin[1]
    if not move.piece:
        return file if move.capture else ""
    alike = [other for other in others if (other.piece, other.target) == (move.piece, move.target)]
    for hint in ("", file, rank):
        if not any(hint in other.origin for other in alike):
            return hint
    return move.origin


def _check_mark(position: Position) -> str:
    if any(position.scores):
        return "#"
    return "+" if run_rule(position.game, rules.in_check, position.plain()) else ""


def find_actions(typed: str, state: State, actions: Sequence[int]) -> list[int]:
    """Those that SAN, UCI or long algebraic text may mean. Marks such as + are not checked."""
    text = typed.lower().rstrip("+#!?").replace("0", "o")
    moves = {action: _describe(state, action) for action in actions}
    by_piece = [action for action, move in moves.items() if text in _piece_spellings(move)]
    by_square = [action for action, move in moves.items() if text in _square_spellings(move)]
    if _B_FILE.match(typed):
        return by_square
    if _BISHOP.match(typed):
        return by_piece
    return by_piece or by_square


def _piece_spellings(move: ChessMove) -> list[str]:
    """Those that name the piece, in lower case: nf3, ngf3, ng1-f3, o-o."""
    if move.castling:
        return [move.castling.lower()]
    if not move.piece:
        return []
    origins = "", *move.origin, move.origin
    links = "", move.capture or "-"
    return [
        move.piece.lower() + origin + link + move.target for origin in origins for link in links
    ]


def _square_spellings(move: ChessMove) -> list[str]:
    """The rest: g1f3, g1-f3, e4, exd8=q. Without its new piece, a promotion fits all four."""
    starts = [move.origin + link for link in ("", "-", move.capture)]
    if not move.piece:
        starts.append(move.origin[0] + "x" if move.capture else "")
    promotion = move.promotion.lower()
    endings = ("", promotion, f"={promotion}") if promotion else ("",)
    return [start + move.target + ending for start in starts for ending in endings]
