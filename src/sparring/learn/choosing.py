"""Which learner suits a game, and whether its network needs a memory."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sparring.errors import SparringError
from sparring.learn.registry import find_learner
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.forgetting import forgetful_observation
from sparring.rules.game_tree import MAX_POSITIONS, is_walkable
from sparring.rules.recall import has_room_for_memory
from sparring.rules.sequencing import sequenced
from sparring.rules.survey import survey

_ANY_RUN = {"minutes", "iterations", "moves", "seed"}
_SOLVED_POSITIONS = MAX_POSITIONS // 4  # that `train` solves unasked


def choose_learner(game: Game, asked: Mapping[str, Any]) -> str:
    """`asked` has the user's settings. Those that only some learners have are a choice too."""
    name = str(asked.get("learner") or "").lower()
    solve = _flag("solve", asked.get("solve", None if name else game.settings.get("solve")))
    if name and solve is not None and solve != (name == "cfr"):
        raise SparringError(f"learner={name} and solve={str(solve).lower()} contradict each other.")
    if name or solve:
        return name or "cfr"
    if (suggested := game.settings.get("learner")) and str(suggested).lower() != "cfr":
        return str(suggested).lower()
    steps, seen = sequenced(game), survey(rules_of(game)).seen
    if len(steps.parts) > 1:
        return "ppo"
    if not game.hidden:
        return "alphazero"
    may_solve = solve is None and asked.keys() <= _ANY_RUN | {"target"}
    if may_solve and seen.is_duel and is_walkable(rules_of(steps), _SOLVED_POSITIONS):
        return "cfr"
    given = {**game.settings, **asked}
    of_ppo = _settings_of("ppo") - _settings_of("mmd")
    needs_ppo = given.keys() & of_ppo or given.get("network") == "lstm"
    return "mmd" if seen.is_contest and not needs_ppo else "ppo"


def needs_memory(game: Game, learner: str, asked: Mapping[str, Any]) -> bool:
    """Of the game in the form that this learner takes."""
    wanted = _flag("memory", asked.get("memory", game.settings.get("memory")))
    if wanted and not has_room_for_memory(game):
        raise SparringError(
            f"A memory needs moves of one part and a smaller observation than {game.name} has."
        )
    return learner == "mmd" and is_forgetful(game) if wanted is None else wanted


def is_forgetful(game: Game) -> bool:
    """Whether a memory would add to the observation."""
    return bool(game.hidden and has_room_for_memory(game) and forgetful_observation(rules_of(game)))


def _settings_of(learner: str) -> set[str]:
    return set(find_learner(learner).settings_class.model_fields)


def _flag(name: str, value: Any) -> bool | None:
    try:
        return None if value is None else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise SparringError(f"Setting {name}={value!r}: Input should be true or false.") from None
