"""The contract that a game keeps, and its rules compiled."""

from sparring.native.bits import count_bits, first_bit
from sparring.native.streams import random_below, random_fraction
from sparring.rules.game import CHANCE, DEAL, Game, Part, State
from sparring.rules.grid import Grid
from sparring.rules.position import Position

__all__ = [
    "CHANCE",
    "DEAL",
    "Game",
    "Grid",
    "Part",
    "Position",
    "State",
    "count_bits",
    "first_bit",
    "random_below",
    "random_fraction",
]
