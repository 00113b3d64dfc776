"""The attack dice. A pool counts them by [colour, face]."""

import numpy as np

from sparring.native import Array

COLOURS = ("red", "blue", "black")
FACES = ("blank", "hit", "crit", "accuracy", "double", "hitcrit")
RANGES = ("close", "medium", "long")  # on the ruler
ATTACK_RANGES = (*RANGES, "extreme")  # an ignition attack can reach beyond it
RED, BLUE, BLACK = range(3)
BLANK, HIT, CRIT, ACCURACY, DOUBLE, HITCRIT = range(6)
CLOSE, MEDIUM, LONG, EXTREME = range(4)

SIDES = np.array([[2, 2, 2, 1, 1, 0], [0, 4, 2, 2, 0, 0], [2, 4, 0, 0, 0, 2]])  # of 8
DAMAGE = (0, 1, 1, 0, 2, 2)  # by face, against a ship
CRITS = (0, 0, 1, 0, 0, 1)
MAX_DICE = 100


def reaches(colour: int, distance: int) -> bool:
    """Whether dice of this colour are gathered at this range."""
    return colour + distance <= 2


def icons(pool: Array, by_face: tuple[int, ...]) -> int:
    """The pool's DAMAGE or CRITS."""
    total = 0
    for colour in range(3):
        for face in range(6):
            total += int(pool[colour, face]) * by_face[face]
    return total


def face_on(colour: int, side: int) -> int:
    """The face on one of a die's sides, from 0 to 7."""
    face = 0
    while side >= SIDES[colour, face]:
        side -= SIDES[colour, face]
        face += 1
    return face
