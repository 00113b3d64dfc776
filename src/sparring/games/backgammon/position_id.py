"""Positions as GNU Backgammon's Position ID, then the dice, then the mover's colour.

The ID is 80 bits in base 64. It has the opponent and then the mover, each from point 1 to the bar:
a 1 for each checker, and a 0 to end each point.
"""

import re
from base64 import b64decode, b64encode

import numpy as np

from sparring.games.backgammon.board import BAR, CHECKERS, OFF, set_up
from sparring.games.backgammon.rules import give_dice
from sparring.native import Array
from sparring.rules import State

COLOURS = ("black", "white")  # by seat
_START = "start"  # before the opening roll, when neither side is the mover
_POSITION = re.compile(r"([A-Za-z0-9+/]{14})(?:[\s:]+([1-6])-?([1-6]))?(?:\s+(?i:(black|white)))?")


def position_id(state: State) -> str:
    sides = state.checkers[[1 - state.seat, state.seat], 1:]
    bits = "".join("1" * count + "0" for count in sides.ravel().tolist())
    return b64encode(int(bits[::-1], 2).to_bytes(10, "little")).decode().rstrip("=")


def write_position(state: State) -> str:
    if state.opening:
        return _START
    dice = ["{}{}".format(*state.dice)] if state.left else []
    return " ".join([position_id(state), *dice, COLOURS[state.seat]])


def read_position(text: str, state: State) -> None:
    if text.lower() == _START:
        return
    if not (found := _POSITION.fullmatch(text)):
        raise ValueError(
            "Give a Position ID, the dice and the mover, as in 4HPwATDgc/ABMA 31 black; "
            "or the rolls and moves played."
        )
    state.opening = False
    state.seat = COLOURS.index((found[4] or COLOURS[0]).lower())
    set_up(state, _read_sides(found[1])[[1 - state.seat, state.seat]])
    if found[2]:
        give_dice(state, int(found[2]), int(found[3]))


def _read_sides(text: str) -> Array:
    """The opponent's checkers and the mover's, [2, points]."""
    bits = f"{int.from_bytes(b64decode(text + '=='), 'little'):080b}"[::-1]
    counts = [len(run) for run in bits.split("0")]
    if len(counts) <= 2 * BAR or any(counts[2 * BAR :]):
        raise ValueError("The ID has more checkers than its points account for.")
    sides = np.zeros((2, BAR + 1), np.int64)
    sides[:, 1:] = np.reshape(counts[: 2 * BAR], (2, BAR))
    sides[:, OFF] = CHECKERS - sides.sum(axis=1)
    if sides[:, OFF].min() < 0:
        raise ValueError(f"A side has over {CHECKERS} checkers.")
    if sides[:, OFF].min() == CHECKERS:
        raise ValueError("The board has no checker.")
    if (sides[0, 1:BAR] * sides[1, BAR - 1 : OFF : -1]).any():
        raise ValueError("Both sides have checkers on one point.")
    return sides
