"""From a game as its author may write it to the one form that the engine knows.

That has a record for its state, a number of actions, an `observe`, and all its luck declared.
"""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from sparring.errors import RulesError, SparringError
from sparring.native import Array
from sparring.native.digest import digest
from sparring.rules.authored import RULES, widened
from sparring.rules.game import Game, unwritten
from sparring.rules.luck.lucky import draws_luck, lucky_fields
from sparring.rules.luck.stand_ins import redirect_luck
from sparring.rules.naming import are_names, named_fields
from sparring.rules.objects import boxing
from sparring.rules.observing import default_observation
from sparring.rules.plain import PlainState, failure
from sparring.rules.referee import play_plainly
from sparring.rules.secrets import Secrets

type Fields = dict[str, Any]  # of a `Game`

_GAMES, _PLIES, _LONGEST = 4, 600, 1500  # at least so many are sampled; and the most of one game
_SAMPLED = (
    "seats",
    "actions",
    "outcomes",
    "max_length",
    "endless",
    "initial",
    "hidden",
    "continuing",
)
_found: dict[str, Any] = {}


def completed(game: Fields) -> Fields:
    """Once complete, a game stays as it is."""
    if game["layout"]:
        return game | boxing.boxed_rules(game, game["layout"])
    if game["whole"] or game["unaided"] or hasattr(game["mover"], "declared"):
        return game
    try:
        return _completed(game)
    except SparringError:
        raise
    except Exception as error:
        raise failure(game["name"], error) from error


def _completed(game: Fields) -> Fields:
    record, actions = _as_record(game["state"]), list[Any]()
    in_play = redirect_luck(game["play"], game["deal"])
    if are_names(game["actions"]):
        named, actions = _refusing(game, named_fields)
        game = game | named
    if record is None:
        return _with_objects(game, in_play, actions)
    game = game | {"state": record}
    in_start = redirect_luck(game["start"]) and draws_luck(lambda: _try_start(game))
    if in_start or in_play:
        game = game | lucky_fields(game, in_start, in_play)
    return _with_observation(game) if game["observe"] is unwritten else game


def _as_record(state: Any) -> Any:
    """A list of fields, or None if the state is an object."""
    if isinstance(state, Mapping) and "formats" not in state:
        if not all(map(_is_field_type, state.values())):
            return None
        return [
            (name, *kind) if isinstance(kind, tuple) else (name, kind)
            for name, kind in state.items()
        ]
    if isinstance(state, np.dtype | Mapping | str):
        dtype = np.dtype(cast(Any, state))
        return [(name, dtype[name]) for name in dtype.names or ()]
    return list(state) if isinstance(state, list | tuple) else None


def _is_field_type(kind: Any) -> bool:
    kind = kind[0] if isinstance(kind, tuple) and len(kind) == 2 else kind
    is_number = isinstance(kind, type) and issubclass(kind, np.generic | int | float)
    return is_number or isinstance(kind, np.dtype)


def _try_start(game: Fields) -> None:
    dtype = np.dtype(game["state"])
    state = PlainState(dtype, np.zeros(dtype.itemsize, np.uint8))
    for name, value in game["initial"].items():
        state[name] = value
    game["start"](state)


def _with_objects(game: Fields, in_play: bool, actions: list[Any]) -> Fields:
    if game["observe"] is unwritten:
        raise _refusal(game, "a state that is not a record needs an `observe`")
    make, made = boxing.state_maker(game["state"], game["initial"]), []
    may_draw = redirect_luck(make, game["state"], game["start"])

    def set_up() -> None:
        made.append(make())
        if game["start"]:
            game["start"](made[0])

    in_start = draws_luck(set_up) and may_draw
    if isinstance(made[0], tuple | dict | list):
        raise _refusal(game, "`state` must make an object whose attributes can be changed")

    def boxed(fields: Fields, layout: Any) -> Fields:
        fields = fields | boxing.boxed_fields(fields, layout)
        return fields | lucky_fields(fields, in_start, in_play) if in_start or in_play else fields

    trial = boxing.trial_layout(game, type(made[0]), make, actions)

    def measure() -> boxing.Room:
        before = list(map(digest, shared := boxing.shared_instances(trial)))
        games = _sample(Game(**boxed(_for_sampling(game), trial)))
        for instance, held in zip(shared, before, strict=True):
            if digest(instance) != held:
                cause = f"the rules change a {type(instance).__name__} that a global holds"
                raise _refusal(game, f"{cause}, and so all games share. Make it in `start`")
        kept = [[words.tobytes()[: trial.size] for words in states[in_start:]] for states in games]
        return boxing.room_needed(game, trial, [list(map(trial.load, each)) for each in kept])

    return boxed(game, trial.with_fields(*_remembered(game, measure, make)))


def _with_observation(game: Fields) -> Fields:
    if game["hidden"] and not isinstance(game["hidden"], Secrets):
        raise _refusal(game, "`hidden=True` needs an `observe`. Without one, give `Secrets`")
    if game["observation"]:
        raise _refusal(
            game, "`observation` is the shape that `observe` fills in, and there is none"
        )
    blind = Game(**game | _BLIND)
    states = _remembered(game, lambda: np.vstack(_sample(widened(blind))), str(blind.dtype))
    return game | default_observation(blind, states)


def _remembered[Result](game: Fields, find: Callable[[], Result], state: Any) -> Result:
    """What samples of these rules show. One command may load a file several times."""
    key = digest(state, [game[name] for name in (*RULES, *_SAMPLED)])
    if len(_found) > 64:
        _found.clear()
    if key not in _found:
        _found[key] = find()
    return _found[key]


def _for_sampling(game: Fields) -> Fields:
    """Without all that names an attribute, since those have no fields yet."""
    at_once = getattr(game["hidden"], "simultaneous", False)
    plain = {"hidden": Secrets(simultaneous=at_once), "key": None, "continuing": None}
    return game | plain | _BLIND


def _see_nothing(state: Any, seat: int, out: Array) -> None:
    pass


_BLIND: Fields = {"observe": _see_nothing, "observation": 1, "symmetries": (), "action_cells": None}


def _sample(game: Game) -> list[Array]:
    """The states of some seeded random games."""
    games = list[Array]()
    while len(games) < _GAMES or sum(map(len, games)) < _PLIES:
        games.append(np.array([ply.state for ply in play_plainly(game, len(games), _LONGEST)]))
    return games


def _refusing(game: Fields, step: Any) -> Any:
    try:
        return step(game)
    except ValueError as error:
        raise _refusal(game, str(error)) from None


def _refusal(game: Fields, breach: str) -> RulesError:
    return RulesError(f"In the game {game['name']!r}, {breach}.")
