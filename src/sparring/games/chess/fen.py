"""Positions in Forsyth-Edwards Notation."""

import re

from sparring.games.chess import moves, rules
from sparring.games.chess.board import (
    BIT,
    BLACK,
    FLIP,
    FORWARD,
    KING,
    KNIGHT,
    NAMES,
    NONE,
    PAWN,
    WHITE,
)
from sparring.native.bits import count_bits, first_bit
from sparring.rules import State

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
LETTERS = "PNBRQKpnbrqk"  # by 6 * colour + kind
COLOURS = ("White", "Black")

_ROOK_HOMES = {"K": 7, "Q": 0, "k": 63, "q": 56}  # by castling right
_KING_HOME = 4
_AT_THE_START = (8, 2, 2, 2, 1, 1)  # by kind
_MOST_QUIET, _LAST_MOVE = 150, 9999


def start(state: State) -> None:
    read_fen(START, state)


def letter_at(state: State, square: int) -> str:
    """Of the piece there, or a dot."""
    for colour in (WHITE, BLACK):
        if state.sides[colour] & BIT[square]:
            return LETTERS[6 * colour + moves.kind_at(state, square)]
    return "."


def rows(state: State) -> list[str]:
    """From rank 8 down."""
    squares = "".join(letter_at(state, square) for square in range(64))
    return re.findall(".{8}", squares)[::-1]


def write_fen(state: State) -> str:
    board = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows(state)))
    rights = "".join(right for right, rook in _ROOK_HOMES.items() if state.castling & BIT[rook])
    passed = NAMES[first_bit(state.en_passant)] if state.en_passant else "-"
    return f"{board} {'wb'[state.seat]} {rights or '-'} {passed} {state.quiet} {state.move_number}"


def read_fen(text: str, state: State) -> None:
    fields = text.split()
    if len(fields) < 4 or "/" not in fields[0]:
        raise ValueError(f"Give FEN, as in {START}; or the moves played, from a legal first one.")
    board, turn, rights, passed, *counters = fields
    if turn.lower() not in ("w", "b"):
        raise ValueError(f"The side to move is w or b, not {turn[:20]!r}.")
    state.seat = "wb".index(turn.lower())
    _read_board(board, state)
    _check_material(state, WHITE)
    _check_material(state, BLACK)
    _check_checks(state)
    _read_castling(rights, state)
    _read_en_passant(passed.lower(), state)
    _read_counters(counters, state)


def _read_board(board: str, state: State) -> None:
    if stray := re.search(f"[^1-8/{LETTERS}]", board):
        raise ValueError(f"{stray[0]!r} is neither a piece nor a count of 1 to 8 empty squares.")
    ranks = re.sub(r"\d", lambda gap: "." * int(gap[0]), board).split("/")[::-1]
    if len(ranks) != 8:
        raise ValueError(f"The board has {len(ranks)} ranks, not 8.")
    for number, rank in enumerate(ranks, 1):
        if len(rank) != 8:
            raise ValueError(f"Rank {number} has {len(rank)} squares, not 8.")
        if number in (1, 8) and "p" in rank.lower():
            raise ValueError(f"A pawn cannot be on rank {number}.")
    state.sides = state.pieces = NONE
    for square, letter in enumerate("".join(ranks)):
        if letter != ".":
            rules.toggle(state, *divmod(LETTERS.index(letter), 6), square)


def _check_material(state: State, colour: int) -> None:
    counts = [count_bits(pieces & state.sides[colour]) for pieces in state.pieces]
    if counts[KING] != 1:
        raise ValueError(f"{COLOURS[colour]} has {counts[KING]} kings, not 1.")
    promoted = sum(max(0, counts[kind] - _AT_THE_START[kind]) for kind in range(KNIGHT, KING))
    if counts[PAWN] + promoted > _AT_THE_START[PAWN]:
        raise ValueError(f"{COLOURS[colour]} has over 8 pawns and promoted pieces.")


def _check_checks(state: State) -> None:
    occupied, waiting = moves.occupied_squares(state), 1 - state.seat
    if moves.attacked_by(state, state.seat, occupied) & state.pieces[KING] & state.sides[waiting]:
        raise ValueError(f"{COLOURS[waiting]} is in check, but is not to move.")
    checking = moves.checkers(state, occupied)
    leapers = checking & (state.pieces[PAWN] | state.pieces[KNIGHT])
    if count_bits(checking) > 2 or count_bits(leapers) > 1:
        raise ValueError(f"No one move gives all the checks that {COLOURS[state.seat]} is in.")


def _read_castling(rights: str, state: State) -> None:
    if not re.fullmatch("-|[KQkq]+", rights) or len(set(rights)) < len(rights):
        raise ValueError(f"The castling rights are some of KQkq, or -, not {rights[:20]!r}.")
    state.castling = NONE
    for right in rights.strip("-"):
        colour = WHITE if right.isupper() else BLACK
        king, rook = _KING_HOME ^ FLIP[colour], _ROOK_HOMES[right]
        if letter_at(state, king) + letter_at(state, rook) != ("KR", "kr")[colour]:
            raise ValueError(
                f"The castling right {right} needs {COLOURS[colour]}'s king on {NAMES[king]} "
                f"and rook on {NAMES[rook]}."
            )
        state.castling |= BIT[rook]


def _read_en_passant(name: str, state: State) -> None:
    state.en_passant = NONE
    if name == "-":
        return
    rank = "63"[state.seat]
    if not re.fullmatch(f"[a-h]{rank}", name):
        raise ValueError(f"The en passant square is on rank {rank}, or is -, not {name[:20]!r}.")
    passed, forward = NAMES.index(name), FORWARD[state.seat]
    path = "".join(letter_at(state, passed + step) for step in (forward, 0, -forward))
    if path != ("..p", "..P")[state.seat]:
        raise ValueError(f"No pawn can have just passed the en passant square {name}.")
    rules.offer_en_passant(state, BIT[passed])


def _read_counters(fields: list[str], state: State) -> None:
    """EPD has none. It may have operations in their place, such as `bm e4;`, which are skipped."""
    text = " ".join(fields)
    if not text or re.fullmatch(r"[A-Za-z].*;", text):
        return
    counters = re.fullmatch(r"(\d{1,9})(?: (\d{1,9}))?", text)
    if not counters:
        raise ValueError(f"FEN ends with the halfmove clock and move number, not {text[:40]!r}.")
    quiet, move_number = map(int, counters.groups("1"))
    if quiet > _MOST_QUIET:
        raise ValueError(f"The halfmove clock is at most {_MOST_QUIET}, not {quiet}.")
    if move_number > _LAST_MOVE:
        raise ValueError(f"The move number is at most {_LAST_MOVE}, not {move_number}.")
    state.quiet, state.move_number = quiet, max(move_number, 1)
