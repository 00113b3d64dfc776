"""All that some rules can reach: the user's own functions, classes and constants."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from enum import EnumType
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from sparring.errors import is_users
from sparring.native.digest import function_in, is_library, names_in

_ATOMS = (type(None), bool, int, float, str, bytes)


class Binding(NamedTuple):
    """A name that a function uses, and does not define."""

    function: FunctionType
    name: str
    home: MutableMapping[str, Any] | CellType

    @property
    def value(self) -> Any:
        return self.home.cell_contents if isinstance(self.home, CellType) else self.home[self.name]

    def rebind(self, value: Any) -> None:
        if isinstance(self.home, CellType):
            self.home.cell_contents = value
        else:
            self.home[self.name] = value


class Reach:
    """In the same order in every process. It does not look inside a library's code."""

    def __init__(self, roots: Iterable[Any]) -> None:
        roots = [root for root in roots if root is not None]
        self._homes = {_package_of(function_in(root) or root) for root in roots}
        self.values: list[Any] = []
        self.functions: list[FunctionType] = []
        self.bindings: list[Binding] = []
        self._seen: set[Any] = set()
        waiting = [(root, frozenset[str]()) for root in roots]
        for value, names in waiting:
            visit = (id(value), names) if isinstance(value, ModuleType) else id(value)
            if type(value) not in _ATOMS and visit not in self._seen:
                self._seen.add(visit)
                self.values.append(value)
                waiting += self._neighbours(value, names)

    def _neighbours(self, value: Any, names: frozenset[str]) -> Iterator[tuple[Any, Any]]:
        """Each with the names that the code which uses it mentions."""
        if isinstance(value, FunctionType):
            if not self._is_theirs(value):
                return
            names, bindings = names_in(value.__code__), list(bindings_of(value))
            self.functions.append(value)
            self.bindings += bindings
            parts = [*(binding.value for binding in bindings), *(value.__defaults__ or ())]
        elif isinstance(value, ModuleType):
            mentioned = () if is_library(value) else sorted(names & vars(value).keys())
            parts = [vars(value)[name] for name in mentioned]
        else:
            parts = list(self._parts(value))
        yield from ((part, names) for part in parts)

    def _parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, type):
            if is_library(value):
                return ()
            machinery = "_" if isinstance(value, EnumType) else "__"
            members = (
                m for n, m in vars(value).items() if not n.startswith(machinery) or function_in(m)
            )
            named = value.__members__.values() if isinstance(value, EnumType) else ()
            return [*value.__bases__, *named, *members]
        if isinstance(value, partial):
            return [value.func, *value.args, *value.keywords.values()]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, Mapping):
            return [type(value), *value.keys(), *value.values()]
        if isinstance(value, tuple | list | set | frozenset):
            return [type(value), *value]
        if type(value).__module__.startswith("sparring."):
            return ()
        if function := function_in(value):
            return [function]
        fields = () if is_library(type(value)) else getattr(value, "__dict__", {}).values()
        return [type(value), *fields]

    def _is_theirs(self, function: FunctionType) -> bool:
        package = _package_of(function)
        is_at_home = package in self._homes and package != "sparring" and not is_library(function)
        return is_at_home or is_users(function.__code__.co_filename)


def bindings_of(function: FunctionType) -> Iterator[Binding]:
    """An attribute that is named like a global counts as a use of it."""
    code = function.__code__
    for name in sorted(names_in(code) & function.__globals__.keys()):
        yield Binding(function, name, function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if cell != CellType() and name != "__classdict__":
            yield Binding(function, name, cell)


def _package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]
