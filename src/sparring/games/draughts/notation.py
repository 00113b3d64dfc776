"""Squares, moves and FEN as PDN writes them.

English checkers is written with numbers, from 1 (b8) to 32 (g1), and Russian with letters. Both
are read in either.
"""

import re
import string
from functools import lru_cache
from itertools import pairwise

from sparring.games.draughts import rules
from sparring.games.draughts.board import BLACK, CROWNING, WHITE, bit_of
from sparring.rules import State

# By bit, in the order of the numbers.
_NUMBERS = {bit_of(4 * (7 - n // 4) + n % 4): str(n + 1) for n in range(32)}
_NAMES = {bit_of(s): f"{'abcdefgh'[2 * (s % 4) + s // 4 % 2]}{s // 4 + 1}" for s in range(32)}
_BITS = {text: bit for texts in (_NUMBERS, _NAMES) for bit, text in texts.items()}
_ROWS = [[_BITS.get(file + rank, 0) for file in "abcdefgh"] for rank in "87654321"]
_CELLS = {bit: (row, column) for row in range(8) for column, bit in enumerate(_ROWS[row])}

# Russian texts often have the Cyrillic letters that look the same.
_PLAIN = str.maketrans("\u0430\u0441\u0435\u0445\u00d7:\u2013\u2014", "acexxx--", string.whitespace)
_TURNED = str.maketrans("abcdefgh12345678", "hgfedcba87654321")
_LETTERED = re.compile(r"[a-h\u0430\u0441\u0435][1-8]?", re.IGNORECASE)
_SQUARE = r"[a-h][1-8]|\d\d?"


def _text(state: State, bit: int) -> str:
    return (_NAMES if state.russian else _NUMBERS)[bit]


def move_text(state: State, action: int) -> str:
    piece, victim, landing = rules.route(state, action)
    origin = "" if state.jumper else _text(state, piece)
    return f"{origin}{'x' if victim else '-'}{_text(state, landing)}"


@lru_cache(maxsize=4096)
def squares_of(move: str) -> tuple[str, ...]:
    """By name; the first may be only a file, as in "cd4". Nothing, if it is no move."""
    move = move.lower().translate(_PLAIN).rstrip("!?")
    if not re.fullmatch(r"[a-h][1-8]?([-x]?[a-h][1-8])+|\d\d?([-x]\d\d?)+", move):
        return ()
    squares = (square.lstrip("0") for square in re.findall(f"{_SQUARE}|[a-h]", move))
    return tuple(_NAMES[_BITS[square]] if square in _BITS else square for square in squares)


def match_move(typed: str, move: str) -> bool:
    """Whether it has the move's two ends and, in order, any of the squares between."""
    given, (origin, *between, landing) = squares_of(typed), squares_of(move)
    if not given or given[0] not in (origin, origin[0]) or given[-1] != landing:
        return False
    remaining = iter(between)
    return all(square in remaining for square in given[1:-1])


def hops(move: str) -> list[int]:
    """How many rows each step or jump of a move crosses, as far as the text tells."""
    rows = [int(square[1]) for square in squares_of(move) if square in _BITS]
    return [abs(landing - origin) for origin, landing in pairwise(rows)]


def turned(text: str) -> str:
    """With its lettered squares as they are called from the other side. Numbers stay."""
    return _LETTERED.sub(
        lambda square: square[0].lower().translate(_PLAIN).translate(_TURNED), text
    )


def lettered(text: str) -> str:
    """With letters for the numbers of its squares."""
    return re.sub(r"\d+", lambda number: _NAMES[_BITS[number[0]]], text)


def read_fen(text: str, state: State) -> None:
    fen = re.sub(r'^\[FEN|[\s"\]]', "", text.upper()).rstrip(".")
    turn, *sides = fen.split(":")
    sides = [side for side in sides if not re.fullmatch(r"[HF]\d+", side)]  # move counters
    if turn not in ("W", "B") or sorted(side[:1] for side in sides) != ["B", "W"]:
        raise ValueError(
            "Give FEN with the mover first, as in W:W21,K5:B1,14; or the moves played."
        )
    state.colour, state.pieces, state.kings = "WB".index(turn), 0, 0
    for side in sides:
        colour = "WB".index(side[0])
        for entry in filter(None, side[1:].lower().split(",")):
            for bit in _read_squares(entry.removeprefix("k")):
                if bit & (state.pieces[WHITE] | state.pieces[BLACK]):
                    raise ValueError(f"Square {_text(state, bit)} is given twice.")
                state.pieces[colour] |= bit
                # A man on the far row has been crowned, whether or not the text says so.
                state.kings |= bit if entry.startswith("k") else bit & CROWNING[colour]


def _read_squares(text: str) -> list[int]:
    """One square, or a range of numbers."""
    ends = re.fullmatch(r"(\d\d?)-(\d\d?)", text)
    squares = list(map(str, range(int(ends[1]), int(ends[2]) + 1))) if ends else []
    squares = squares or [text.lstrip("0")]
    for square in squares:
        if square not in _BITS:
            raise ValueError(f"{square[:20]!r} is not a dark square of an 8 x 8 board.")
    return [_BITS[square] for square in squares]


def write_fen(state: State) -> str:
    names, kings = _NAMES if state.russian else _NUMBERS, int(state.kings)
    white, black = (
        ",".join("K" * bool(bit & kings) + text for bit, text in names.items() if bit & pieces)
        for pieces in state.pieces.tolist()
    )
    return f"{'WB'[state.colour]}:W{white}:B{black}"


def marks(state: State) -> list[list[str]]:
    (white, black), kings = state.pieces.tolist(), int(state.kings)

    def mark(bit: int) -> str:
        return (
            "○◇"[bit & kings > 0] if bit & white else "●◆"[bit & kings > 0] if bit & black else "."
        )

    return [[mark(bit) if bit else " " for bit in row] for row in _ROWS]


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    piece, _, landing = rules.route(state, action)
    return [_CELLS[landing]] if state.jumper else [_CELLS[piece], _CELLS[landing]]


def pieces(state: State) -> list[int]:
    """By seat."""
    return [int(state.pieces[rules.colour_of(state, seat)]).bit_count() for seat in range(2)]


def square_names(russian: bool) -> list[list[str]]:
    return [[(_NAMES if russian else _NUMBERS).get(bit, "") for bit in row] for row in _ROWS]


def draw(state: State) -> str:
    """Beside the English board, the numbers of its squares."""
    lines = []
    for rank, row, names in zip("87654321", marks(state), square_names(False), strict=True):
        board, numbers = " ".join(row), "".join(f"{name:>2}" for name in names)
        lines.append((f"{rank} {board}" if state.russian else f"{board}    {numbers}").rstrip())
    legend = f"White ○, Black ●, kings ◇ ◆. {('White', 'Black')[state.colour]} to move."
    return "\n".join([*lines, *["  a b c d e f g h"] * bool(state.russian), legend])
