"""A game of simultaneous turns as an ordinary one, in which the seats choose in turn and in secret.

The choices wait in the state until all are made, and only then is the game's `play` called.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sparring.native import Array
from sparring.rules.limits import MAX_LENGTH
from sparring.rules.secrets import EVERYONE, Secrets

if TYPE_CHECKING:
    from sparring.rules.game import Game

type State = Any  # as in `game`, which imports this


def is_serialised(game: Game) -> bool:
    return "_choices" in (game.dtype.names or ())


def serialised_fields(game: Game, secrets: Secrets) -> dict[str, Any]:
    """Those that differ from the game's own."""
    added: list[tuple[Any, ...]] = [
        ("_choices", np.int32, (game.seats,)),  # of this turn so far: each action + 1, or 0
        ("_revealed", np.int32, (game.seats,)),  # likewise of the last turn, unless it was private
        ("_choosing", np.int8),  # the seat that is next, in a turn of everyone
    ]
    rules = _rules(game, secrets)
    for name, rule in rules.items():
        vars(rule)["declared"] = getattr(game, name)  # whose line a breach names
    return rules | {
        "state": game.fields_and(added),
        "key": None if game.key is None else [*game.key, *(name for name, *_ in added)],
        "max_length": min(game.max_length * game.seats, MAX_LENGTH),
        "hidden": replace(secrets, private=(*secrets.private, "_choices")),
    }


def _rules(game: Game, secrets: Secrets) -> dict[str, Callable[..., Any]]:
    mover, legal, play = game.mover, game.legal, game.play
    is_private, last = secrets.privacy_rule(), game.seats - 1

    def next_to_choose(state: State) -> Any:
        seat = mover(state)
        return state._choosing if seat == EVERYONE else seat

    def legal_for_chooser(state: State, mask: Array) -> Any:
        return legal(state, np.int64(next_to_choose(state)), mask)

    def choose(state: State, action: int) -> Any:
        state._choices[next_to_choose(state)] = action + 1
        if mover(state) == EVERYONE and state._choosing < last:
            state._choosing += 1
            return None
        actions, shown = np.empty(last + 1, np.int64), not is_private(state)
        for seat in range(last + 1):
            actions[seat] = state._choices[seat] - 1
            state._revealed[seat] = state._choices[seat] if shown else 0
            state._choices[seat] = 0
        state._choosing = 0
        return play(state, actions)

    return {"mover": next_to_choose, "legal": legal_for_chooser, "play": choose}
