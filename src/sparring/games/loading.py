"""Finding a game and giving it its options, and starting a new one."""

import dataclasses
import inspect
import re
import sys
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from sparring.errors import RulesError, SparringError, locate, unknown
from sparring.games import openspiel
from sparring.rules import Game

BUILT_IN = (
    "2048",
    "armada",
    "backgammon",
    "checkers",
    "chess",
    "connect-four",
    "go",
    "goofspiel",
    "hearts",
    "leduc-poker",
    "liars-dice",
    "negotiation",
    "othello",
    "pig",
    "russian-checkers",
    "tic-tac-toe",
)
TEMPLATES = ("board", "cards", "dice")
_MODULES = {"2048": "twenty_forty_eight", "armada": "armada.definition"}  # where the name is not it


def load_game(source: str | Path, /, **options: Any) -> Game:
    """A built-in game by name, or the `game` that a Python file defines.

    If `game` is a function, its parameters are the game's options. Text is converted to the type
    of a parameter's annotation, or else of its default.
    """
    source = _resolve(source)
    definition = _definition(source)
    values = _defaults(definition)
    for name, value in options.items():
        if name not in values:
            if not values:
                raise SparringError(f"Unknown option {name!r}: {Path(source).name} has no options.")
            raise unknown("option", name, values)
        kind = get_type_hints(definition, include_extras=True).get(name, type(values[name]))
        try:
            values[name] = TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            raise SparringError(f"Option {name}={value!r}: {error.errors()[0]['msg']}.") from None
    return _build(definition, source, tuple(values.items()))


def as_game(game: Game | str | Path) -> Game:
    return game if isinstance(game, Game) else load_game(game)


def is_built_in(source: str | Path | None) -> bool:
    """Whether the name alone loads the game, and runs nobody's file."""
    return isinstance(source, str) and (source in BUILT_IN or source.startswith(openspiel.PREFIX))


def file_name(game: Game) -> str:
    return Path(game.name).name.replace(openspiel.PREFIX, "openspiel-")


def new_game(name: str, template: str = "board") -> Path:
    """Write a small working game to NAME.py, which must not exist."""
    if (template := template.lower()) not in TEMPLATES:
        raise unknown("template", template, TEMPLATES)
    path = Path(name if name.lower().endswith(".py") else f"{name}.py").expanduser()
    if not re.fullmatch(r"\w[\w -]*", path.stem):
        raise SparringError(f"A game's name has letters, digits, - and _, unlike {name!r}.")
    if path.exists():
        raise SparringError(f"{path} exists already. Choose another name.")
    source = files("sparring.games").joinpath(f"templates/{template}.py").read_text("utf-8")
    with path.open("x", encoding="utf-8") as file:
        file.write(source.replace('name="starter"', f'name="{path.stem}"'))
    return path


def option_defaults(source: str | Path) -> dict[str, Any]:
    """The game's options, each with its default."""
    return _defaults(_definition(_resolve(source)))


def _resolve(source: str | Path) -> str | Path:
    name = str(source).strip().lower().replace("_", "-")
    if name in BUILT_IN:
        return name
    if name.startswith(openspiel.PREFIX):
        return str(source).strip().lower()
    path = Path(source).expanduser()
    if path.suffix.lower() != ".py":
        raise SparringError(
            f"{unknown('game', str(source), BUILT_IN)} Or give a .py file, or openspiel:NAME."
        )
    if not path.is_file():
        raise SparringError(f"There is no rules file {path}.")
    return path.resolve()


def _definition(source: str | Path) -> Game | Callable[..., Game]:
    if str(source).startswith(openspiel.PREFIX):
        return openspiel.definition_of(str(source).removeprefix(openspiel.PREFIX))
    module = run_file(source) if isinstance(source, Path) else _import(source)
    definition = getattr(module, "game", None)
    if not isinstance(definition, Game) and not inspect.isfunction(definition):
        raise RulesError(f"{source} must define `game`: a Game, or a function that returns one.")
    return definition


@cache
def _import(name: str) -> ModuleType:
    module = _MODULES.get(name, name.replace("-", "_"))
    return import_module(f"sparring.games.{module}")


def run_file(path: Path) -> ModuleType:
    """Run the user's file and the helpers beside it afresh, so that an edit takes effect."""
    module = ModuleType("sparring_rules")
    module.__file__ = str(path)
    before, was_off = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(path.parent))
    sys.modules[module.__name__] = module
    sys.dont_write_bytecode = True  # Python's own cache misses an edit within the same second
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except SparringError:
        raise
    except Exception as error:
        raise RulesError(f"{path} cannot be loaded. {locate(error)}") from error
    finally:
        sys.path.remove(str(path.parent))
        sys.dont_write_bytecode = was_off
        for name in set(sys.modules) - before:
            top = path.parent / name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            if file in (path, top.with_suffix(".py")) or file.is_relative_to(top):
                del sys.modules[name]
    return module


def load_function(file: str | Path, name: str) -> Callable[..., Any]:
    """A function that a Python file defines, such as a bot or a network."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise SparringError(f"There is no file {path}.")
    defined = vars(run_file(path.resolve()))
    if not callable(defined.get(name)):
        raise SparringError(f"{path} must define a function `{name}`.")
    return defined[name]


def _defaults(definition: Game | Callable[..., Game]) -> dict[str, Any]:
    if isinstance(definition, Game):
        return {}
    defaults = {name: p.default for name, p in inspect.signature(definition).parameters.items()}
    for name, default in defaults.items():
        if not isinstance(default, bool | int | float | str):
            raise RulesError(f"Option {name!r} needs a default: a number, text, True or False.")
    return defaults


@lru_cache(maxsize=64)  # the same Game, so that its rules are compiled once
def _build(
    definition: Game | Callable[..., Game], source: str | Path, options: tuple[tuple[str, Any], ...]
) -> Game:
    try:
        game = definition if isinstance(definition, Game) else definition(**dict(options))
    except SparringError:
        raise
    except Exception as error:
        raise RulesError(f"{source} cannot make its game. {locate(error)}") from error
    if not isinstance(game, Game):
        raise RulesError(f"In {source}, `game` must return a Game.")
    return dataclasses.replace(game, options=dict(options), source=source)
