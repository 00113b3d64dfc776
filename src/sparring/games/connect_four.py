"""Connect Four. Columns are numbered 1 to 7.

Each seat's discs are the bits of an integer, column by column from the bottom. An empty row on
top keeps a line from running on into the next column.
"""

import numpy as np

from sparring.native import Array
from sparring.rules import Game, Grid, Side, State, View, winning_lines

ROWS, COLUMNS = 6, 7
STRIDE = ROWS + 1


def bit(row: int, column: int) -> int:
    return 1 << (column * STRIDE + row)


def has_four(discs: int) -> bool:
    fours = 0
    for direction in (1, STRIDE - 1, STRIDE, STRIDE + 1):
        pairs = discs & (discs >> direction)
        fours |= pairs & (pairs >> 2 * direction)
    return fours != 0


def mover(state: State) -> int:
    return state.moves % 2


def legal(state: State, mask: Array) -> None:
    filled = state.discs[0] | state.discs[1]
    for column in range(COLUMNS):
        mask[column] = not filled & bit(ROWS - 1, column)


def play(state: State, column: int) -> None:
    filled = state.discs[0] | state.discs[1]
    # Adding the bottom bit carries up through the column's discs to its first empty cell.
    state.discs[mover(state)] |= (filled + bit(0, column)) & ~filled
    state.moves += 1


def result(state: State, scores: Array) -> bool:
    last = 1 - mover(state)
    if has_four(state.discs[last]):
        scores[last], scores[1 - last] = 1, -1
        return True
    return state.moves == ROWS * COLUMNS


def observe(state: State, seat: int, planes: Array) -> None:
    mine, theirs = state.discs[seat], state.discs[1 - seat]
    for row in range(ROWS):
        for column in range(COLUMNS):
            planes[0, row, column] = mine & bit(row, column) != 0
            planes[1, row, column] = theirs & bit(row, column) != 0


def mirrored(planes: Array, policy: Array) -> tuple[Array, Array]:
    return planes[:, :, ::-1], policy[::-1]


def marks(state: State, discs: str = "●○") -> list[list[str]]:
    first, second = state.discs.tolist()

    def mark(cell: int) -> str:
        return discs[0] if first & cell else discs[1] if second & cell else "."

    return [[mark(bit(row, column)) for column in range(COLUMNS)] for row in reversed(range(ROWS))]


def landing(state: State, column: int) -> list[tuple[int, int]]:
    filled = int(state.discs[0] | state.discs[1])
    return [(sum(not filled & bit(row, column) for row in range(ROWS)) - 1, column)]


def draw(state: State) -> str:
    return "\n".join(" ".join(row) for row in [*marks(state, "XO"), "1234567"])


game = Game(
    name="connect-four",
    description="Drop discs into 7 columns of 6; four in a line wins.",
    state=[("discs", np.int64, 2), ("moves", np.int8)],
    actions=COLUMNS,
    observation=(2, ROWS, COLUMNS),  # my discs, then the opponent's; row 0 is the bottom
    max_length=ROWS * COLUMNS,
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    symmetries=[mirrored],
    draw=draw,
    grid=Grid(
        marks,
        landing,
        names=["1234567"],
        by_column=True,
        style="holes",
        highlights=lambda state: winning_lines(marks(state), 4),
    ),
    view=View(sides=[Side("Red", "#d92b2b", "●"), Side("Yellow", "#f5c518", "○")]),
    colours={"X": "bold red", "O": "bold yellow"},
)
