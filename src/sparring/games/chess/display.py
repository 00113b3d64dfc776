"""The board in the terminal and in the browser, with White at the bottom."""

from sparring.games.chess import fen, rules
from sparring.games.chess.actions import ends_of
from sparring.games.chess.board import NAMES
from sparring.rules import Grid, State

_WHITE, _BLACK = "♙♘♗♖♕♔", "♟♞♝♜♛♚"
_FIGURINES = str.maketrans(fen.LETTERS, _WHITE + _BLACK)

STYLES = dict.fromkeys(_WHITE, "bold yellow") | dict.fromkeys(_BLACK, "bold red")


def marks(state: State) -> list[str]:
    return [row.translate(_FIGURINES) for row in fen.rows(state)]


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    return [(7 - square // 8, square % 8) for square in ends_of(state.seat, action)]


def draw(state: State) -> str:
    ranks = [f"{8 - row} {' '.join(cells)}" for row, cells in enumerate(marks(state))]
    turn = f"{fen.COLOURS[state.seat]} to move{', in check' if rules.in_check(state) else ''}."
    return "\n".join([*ranks, "  a b c d e f g h", turn])


GRID = Grid(marks, clicks, names=[NAMES[first : first + 8] for first in range(56, -1, -8)])
