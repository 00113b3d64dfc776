"""Othello. X (black) moves first. Bit 0 is a1, at the top left; bit 7 is h1, and bit 63 is h8."""

import re

import numpy as np

from sparring.games.squares import square_symmetries
from sparring.native import Array
from sparring.native.bits import Bits, count_bits, first_bit
from sparring.rules import Game, Grid, State, View
from sparring.rules.sides import BLACK, WHITE

PASS = 64
PASS_SPELLINGS = ("pa", "ps", "--", "")  # most records leave it out
NONE, ONE = np.uint64(0), np.uint64(1)
INNER = np.uint64(0x7E7E7E7E7E7E7E7E)  # columns b to g: a run along them cannot wrap around


def runs(sources: Bits, theirs: Bits, step: int) -> tuple[Bits, Bits]:
    """The unbroken runs of their discs that lead from `sources`, up the bits and down them."""
    theirs = theirs if step == 8 else theirs & INNER
    up, down = sources << step & theirs, sources >> step & theirs
    for _ in range(5):
        up |= up << step & theirs
        down |= down >> step & theirs
    return up, down


def openings(mine: Bits, theirs: Bits) -> Bits:
    """The empty squares on which my disc would flip some of theirs."""
    ends = NONE
    for step in (1, 7, 8, 9):
        up, down = runs(mine, theirs, step)
        ends |= up << step | down >> step
    return ends & ~(mine | theirs)


def flips(disc: Bits, mine: Bits, theirs: Bits) -> Bits:
    flipped = NONE
    for step in (1, 7, 8, 9):
        up, down = runs(disc, theirs, step)
        flipped |= (up if up << step & mine else NONE) | (down if down >> step & mine else NONE)
    return flipped


def mover(state: State) -> int:
    return state.seat


def legal(state: State, mask: Array) -> None:
    squares = state.openings
    mask[PASS] = not squares
    while squares:
        mask[first_bit(squares)] = True
        squares &= squares - ONE


def play(state: State, square: int) -> None:
    mine, theirs = state.discs[state.seat], state.discs[1 - state.seat]
    if square != PASS:
        flipped = flips(ONE << square, mine, theirs)
        mine, theirs = mine | flipped | ONE << square, theirs ^ flipped
    state.discs[state.seat], state.discs[1 - state.seat] = mine, theirs
    state.seat = 1 - state.seat
    state.openings = openings(theirs, mine)


def result(state: State, scores: Array) -> bool:
    if state.openings or openings(state.discs[1 - state.seat], state.discs[state.seat]):
        return False
    scores[0] = np.sign(count_bits(state.discs[0]) - count_bits(state.discs[1]))
    scores[1] = 0 - scores[0]
    return True


def observe(state: State, seat: int, planes: Array) -> None:
    for plane in range(2):
        discs = state.discs[seat ^ plane]
        while discs:
            square = first_bit(discs)
            planes[plane, square >> 3, square & 7] = 1
            discs &= discs - ONE


def move_text(state: State, square: int) -> str:
    return "pass" if square == PASS else f"{'abcdefgh'[square % 8]}{square // 8 + 1}"


def match_move(typed: str, move: str) -> bool:
    return move == "pass" and typed.lower() in PASS_SPELLINGS


def read_position(text: str, state: State) -> None:
    """64 squares from a1 to h8, then the mover. What follows a semicolon is a comment."""
    marks = re.sub(r"[\s/]", "", text.partition(";")[0]).upper()
    marks = marks.translate(str.maketrans("*B0W._", "XXOO--"))
    if not re.fullmatch("[XO-]{64}[XO]", marks):
        raise ValueError("Give 64 squares as X, O or -, then X or O to move; or the moves played.")
    for seat, mark in enumerate("XO"):
        state.discs[seat] = sum(1 << square for square in range(64) if marks[square] == mark)
    state.seat = "XO".index(marks[64])
    state.openings = openings(state.discs[state.seat], state.discs[1 - state.seat])


def write_position(state: State) -> str:
    black, white = state.discs.tolist()
    squares = ("-XO"[(black >> square & 1) + 2 * (white >> square & 1)] for square in range(64))
    return f"{''.join(squares)} {'XO'[state.seat]}"


def start(state: State) -> None:
    read_position(f"{'-' * 27}OX{'-' * 6}XO{'-' * 27} X", state)


def marks(state: State) -> list[str]:
    return re.findall(".{8}", write_position(state).translate(str.maketrans("XO-", "●○.")))


def draw(state: State) -> str:
    squares = write_position(state)[:64].replace("-", ".")
    rows = [f"{row + 1} {' '.join(squares[8 * row : 8 * row + 8])}" for row in range(8)]
    tally = f"X {squares.count('X')}, O {squares.count('O')}"
    return "\n".join(["  a b c d e f g h", *rows, tally])


game = Game(
    name="othello",
    description="Flank discs to flip them on an 8 x 8 board; the most discs win.",
    state=[("discs", np.uint64, 2), ("openings", np.uint64), ("seat", np.int8)],
    actions=PASS + 1,
    observation=(2, 8, 8),  # my discs, then the opponent's
    max_length=128,  # a pass is always followed by a disc
    start=start,
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    symmetries=square_symmetries(),
    move_text=move_text,
    match_move=match_move,
    read_position=read_position,
    write_position=write_position,
    draw=draw,
    grid=Grid(
        marks, names=[[file + row for file in "abcdefgh"] for row in "12345678"], style="felt"
    ),
    view=View(
        sides=[BLACK, WHITE], score=lambda state: np.bitwise_count(state.discs), unit="discs"
    ),
    colours={"X": "bold red", "O": "bold yellow"},
)
