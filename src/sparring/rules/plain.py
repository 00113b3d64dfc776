"""Running rules as plain Python: for text, and to explain what failed in compiled code."""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.errors import RulesError, SparringError
from sparring.native import Array
from sparring.rules.adapters import ODDS_TOLERANCE
from sparring.rules.calls import INSPECT, OBSERVE
from sparring.rules.game import CHANCE, DEAL, Game


class PlainState:
    """A view of a state's words with its fields as attributes.

    Unlike `numpy.record` it has no attributes of its own, such as `size`, to hide a field.
    """

    def __init__(self, game: Game, words: Array) -> None:
        vars(self)["_record"] = np.ndarray((), game.dtype, words)

    def __getattr__(self, name: str) -> Any:
        value = self._field(name)
        return value if value.ndim else value[()]

    def __setattr__(self, name: str, value: Any) -> None:
        self._field(name)[...] = value

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __str__(self) -> str:
        return ", ".join(f"{name}={self[name].tolist()}" for name in self._record.dtype.names)

    def _field(self, name: str) -> Array:
        if name not in self._record.dtype.names:
            raise AttributeError(f"the state has no field {name!r}")
        return self._record[name]


def run_rule(game: Game, rule: Callable[..., Any], *arguments: Any) -> Any:
    """Call one of the game's functions; if it raises, name the line."""
    try:
        with np.errstate(over="ignore"):
            return rule(*arguments)
    except SparringError:
        raise
    except Exception as error:
        raise RulesError(f"The rules of {game.name} failed. {locate(error)}") from error


def locate(error: BaseException) -> str:
    """An exception with the innermost line of the user's own code, if there is one."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [f for f in frames if f.filename != __file__ and "site-packages" not in f.filename]
    theirs = [frame for frame in theirs if not frame.filename.startswith("<frozen")]
    place = f"{theirs[-1].filename}, line {theirs[-1].lineno}: " if theirs else ""
    return f"{place}{type(error).__name__}: {error}"


def plain_action(game: Game, action: int) -> Any:
    """An action as the rules take it: an integer, or an array of its parts."""
    return np.array(np.unravel_index(action, game.parts)) if len(game.parts) > 1 else action


def explain(game: Game, fault: Array) -> RulesError:
    """Repeat the call that `Handle.fault` records, to find out how it broke the contract."""
    function, argument = int(fault[0]), int(fault[1])
    state = PlainState(game, fault[2:].copy())
    where = f"The state was: {state}"[:600]
    breach = None
    try:
        if function == INSPECT:
            breach, _ = run_rule(game, _inspect, game, state)
        elif function == OBSERVE:
            run_rule(game, game.observe, state, argument, np.zeros(game.observation, np.float32))
        else:
            where = f"The action was {argument}. {where}"
            run_rule(game, _step, game, state, argument)
    except RulesError as error:
        return RulesError(f"{error}\n{where}")
    breach = breach or "a rule fails when compiled, but not as plain Python"
    return RulesError(f"In the game {game.name!r}, {breach}.\n{where}")


def rehearse(game: Game, start: Array) -> None:
    """Play a little of a game, so that a rule that raises as plain Python does so."""
    state = PlainState(game, start.copy())
    for _ in range(min(game.max_length, 100)):
        _, choices = run_rule(game, _inspect, game, state)
        if not choices:
            return
        run_rule(game, game.observe, state, 0, np.zeros(game.observation, np.float32))
        run_rule(game, _step, game, state, choices[0])


def _inspect(game: Game, state: PlainState) -> tuple[str | None, list[int]]:
    """How the state breaks the contract, if it does; and an action that may follow, if any."""
    scores = np.zeros(game.seats)
    if game.result(state, scores):
        within = (abs(scores) <= 1).all()
        return None if within else f"the result {scores} is not within -1 to 1", []
    seat = game.mover(state)
    if seat == DEAL and game.deal:
        return None, [0]
    if seat == CHANCE and game.odds:
        odds = np.zeros(game.outcomes)
        game.odds(state, odds)
        if (odds >= 0).all() and abs(odds.sum() - 1) <= ODDS_TOLERANCE:
            return None, [int(odds.argmax())]
        return f"the odds {odds} are not probabilities that sum to 1", []
    if not 0 <= seat < game.seats:
        needs = {CHANCE: "CHANCE without `odds`", DEAL: "DEAL without `deal`"}
        return f"`mover` gives {needs.get(seat, f'{seat}, which is not one of its seats')}", []
    mask = np.zeros(game.mask_size, bool)
    game.legal(state, mask)
    parts = np.split(mask, np.cumsum(game.parts)[:-1])
    if not all(map(np.any, parts)):
        return "an unfinished position has no legal move", []
    return None, [int(np.ravel_multi_index([part.argmax() for part in parts], game.parts))]


def _step(game: Game, state: PlainState, action: int) -> None:
    seat = game.mover(state)
    if seat == CHANCE and game.resolve:
        game.resolve(state, action)
    elif seat == DEAL and game.deal:
        game.deal(state, np.array([action], np.uint64))
    else:
        game.play(state, plain_action(game, action))
