"""A game of several parts as an ordinary one, in which each part is an action.

Its actions are the parts' choices end to end. Its state is the game's own, followed by the choices
so far, and `play` is called once they are all made. Its rules are closures over the game's, so
they are compiled, and cached by digest, like any others.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from sparring.native import Array
from sparring.rules.choice_view import ChoiceView
from sparring.rules.limits import MAX_LENGTH, MAX_OBSERVATION

if TYPE_CHECKING:
    from sparring.rules.game import Game

type Rule = Callable[..., Any]
type State = Any  # as in `game`, which imports this; pickling a rule evaluates its annotations


@lru_cache(maxsize=64)  # the same Game, so that its rules are compiled once
def sequenced(game: Game) -> Game:
    """The game as search takes it: itself, if it has one part or could not show its choices."""
    if len(game.parts) == 1 or game.observation_size + ChoiceView(game).size > MAX_OBSERVATION:
        return game
    return replace(game, **sequenced_fields(game))


def unsequenced(game: Game) -> Game:
    """The game that players are given, of which this one may be the form that is learned."""
    game = game.unaided or game
    return game.whole if game.whole and not game.whole.has_dependent_parts else game


def sequenced_states(game: Game, states: Array, plies: Array) -> tuple[Array, Array]:
    """States [rows, words] and plies of the game, as those of its sequenced form."""
    steps = sequenced(game)
    wider = np.zeros((len(states), steps.words), np.uint64)
    wider[:, : game.words] = states
    if _needs_clock(game):
        steps.records(wider)["_plies"] = plies
    return wider, plies * len(game.parts)


def sequenced_fields(game: Game) -> dict[str, Any]:
    """Those that differ from the game's own."""
    view, count = ChoiceView(game), len(game.parts)
    added: list[tuple[Any, ...]] = [("_chosen", np.int32, (count - 1,)), ("_part", np.int8)]
    added += [("_plies", np.int32)] * _needs_clock(game)
    entropy = float(np.mean([part.entropy for part in game.named_parts]))
    part = game.named_parts[0]._replace(name="move", choices=game.mask_size, entropy=entropy)
    fields = {
        "whole": game,
        "state": game.fields_and(added),
        "key": None if game.key is None else [*game.key, *(name for name, *_ in added)],
        "continuing": "_part",
        "actions": (part._replace(matters=None, spoken=False),),
        "action_cells": view.action_cells() if game.action_cells is None else game.action_cells,
        "observation": view.observation,
        "symmetries": tuple(view.symmetries()),
        "max_length": count * min(game.max_length, MAX_LENGTH // count),
        "legal": _dependent_legal(game) if game.has_dependent_parts else _independent_legal(game),
        "play": _play(game, _counted(game.play) if _needs_clock(game) else game.play),
        "observe": _observe(game, view),
        "move_text": _at_the_last_part(game, game.move_text or _numbered, ""),
        "read_move": None,
        "agents": _agents(game),
    }
    if game.secrets:  # a seat knows its own choices by having made them
        fields["hidden"] = replace(game.secrets, unseen=(*game.secrets.unseen, "_chosen"))
    if game.grid and game.grid.clicks:
        fields["grid"] = game.grid._replace(clicks=_at_the_last_part(game, game.grid.clicks, ()))
    return fields | (_clocked_rules(game) if _needs_clock(game) else {})


def choices_so_far(state: State) -> Array:
    return state._chosen[: state._part].astype(np.int64)


def _whole_move(state: State, last_choice: int) -> Array:
    move = np.empty(len(state._chosen) + 1, np.int64)
    for part in range(len(state._chosen)):
        move[part] = state._chosen[part]
    move[-1] = last_choice
    return move


def _dependent_legal(game: Game) -> Rule:
    legal: Rule = game.legal
    bounds = game.bounds

    def legal_next(state: State, mask: Array) -> Any:
        own = mask[bounds[state._part] : bounds[state._part + 1]]
        return legal(state, own, choices_so_far(state))

    return legal_next


def _independent_legal(game: Game) -> Rule:
    legal, bounds = game.legal, game.bounds

    def legal_next(state: State, mask: Array) -> None:
        legal(state, mask)
        mask[: bounds[state._part]] = False
        mask[bounds[state._part + 1] :] = False

    return legal_next


def _play(game: Game, play: Rule) -> Rule:
    bounds, last = game.bounds, len(game.parts) - 1

    def play_part(state: State, action: int) -> Any:
        choice = action - bounds[state._part]
        if state._part < last:
            state._chosen[state._part] = choice
            state._part += 1
            return None
        move = _whole_move(state, choice)
        state._chosen[:] = 0  # so that equal positions have equal states
        state._part = 0
        return play(state, move)

    return play_part


def _observe(game: Game, view: ChoiceView) -> Rule:
    observe, mover, bounds, spans = game.observe, game.mover, game.bounds, view.spans
    size, shape = game.observation_size, game.observation_shape

    def show_choices(state: State, seat: int, out: Array) -> None:
        if state._part > 0 and seat == mover(state):  # they may be a secret from the others
            for part in range(state._part):
                action = bounds[part] + state._chosen[part]
                out[spans[action, 0] : spans[action, 1]] = 1

    def observe_sections(state: State, seat: int, out: State) -> Any:
        show_choices(state, seat, out._chosen)
        return observe(state, seat, out)

    def observe_array(state: State, seat: int, out: Array) -> Any:
        numbers = out.reshape(-1)
        show_choices(state, seat, numbers[size:])
        return observe(state, seat, numbers[:size].reshape(shape))

    return observe_sections if game.sections else observe_array


def _agents(game: Game) -> dict[str, Rule]:
    """Where the masks are given at once, an agent plays whole moves in the game itself."""
    agents = game.agents if game.has_dependent_parts else {}
    return {name: _agent(agent, game.bounds) for name, agent in agents.items()}


def _agent(agent: Rule, bounds: Array) -> Rule:
    def choose_next(state: State, mask: Array) -> int:
        start, stop = bounds[state._part], bounds[state._part + 1]
        return start + agent(state, mask[start:stop], choices_so_far(state))

    return choose_next


def _at_the_last_part(game: Game, describe: Rule, nothing: Any) -> Rule:
    """A move's text and clicks are its actions' joined, so the last one can give them all."""
    start = int(game.bounds[-2])

    def describe_part(state: State, action: int) -> Any:
        return describe(state, _whole_move(state, action - start)) if action >= start else nothing

    return describe_part


def _numbered(state: State, move: Array) -> str:
    return "/".join(str(choice + 1) for choice in move)


def _needs_clock(game: Game) -> bool:
    """A move takes more plies than a chance event, so plies no longer tell when to stop."""
    return game.endless and game.has_chance


def _counted(rule: Rule) -> Rule:
    def count_and_step(state: State, argument: Any) -> Any:
        state._plies += 1
        return rule(state, argument)

    return count_and_step


def _clocked_rules(game: Game) -> dict[str, Rule]:
    result, limit = game.result, game.max_length

    def result_in_time(state: State, scores: Array) -> bool:
        if result(state, scores):
            return True
        scores[:] = 0
        return state._plies >= limit

    chance = {"resolve": game.resolve, "deal": game.deal}
    return {"result": result_in_time} | {n: _counted(rule) for n, rule in chance.items() if rule}
