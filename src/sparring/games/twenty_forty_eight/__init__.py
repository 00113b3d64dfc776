"""2048, a game for one. Its result is the score."""

from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field

from sparring.games.twenty_forty_eight import notation, rules
from sparring.native import Array
from sparring.rules import Game, Grid, View


def _turned(planes: Array, policy: Array, turns: int, flip: int) -> tuple[Array, Array]:
    if flip:
        planes = planes[:, ::-1]
        policy = policy[[rules.LEFT, rules.DOWN, rules.RIGHT, rules.UP]]
    return np.rot90(planes, turns, (1, 2)), np.roll(policy, -turns)


def game(size: Annotated[int, Field(ge=2, le=6)] = 4) -> Game:
    _identity, *images = product(range(2), range(4))
    # The tiles on n cells add up to less than 2 ** (n + 2). Each two plies add at least 2.
    max_length = min(2 ** (size * size + 2), rules.MAX_TOTAL)
    return Game(
        name="2048",
        description="Slide the tiles and merge equal ones, for as many points as you can.",
        state=[
            ("score", np.int32),
            ("total", np.int32),  # of the tiles
            ("board", np.int8, (size, size)),  # exponents of 2; 0 is empty
            ("due", np.int8),  # new tiles that have yet to appear
        ],
        initial={"due": 2},
        seats=1,
        actions=4,
        outcomes=2 * size * size,
        observation=(rules.TILE_PLANES + 1, size, size),
        max_length=max_length,
        mover=rules.mover,
        legal=rules.legal,
        play=rules.play,
        odds=rules.odds,
        resolve=rules.resolve,
        result=rules.result,
        observe=rules.observe,
        symmetries=[partial(_turned, turns=turns, flip=flip) for flip, turns in images],
        measures=("reached_2048", "largest_tile"),
        measure=rules.measure,
        move_text=notation.move_text,
        outcome_text=notation.outcome_text,
        match_move=notation.match_move,
        read_position=notation.read_position,
        write_position=notation.write_position,
        draw=notation.draw,
        grid=Grid(notation.marks, notation.clicks, style="tiles"),
        view=View(score=lambda state: [state.score], tell=notation.tell),
    )
