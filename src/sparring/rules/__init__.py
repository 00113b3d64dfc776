"""The contract that a game keeps, and helpers for its rules."""

from sparring.native.bits import count_bits, first_bit
from sparring.native.streams import random_below, random_fraction, shuffle
from sparring.rules.cells import (
    AROUND,
    HEXAGON,
    SIDES,
    connected_group,
    neighbours,
    run_length,
    spread,
    winning_lines,
)
from sparring.rules.game import CHANCE, DEAL, Game, Part, State
from sparring.rules.grid import Grid
from sparring.rules.piles import contents, pile, pop, push, remove
from sparring.rules.position import Position
from sparring.rules.secrets import EVERYONE, Secrets
from sparring.rules.view import Control, Counters, Dice, Event, Hand, Pile, Side, Thing, View

__all__ = [
    "AROUND",
    "CHANCE",
    "DEAL",
    "EVERYONE",
    "HEXAGON",
    "SIDES",
    "Control",
    "Counters",
    "Dice",
    "Event",
    "Game",
    "Grid",
    "Hand",
    "Part",
    "Pile",
    "Position",
    "Secrets",
    "Side",
    "State",
    "Thing",
    "View",
    "connected_group",
    "contents",
    "count_bits",
    "first_bit",
    "neighbours",
    "pile",
    "pop",
    "push",
    "random_below",
    "random_fraction",
    "remove",
    "run_length",
    "shuffle",
    "spread",
    "winning_lines",
]
