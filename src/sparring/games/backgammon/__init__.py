"""Backgammon for money, without the cube. Black is seat 0."""

import numpy as np

from sparring.games.backgammon import display, features, notation, position_id, rules
from sparring.games.backgammon.board import BAR
from sparring.rules import Game


def game() -> Game:
    return Game(
        name="backgammon",
        description="Race your checkers home and bear them off; gammons count, with no cube.",
        state=[
            # By seat, as sets of points: see `board`. They follow from `checkers`.
            ("occupied", np.int32, 2),
            ("blocks", np.int32, 2),  # the opponent's points of two checkers or more
            ("targets", np.int32, 2),  # the opponent's blots
            ("checkers", np.int8, (2, BAR + 1)),
            ("dice", np.int8, 2),  # to be played, the larger first; a die left alone is both
            ("left", np.int8),  # how many dice that is; 0 before the roll
            ("ceiling", np.int8),  # the highest source that the move may still use
            ("seat", np.int8),
            ("moving", np.bool_),
            ("opening", np.bool_),
        ],
        initial={"opening": True},
        continuing="moving",
        actions=rules.PASS + 1,
        outcomes=len(rules.ROLLS),
        observation=features.SIZE,
        max_length=5000,
        endless=True,  # the two sides may go on hitting each other
        start=rules.start,
        mover=rules.mover,
        legal=rules.legal,
        play=rules.play,
        odds=rules.odds,
        resolve=rules.resolve,
        result=rules.result,
        observe=features.observe,
        move_text=notation.move_text,
        outcome_text=notation.outcome_text,
        match_move=notation.match_move,
        read_position=position_id.read_position,
        write_position=position_id.write_position,
        draw=display.draw,
        grid=display.GRID,
        view=display.VIEW,
        colours={"●": "bold red", "○": "bold yellow"},
    )
