"""Any game of OpenSpiel, as an ordinary one. Its state is the list of its actions so far."""

import inspect
import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import batched
from typing import Any

from sparring.errors import SparringError, unknown
from sparring.native import Array
from sparring.rules import CHANCE, Game, State
from sparring.rules.limits import MAX_OBSERVATION
from sparring.rules.plain import bytes_of

PREFIX = "openspiel:"
_BASE = 255
_LONGEST = 2000  # plies, after which a game is cut short
_KEPT_NUMBERS = 10_000_000  # that the states which are kept may have in their observations


def _play(record: State, action: int) -> None:
    """This one compiles. An action takes two bytes, neither of them 0, as the padding is."""
    played, end = bytes_of(record), 0
    while played[end]:
        end += 2
    played[end], played[end + 1] = 1 + action // _BASE, 1 + action % _BASE


def _actions_in(played: bytes) -> Iterator[int]:
    return (_BASE * (high - 1) + low - 1 for high, low in batched(played, 2, strict=True))


def _library() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise SparringError(
            'OpenSpiel\'s games need the openspiel extra: pip install ".[openspiel]" in a clone.'
        ) from None
    return pyspiel


@cache
def definition_of(name: str) -> Callable[..., Game]:
    """A function whose parameters are those of OpenSpiel's game."""
    kinds = {kind.short_name.lower(): kind for kind in _library().registered_games()}
    if not (kind := kinds.get(name)):
        raise unknown("game of OpenSpiel", name, kinds)
    specified = sorted(kind.parameter_specification.items())
    usual = {
        n: v for n, v in specified if isinstance(v, bool | int | float | str) and n.isidentifier()
    }

    def game(**options: Any) -> Game:
        # One that is left out may follow from another, as Go's length does from its size.
        changed = {option: value for option, value in options.items() if value != usual[option]}
        return _adapted(PREFIX + name, _SpielRules(kind.short_name, changed))

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(n, keyword, default=v) for n, v in usual.items()]
    vars(game)["__signature__"] = inspect.Signature(parameters)
    return game


def _adapted(name: str, rules: _SpielRules) -> Game:
    game, kind = rules.game, rules.game.get_type()
    chance = {"outcomes": game.max_chance_outcomes(), "odds": rules.odds, "resolve": _play}
    longest = min(game.max_move_number(), _LONGEST)
    longest = longest if longest > 0 else _LONGEST
    return Game(
        name=name,
        description=kind.long_name,
        state=[("played", f"S{2 * longest}")],
        seats=game.num_players(),
        actions=game.num_distinct_actions(),
        observation=rules.shape,
        max_length=longest,
        endless=True,
        hidden=rules.is_hidden,
        mover=rules.mover,
        legal=rules.legal,
        play=_play,
        result=rules.result,
        observe=rules.observe,
        move_text=rules.action_text,
        outcome_text=rules.action_text,
        draw=rules.draw,
        **chance if chance["outcomes"] > 0 else {},
    )


def _load(name: str, options: dict[str, Any]) -> Any:
    """With its seats choosing in turn. Raises if it has what the adapter cannot take."""
    pyspiel = _library()
    kinds = pyspiel.GameType
    try:
        game = pyspiel.load_game(name, options)
    except (RuntimeError, IndexError, ValueError) as error:
        raise SparringError(f"OpenSpiel cannot load {name}: {str(error).strip()[:300]}") from None
    kind = game.get_type()
    widest = max(game.num_distinct_actions(), game.max_chance_outcomes())
    faults = {
        "it is a mean-field game": kind.dynamics == kinds.Dynamics.MEAN_FIELD,
        "it draws its own luck": kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "it has no tensor for a network to take": not (
            kind.provides_observation_tensor or kind.provides_information_state_tensor
        ),
        f"it has over {_BASE**2:,} actions or outcomes": widest > _BASE**2,
    }
    for fault in filter(faults.get, faults):
        raise SparringError(f"{PREFIX}{name} cannot be played: {fault}.")
    at_once = kind.dynamics == kinds.Dynamics.SIMULTANEOUS
    return pyspiel.convert_to_turn_based(game) if at_once else game


