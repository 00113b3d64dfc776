"""Sending a game to another process, which may be unable to import its rules.

A packed game is a pickle: it is for a process that trusts the sender, and never for storing.
"""

import io
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, Self
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle

from sparring.data.locks import new_lock
from sparring.errors import SparringError
from sparring.native.digest import is_library
from sparring.rules.game import Game

_CACHED_FUNCTION = type(cache(print))
_INSTALLED = {"site-packages", "dist-packages"}

# Rules are compiled once for each Game object, so the same bytes must give the same object.
_packed: WeakKeyDictionary[Game, bytes] = WeakKeyDictionary()
_unpacked: WeakValueDictionary[bytes, Game] = WeakValueDictionary()
_lock = new_lock()  # a queue's thread may be packing while another forks


def pack_game(game: Game) -> bytes:
    """The game, with the user's own functions as code and not as names to import."""
    with _lock:
        if game not in _packed:
            _packed[game] = _dump(game)
        _unpacked.setdefault(_packed[game], game)
        return _packed[game]


def unpack_game(packed: bytes) -> Game:
    """The game that this process has for these bytes already, or else a new one."""
    with _lock:
        game = _unpacked.get(packed)
        if game is None:
            game = _unpacked[packed] = pickle.loads(packed)
            _packed[game] = packed
        return game


@dataclass(frozen=True)
class Portable:
    """Stands for a game in the state of an object: a deep copy shares it, and a pickle packs it."""

    game: Game

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (pack_game(self.game),)


def _arrive(packed: bytes) -> Portable:
    return Portable(unpack_game(packed))


def _dump(game: Game) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file, game).dump(game)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
        raise SparringError(
            f"The rules of {game.name} use something that cannot go to another process: {error}"
        ) from error
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Takes the user's functions, classes and modules by value, and libraries by name."""

    def __init__(self, file: io.BytesIO, game: Game) -> None:
        super().__init__(file)
        rules = (game.declared_rule(field.name) for field in fields(game))
        self._homes = {rule.__module__ for rule in rules if isinstance(rule, FunctionType)}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # whose file cloudpickle leaves out, but errors name
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ModuleType) and self._is_users(value):
            # Filled in once it exists, since the modules of a package may refer to each other.
            content = {name: item for name, item in vars(value).items() if name[:2] != "__"}
            return _new_module, (value.__name__,), content
        if isinstance(value, FunctionType | type | _CACHED_FUNCTION):
            home = sys.modules.get(value.__module__)
            if home is None or self._is_users(home):
                return self._by_value(value, home)
        return super().reducer_override(value)

    def _by_value(self, value: Any, home: ModuleType | None) -> Any:
        if isinstance(value, _CACHED_FUNCTION):  # which cloudpickle only ever names
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        with _registered(home):
            return super().reducer_override(value)

    def _is_users(self, module: ModuleType) -> bool:
        """Whether it is the user's own Python, which another process may not have."""
        package = module.__name__.partition(".")[0]
        if _file_of(module).suffix not in ("", ".py"):
            return False  # machine code cannot go by value
        if sys.modules.get(module.__name__) is not module:
            return True  # a helper of a rules file, which was run and forgotten
        if is_library(module) or package == "sparring":
            return False
        installed = _is_installed(sys.modules.get(package, module))
        return module.__name__ in self._homes or not installed


def _file_of(module: ModuleType) -> Path:
    """Or, of a package without an `__init__.py`, its folder."""
    folders = vars(module).get("__path__") or ()
    return Path(vars(module).get("__file__") or next(iter(folders), ""))


def _is_installed(package: ModuleType) -> bool:
    return not _INSTALLED.isdisjoint(_file_of(package).parts)


@contextmanager
def _registered(module: ModuleType | None) -> Iterator[None]:
    """Have cloudpickle take this module's members by value, and leave its registry as it was."""
    if module is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _new_module(name: str) -> ModuleType:
    return ModuleType(name)


def _with_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
