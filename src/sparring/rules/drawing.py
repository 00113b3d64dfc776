"""How a position is shown where the game has no drawing of its own."""

from typing import Any

import numpy as np

from sparring.native import Array
from sparring.rules.compiled import rules_of
from sparring.rules.game import Game
from sparring.rules.knowledge import is_undeclared
from sparring.rules.plain import field_values
from sparring.rules.secrets import Secrets

_BRIEF: dict[str, Any] = {"separator": ", ", "formatter": {"float": "{:.3g}".format}}


def default_drawing(game: Game, state: Array, seat: int, is_over: bool) -> str:
    """The fields that the seat may see: at the end, all of them. A negative seat has no own."""
    if is_undeclared(game):
        return "No seat is to move." if seat < 0 or is_over else _observation(game, state, seat)
    secrets = Secrets() if is_over else game.secrets or Secrets()
    shown = []
    for name, value in field_values(game, state).items():
        if name in secrets.private and seat >= 0:
            shown.append(f"{name}[{seat}]={value[seat]!r}")
        elif name not in (*secrets.private, *secrets.unseen):
            shown.append(f"{name}={value!r}")
    return ", ".join(shown)


def _observation(game: Game, state: Array, seat: int) -> str:
    """Only `observe` knows what the seat may see."""
    seen = rules_of(game).observe(state[None], seat).reshape(game.observation_shape)
    shown = {name: game.by_section(seen)[name] for name in game.sections} or {"observation": seen}
    texts = (f"{name}={np.array2string(numbers, **_BRIEF)}" for name, numbers in shown.items())
    return "\n".join([f"Seat {seat} sees:", *texts])
