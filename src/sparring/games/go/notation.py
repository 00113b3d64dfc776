"""Moves as the Go Text Protocol names them, and the board as text."""

import numpy as np

from sparring.games.go.board import BLACK, STONES, WHITE, inside, reach, size_of
from sparring.games.go.rules import margin
from sparring.rules import Counters, State, Thing

COLUMNS = "ABCDEFGHJKLMNOPQRST"
COLOURS = "BW"  # by seat


def vertex(size: int, cell: int) -> str:
    row, column = divmod(cell, size)
    return f"{COLUMNS[column]}{size - row}"


def vertices(size: int) -> list[list[str]]:
    return [[vertex(size, row * size + column) for column in range(size)] for row in range(size)]


def move_text(state: State, action: int) -> str:
    size = size_of(state.board)
    return "pass" if action == size * size else vertex(size, action)


def score_text(state: State) -> str:
    """As GTP and SGF give it: B+3.5, W+12, or 0 for a draw."""
    lead = margin(state)
    return f"{COLOURS[BLACK if lead > 0 else WHITE]}+{abs(lead):g}" if lead else "0"


def marks(state: State) -> list[list[str]]:
    cells = inside(state.board)
    has_stone = [cells & flags != 0 for flags in STONES]
    return np.select(has_stone, ["●", "○"], ".").tolist()


def score(state: State) -> list[float]:
    """With komi. Empty points count only at the end, since until then nobody's are sure."""
    points = [int(np.count_nonzero(state.board & flags)) for flags in STONES]
    if state.over:
        points = [len(inside(state.board)) ** 2 - reach(state.board, 1 - seat) for seat in range(2)]
    return [points[BLACK], points[WHITE] + state.komi]


def things(state: State, seat: int) -> list[Thing]:
    return [Counters("Komi", state.komi), Counters("Points", "area" if state.over else "stones")]


def draw(state: State) -> str:
    size = size_of(state.board)
    letters = f"   {' '.join(COLUMNS[:size])}"
    rows = [f"{size - row:2} {' '.join(cells)}" for row, cells in enumerate(marks(state))]
    return "\n".join([letters, *rows, _status(state)])


def _status(state: State) -> str:
    if state.over:
        return f"Komi {state.komi:g}, result {score_text(state)}"
    turn = f"Komi {state.komi:g}, {('●', '○')[state.seat]} to play"
    return f"{turn} after a pass" if state.passed else turn
