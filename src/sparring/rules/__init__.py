"""The contract that a game keeps, and its rules compiled."""

from sparring.native.bits import count_bits, first_bit
from sparring.native.streams import random_below, random_fraction, shuffle
from sparring.rules.game import CHANCE, DEAL, Game, Part, State
from sparring.rules.grid import Grid
from sparring.rules.position import Position
from sparring.rules.secrets import EVERYONE, Secrets

__all__ = [
    "CHANCE",
    "DEAL",
    "EVERYONE",
    "Game",
    "Grid",
    "Part",
    "Position",
    "Secrets",
    "State",
    "count_bits",
    "first_bit",
    "random_below",
    "random_fraction",
    "shuffle",
]
