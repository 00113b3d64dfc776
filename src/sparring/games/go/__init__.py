"""Go, with area scoring, positional superko and no suicide. Black is seat 0."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sparring.games.go import notation, rules, sgf
from sparring.games.go.board import MAX_SIZE
from sparring.games.squares import square_symmetries
from sparring.rules import Game, Grid, View, sides


def game(
    size: Annotated[int, Field(ge=2, le=MAX_SIZE)] = 9,
    komi: Annotated[float, Field(ge=-(MAX_SIZE**2), le=MAX_SIZE**2)] = 7.5,
) -> Game:
    points = (size + 2) ** 2
    max_length = max(3 * size * size, 100)
    position: list[Any] = [
        ("komi", np.float64),
        ("board", np.uint8, points),
        ("seat", np.int8),
        ("passed", np.bool_),  # whether the last move was a pass
        ("over", np.bool_),
    ]
    bookkeeping: list[Any] = [
        ("captured", np.uint8, points),  # the flags of every stone that was taken from each point
        ("links", np.int16, points),  # the next stone of the same group, in a ring
        ("plies", np.int16),
        ("hashes", np.int32, max_length + 1),  # of the stones, at the start and after each ply
    ]
    return Game(
        name="go",
        description="Surround territory and capture stones; the larger area wins.",
        state=position + bookkeeping,
        key=[field for field, *_ in position],
        initial={"komi": komi},
        actions=size * size + 1,
        observation=(rules.PLANES, size, size),
        max_length=max_length,
        start=rules.start,
        mover=rules.mover,
        legal=rules.legal,
        play=rules.play,
        result=rules.result,
        observe=rules.observe,
        symmetries=square_symmetries(),
        move_text=notation.move_text,
        read_position=sgf.read_position,
        write_position=sgf.write_position,
        writers={".sgf": sgf.write_game},
        draw=notation.draw,
        grid=Grid(notation.marks, names=notation.vertices(size), style="lines"),
        view=View(notation.things, [sides.BLACK, sides.WHITE], notation.score),
        colours={"●": "bold red", "○": "bold yellow"},
    )