def _tensor(game: Any, is_hidden: bool) -> tuple[Any, tuple[int, ...]]:
    """An observer and its shape. It fills in an array, several times as fast as making a list."""
    from open_spiel.python import observation

    kind = game.get_type()
    recalls = kind.provides_information_state_tensor and (
        not kind.provides_observation_tensor
        or (is_hidden and game.information_state_tensor_size() < MAX_OBSERVATION - 8)
    )
    if recalls:
        observer = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE)
        return observer, game.information_state_tensor_shape()
    return observation.make_observation(game), game.observation_tensor_shape()


class _SpielRules:
    """OpenSpiel's states cannot be copied into bytes, so recent ones are kept, by their actions."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self.__digested__ = self._arguments = name, options
        self.game = game = _load(name, options)
        kind = game.get_type()
        self._states = {b"": game.new_initial_state()}
        self.is_hidden = kind.information != kind.Information.PERFECT_INFORMATION
        self._observer, shape = _tensor(game, self.is_hidden)
        # A further plane, or a number for each seat, says whose view it is.
        self._size, self._is_board = math.prod(shape), len(shape) == 3
        self.shape = (
            (shape[0] + 1, *shape[1:]) if self._is_board else (self._size + game.num_players(),)
        )
        self._has_running_score = kind.reward_model == kind.RewardModel.REWARDS

    def __reduce__(self) -> tuple[Any, ...]:
        return _SpielRules, self._arguments

    def mover(self, record: State) -> int:
        seat = self._state(record.played).current_player()
        return seat if seat >= 0 else CHANCE

    def legal(self, record: State, mask: Array) -> None:
        for action in self._state(record.played).legal_actions():
            mask[action] = True

    def odds(self, record: State, probabilities: Array) -> None:
        for outcome, chance in self._state(record.played).chance_outcomes():
            probabilities[outcome] += chance

    def result(self, record: State, scores: Array) -> bool:
        state = self._state(record.played)
        if (is_over := state.is_terminal()) or self._has_running_score:
            scores[:] = state.returns()
        return is_over

    def observe(self, record: State, seat: int, out: Array) -> None:
        self._observer.set_from(self._state(record.played), seat)
        numbers = out.ravel()
        numbers[: self._size] = self._observer.tensor
        if self._is_board:
            numbers[self._size :] = seat
        else:
            numbers[self._size + seat] = 1

    def action_text(self, record: State, action: int) -> str:
        """One word, which its number follows if another action is called the same."""
        state = self._state(record.played)
        words = {each: _word(state.action_to_string(each)) for each in state.legal_actions()}
        is_shared = sum(word.lower() == words[action].lower() for word in words.values()) > 1
        return f"{words[action]}#{action}" if is_shared or not words[action] else words[action]

    def draw(self, record: State, seat: int) -> str:
        state, kind = self._state(record.played), self.game.get_type()
        if not self.is_hidden or state.is_terminal():
            return str(state)
        if kind.provides_information_state_string:
            return state.information_state_string(seat)
        return state.observation_string(seat) if kind.provides_observation_string else ""

    def _state(self, played: bytes) -> Any:
        if (state := self._states.get(played)) is not None:
            return state
        states, known = self._states, len(played) - 2
        while (state := states.get(played[:known])) is None:
            known -= 2
        state = state.clone()
        for action in _actions_in(played[known:]):
            state.apply_action(action)
        if len(states) > _KEPT_NUMBERS / (self._size + 100):
            self._states = states = {b"": states[b""]}
        states[played] = state
        return state


def _word(text: str) -> str:
    return re.sub(r"[\s,;]+", "_", text.strip())
