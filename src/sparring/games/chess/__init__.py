"""Chess. Moves are named in UCI, and `san` gives one in Standard Algebraic Notation."""

from typing import Any

import numpy as np

from sparring.games.chess import display, fen, notation, rules
from sparring.games.chess.actions import ACTIONS
from sparring.games.chess.draws import QUIET_LIMIT
from sparring.games.chess.notation import san
from sparring.rules import Game

__all__ = ["game", "san"]

_MOST_PROGRESS = 16 * 6 + 30  # the steps of pawns, and the captures, that a game can hold

_POSITION: list[Any] = [
    ("sides", np.int64, 2),  # by colour
    ("pieces", np.int64, 6),  # by kind
    ("castling", np.int64),  # the rooks that still may
    ("en_passant", np.int64),  # the square that a pawn has just passed, if it can be taken there
    ("seat", np.int8),
    ("quiet", np.uint8),  # plies since a pawn moved or a piece was taken
    ("repeats", np.int8),  # how often this position has occurred before
]
_PAST: list[Any] = [
    ("reversible", np.int8),  # plies since the last move that cannot be undone
    ("history", np.int16, QUIET_LIMIT),  # their moves: kind, origin and target in 3, 6 and 6 bits
    ("move_number", np.int16),
]

game = Game(
    name="chess",
    description="Checkmate the king.",
    state=_POSITION + _PAST,
    key=[field for field, *_ in _POSITION],
    actions=ACTIONS,
    observation=rules.OBSERVATION,
    max_length=(_MOST_PROGRESS + 1) * QUIET_LIMIT,
    start=fen.start,
    mover=rules.mover,
    legal=rules.legal,
    play=rules.play,
    result=rules.result,
    observe=rules.observe,
    move_text=notation.uci,
    find_actions=notation.find_actions,
    read_position=fen.read_fen,
    write_position=fen.write_fen,
    draw=display.draw,
    grid=display.GRID,
    view=display.VIEW,
    colours=display.STYLES,
)
