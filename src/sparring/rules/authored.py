"""The rules that an author wrote, inside the closures by which the engine adapts a game."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from types import CellType, FunctionType
from typing import Any

from sparring.rules.game import Game
from sparring.rules.state_views import WideView, shown_through

type Rule = Callable[..., Any]

# Those that the engine calls. `start` is among them only if it has luck in it.
RULES = (
    "mover",
    "legal",
    "play",
    "result",
    "observe",
    "odds",
    "resolve",
    "deal",
    "measure",
    "start",
)
CHANGING = frozenset({"play", "resolve", "deal", "start"})
TEMPLATES = ("adapters", "sequencing", "simultaneous", "secrets", "recall", "lucky", "observing")


def is_template(rule: Any) -> bool:
    """Whether it is the engine's own, and so always compiles."""
    module = rule.__module__ if isinstance(rule, FunctionType) else None
    return bool(module and module.startswith("sparring.rules.") and module.endswith(TEMPLATES))


def leaves_of(game: Game) -> dict[str, Rule]:
    leaves = {name: game.leaf_rule(name) for name in RULES}
    if not is_template(game.start):
        del leaves["start"]
    return {name: rule for name, rule in leaves.items() if rule and not is_template(rule)}


def with_leaves(game: Game, others: Mapping[str, Rule]) -> dict[str, Any]:
    """The game's rules by name, in which those others stand for the author's."""
    leaves = leaves_of(game)
    replacements = {id(leaves[name]): other for name, other in others.items()}

    def replaced(value: Any) -> Any:
        if id(value) in replacements or not is_template(value):
            return replacements.get(id(value), value)
        cells = tuple(CellType(replaced(cell.cell_contents)) for cell in value.__closure__ or ())
        clone = FunctionType(value.__code__, value.__globals__, None, value.__defaults__, cells)
        vars(clone).update({name: replaced(each) for name, each in vars(value).items()})
        return clone

    return {name: replaced(getattr(game, name)) for name in RULES}


def widened(game: Game, names: Collection[str] = RULES) -> Game:
    """For the referee: the game in which those rules see the state as they do when not compiled."""
    if game.layout or not names:
        return game
    view, leaves = WideView(game.own_dtype), leaves_of(game)
    others = {n: shown_through(view, leaves[n], n in CHANGING) for n in leaves if n in names}
    return replace(game, **with_leaves(game, others))
