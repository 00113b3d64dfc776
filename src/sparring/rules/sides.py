"""The name and colour of each seat, also where a game declares none."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from string import digits

import numpy as np

from sparring.rules.board import board_of
from sparring.rules.game import Game
from sparring.rules.grid import Grid
from sparring.rules.luck.lucky import luck_to_come
from sparring.rules.position import Position
from sparring.rules.referee import play_plainly
from sparring.rules.view import Side

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
BLACK, WHITE = Side("Black", "#1b1f24", "●◆"), Side("White", "#f6f1e3", "○◇")
COLOURED = (
    Side("Blue", "#2f6fd0"),
    Side("Orange", "#d96c0d"),
    Side("Green", "#238a52"),
    Side("Purple", "#9145c4"),
    Side("Red", "#d0342c"),
    Side("Teal", "#12919b"),
    Side("Pink", "#d6528f"),
    Side("Grey", "#737b86"),
)
_PLIES = 60  # of a random game, in which to see whose pieces are whose


@lru_cache(maxsize=64)
def sides_of(game: Game) -> tuple[Side, ...]:
    """A game's own drawing knows nothing of colours, so beside one the seats go by their order."""
    if game.view.sides:
        declared = tuple(Side(*map(str, side)) for side in game.view.sides)
        return (declared + COLOURED[len(declared) :])[: game.seats]
    if game.seats == 1 or (game.view.things and not game.grid):
        return COLOURED[: game.seats]
    marks = _marks_by_seat(game, game.grid) if game.grid and not game.hidden else [""] * game.seats
    return tuple(_side_with(seat, own) for seat, own in enumerate(marks))


def _side_with(seat: int, marks: str) -> Side:
    for side in (BLACK, WHITE):
        if marks and marks[0] in side.marks:
            return side
    name = marks if len(marks) == 1 else f"{ORDINALS[seat].capitalize()} player"
    return COLOURED[seat]._replace(name=name, marks=marks)


def _marks_by_seat(game: Game, grid: Grid) -> list[str]:
    """A mark is a seat's if only that seat's moves put it on a cell."""
    plies = [ply for ply in play_plainly(game, 0, _PLIES) if not luck_to_come(game, ply.state)]
    boards = [np.ravel(board_of(Position(game, ply.state), grid).marks) for ply in plies]
    placers: dict[str, set[int]] = defaultdict(set)
    for ply, (before, after) in zip(plies, pairwise(boards), strict=False):
        for mark in after[before != after].tolist() if len(before) == len(after) else ():
            placers[mark].add(ply.mover)
    pieces = [mark for mark in placers if len(mark) == 1 and mark not in f". {digits}"]
    return ["".join(p for p in pieces if placers[p] == {seat}) for seat in range(game.seats)]
