"""The board in the terminal and in the browser, with White at the bottom."""

import numpy as np

from sparring.games.chess import fen, rules
from sparring.games.chess.actions import ends_of
from sparring.games.chess.board import BLACK, NAMES
from sparring.games.chess.moves import can_move
from sparring.rules import Counters, Event, Grid, State, Thing, View, sides

_WHITE, _BLACK = "♙♘♗♖♕♔", "♟♞♝♜♛♚"
_FIGURINES = str.maketrans(fen.LETTERS, _WHITE + _BLACK)
_WORTH = np.array([1, 3, 3, 5, 9, 0])

STYLES = dict.fromkeys(_WHITE, "bold yellow") | dict.fromkeys(_BLACK, "bold red")


def marks(state: State) -> list[str]:
    return [row.translate(_FIGURINES) for row in fen.rows(state)]


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    return [(7 - square // 8, square % 8) for square in ends_of(state.seat, action)]


def draw(state: State) -> str:
    ranks = [f"{8 - row} {' '.join(cells)}" for row, cells in enumerate(marks(state))]
    turn = f"{fen.COLOURS[state.seat]} to move{', in check' if rules.in_check(state) else ''}."
    return "\n".join([*ranks, "  a b c d e f g h", turn])


def checked_king(state: State) -> list[tuple[int, int]]:
    king = (_WHITE, _BLACK)[state.seat][-1]
    cells = [(row, cells.index(king)) for row, cells in enumerate(marks(state)) if king in cells]
    return cells if rules.in_check(state) else []


def material(state: State, seat: int) -> list[Thing]:
    counts = np.bitwise_count(
        (state.sides[:, None] & state.pieces).view(np.uint64)
    )  # [seats, kinds]
    return [Counters("Material", worth, side) for side, worth in enumerate(counts @ _WORTH)]


def tell(event: Event) -> str:
    after = event.after
    threat = ": check" if can_move(after) else ": checkmate"
    return f"{event.who} played {event.move}{threat if rules.in_check(after) else ''}."


GRID = Grid(
    marks,
    clicks,
    names=[NAMES[first : first + 8] for first in range(56, -1, -8)],
    style="checkered",
    turned=[BLACK],
    highlights=checked_king,
)
VIEW = View(
    material, [sides.WHITE._replace(marks=_WHITE), sides.BLACK._replace(marks=_BLACK)], tell=tell
)
