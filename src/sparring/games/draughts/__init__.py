"""What English and Russian checkers share. The variant is a field of the state."""

from typing import Any

import numpy as np

from sparring.games.draughts import draws, notation, rules
from sparring.games.draughts.board import BLACK, WHITE
from sparring.rules import Game, Grid, View, sides

_MOST_PROGRESS = 24 * 7 + 24  # the steps of men, and the captures, that a game can hold


def variant(name: str, description: str, russian: bool) -> Game:
    quiet_plies = draws.RUSSIAN_QUIET if russian else draws.ENGLISH_QUIET
    players = [sides.WHITE, sides.BLACK] if russian else [sides.BLACK, sides.WHITE]
    position: list[Any] = [
        ("pieces", np.int64, 2),  # by colour
        ("kings", np.int64),
        ("taken", np.int64),  # in the move under way; they stay on the board until it ends
        ("jumper", np.int64),  # the piece that has to go on capturing
        ("colour", np.int8),  # to move
        ("russian", np.bool_),
        ("quiet", np.int8),  # plies since a man moved or a piece was taken
        ("settled", np.int8),  # Russian: plies with kings on both sides and the same material
        ("diagonal", np.int8),  # Russian: those of them with a lone king on the long diagonal
        ("repeats", np.int8),  # how often this position has occurred before
    ]
    return Game(
        name=name,
        description=description,
        state=[*position, ("history", np.int8, (quiet_plies, 2))],  # the quiet moves' two ends
        key=[field for field, *_ in position],
        continuing="jumper",
        initial={"russian": russian, "colour": WHITE if russian else BLACK},
        actions=rules.ACTIONS,
        observation=rules.OBSERVATION,
        max_length=(_MOST_PROGRESS + 1) * quiet_plies,
        start=rules.start,
        mover=rules.mover,
        legal=rules.legal,
        play=rules.play,
        result=rules.result,
        observe=rules.observe,
        move_text=notation.move_text,
        match_move=notation.match_move,
        read_position=notation.read_fen,
        write_position=notation.write_fen,
        draw=notation.draw,
        grid=Grid(
            notation.marks,
            notation.clicks,
            notation.square_names(russian),
            style="checkered",
            turned=[players.index(sides.BLACK)],
        ),
        view=View(sides=players, score=notation.pieces, unit="pieces"),
        colours={"●": "bold red", "◆": "bold red", "○": "bold yellow", "◇": "bold yellow"},
    )
