"""Running rules as plain Python."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sparring.errors import RulesError, SparringError, locate
from sparring.native import Array
from sparring.native.jit import compiled_as
from sparring.native.luck import drop_stream
from sparring.native.memory import bytes_of_record
from sparring.rules.game import CHANCE, Game


class PlainState:
    """A view of a state's words with its fields as attributes.

    Unlike `numpy.record` it has no attributes of its own, such as `size`, to hide a field.
    """

    def __init__(self, dtype: np.dtype[Any], words: Array) -> None:
        vars(self)["_record"] = np.ndarray((), dtype, words)

    def __getattr__(self, name: str) -> Any:
        value = self._field(name)
        return value if value.ndim else value[()]

    def __setattr__(self, name: str, value: Any) -> None:
        self._field(name)[...] = value

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __str__(self) -> str:
        return ", ".join(f"{name}={self[name].tolist()}" for name in self._record.dtype.names)

    def _field(self, name: str) -> Array:
        try:
            return self._record[name]
        except KeyError, ValueError:
            raise AttributeError(f"the state has no field {name!r}") from None


@compiled_as(lambda state: lambda state: bytes_of_record(state))
def bytes_of(state: PlainState) -> Array:
    """Its memory, as uint8. Compiled, it takes a record."""
    return state._record.reshape(1).view(np.uint8)


def run_rule(game: Game, rule: Callable[..., Any], *arguments: Any) -> Any:
    """Call one of the game's functions; if it raises, name the line."""
    try:
        with np.errstate(over="ignore"):
            return rule(*arguments)
    except BaseException as error:
        drop_stream()
        if isinstance(error, SparringError) or not isinstance(error, Exception):
            raise
        raise failure(game.name, error) from error


def failure(game: str, error: BaseException) -> RulesError:
    return RulesError(f"The rules of {game} failed. {locate(error)}")


def field_values(game: Game, words: Array) -> dict[str, Any]:
    """The game's own fields, as Python's lists and numbers or as the objects that they hold."""
    if game.layout:
        return game.layout.values(words.tobytes())
    fields = PlainState(game.dtype, words)
    return {name: fields[name].tolist() for name in game.own_dtype.names or ()}


def authored_state(game: Game, words: Array) -> Any:
    """A copy, as the game's own functions know it."""
    if game.layout:
        return game.layout.load(words.tobytes()[: game.layout.size])
    return PlainState(game.dtype, words.copy())


def state_text(game: Game, words: Array) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in field_values(game, words).items())


def read_with(game: Game, reader: Callable[[str, Any], Any], text: str, state: PlainState) -> Any:
    """Like `run_rule`, but a `ValueError` is the text's fault and not the rules'."""
    try:
        return run_rule(game, reader, text, state)
    except RulesError as error:
        if isinstance(error.__cause__, ValueError):
            raise SparringError(str(error.__cause__)) from error.__cause__
        raise


def start_of(game: Game) -> Array:
    """The first state, uint64 [words]."""
    words = np.zeros(game.words, np.uint64)
    set_up(game, words)
    return words


def set_up(game: Game, words: Array) -> None:
    """Turn a state of zeros into the first one."""
    state = PlainState(game.dtype, words)
    for name, value in game.initial.items():
        run_rule(game, setattr, state, name, value)
    if game.start:
        run_rule(game, game.start, state)


def plain_action(game: Game, action: int) -> Any:
    """An action as the rules take it: an integer, or an array of its parts."""
    return np.array(np.unravel_index(action, game.parts)) if len(game.parts) > 1 else action


def action_text(game: Game, state: PlainState, action: int, mover: int) -> str:
    """The name of a seat's action, a chance outcome or a deal."""
    if mover == CHANCE and game.outcome_text:
        return str(run_rule(game, game.outcome_text, state, action))
    if mover >= 0 and game.move_text:
        return str(run_rule(game, game.move_text, state, plain_action(game, action)))
    if mover >= 0 and len(game.parts) > 1:
        return "/".join(str(part + 1) for part in plain_action(game, action))
    return str(action + 1)


def line_text(game: Game, plies: Iterable[tuple[Array, int, int]]) -> str:
    """A game's moves as `Position.read` takes them, from each ply's state, mover and action."""
    texts = []
    for words, mover, action in plies:
        state = PlainState(game.dtype, words.copy())
        goes_on = game.continuing and np.any(state[game.continuing])
        texts += ["" if goes_on else game.separator, action_text(game, state, action, mover)]
    return "".join(texts[1:])
