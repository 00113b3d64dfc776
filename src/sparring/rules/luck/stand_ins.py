"""What takes the place of `random` and `np.random` in the modules of a game that uses them.

While one of its rules runs, a stand-in draws from the game's stream. Otherwise it is the real one.
"""

import random
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from types import ModuleType
from typing import Any

import numpy as np

from sparring.native.digest import names_in
from sparring.native.luck import has_stream
from sparring.rules.luck import samplers
from sparring.rules.reach import Binding, Reach

_EITHER: dict[str, Any] = {
    "random": samplers.fraction,
    "uniform": samplers.uniform,
    "shuffle": samplers.shuffle,
}
_ARRAYS = _EITHER | {"choice": samplers.array_choice, "permutation": samplers.permutation}
_COMPILED: dict[str, dict[str, Callable[..., Any]]] = {
    "random": _EITHER
    | {n: vars(samplers)[n] for n in ("randint", "randrange", "choice", "sample")},
    "np.random": _ARRAYS | {"rand": samplers.fraction, "randint": samplers.integers},
    "Generator": _ARRAYS | {"integers": samplers.integers},
}
_REAL = {"random": random, "np.random": np.random, "Generator": np.random.default_rng()}
_MAKERS = {"Random": "random", "RandomState": "np.random", "default_rng": "Generator"}


class _StreamRandom(random.Random):
    """Its other methods are built on these."""

    def random(self) -> float:
        return samplers.fraction()

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """The usual one keeps half of its draw for the next call."""
        return self.normalvariate(mu, sigma)

    def _randbelow(self, limit: int) -> int:
        if limit <= 2**53:
            return samplers.below(limit)
        return self.getrandbits(64 + limit.bit_length()) % limit

    def getrandbits(self, k: int) -> int:
        words = sum(samplers.below(2**32) << shift for shift in range(0, k, 32))
        return words >> -k % 32


def _general(library: str) -> Any:
    """A generator with all of that library's methods."""
    if library == "random":
        return _STREAM_RANDOM
    generator = np.random.default_rng(int(samplers.fraction() * 2**53))
    return generator if library == "Generator" else np.random.RandomState(generator.bit_generator)


_STREAM_RANDOM = _StreamRandom(0)


class Draw:
    """Stands in for one function."""

    def __init__(self, library: str, name: str) -> None:
        self._library, self._name = library, name
        self.compiled_form = _COMPILED[library].get(name)
        self.__digested__ = library, name, self.compiled_form

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        is_seeded = self._name in _MAKERS and any(
            seed is not None for seed in (*arguments, *keywords.values())
        )
        if is_seeded or not has_stream():
            return getattr(_REAL[self._library], self._name)(*arguments, **keywords)
        if self._name in _MAKERS:
            return library_named(_MAKERS[self._name])
        if self.compiled_form:
            with suppress(TypeError):  # of arguments that only the general one takes
                return self.compiled_form(*arguments, **keywords)
        return getattr(_general(self._library), self._name)(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return Draw, (self._library, self._name)


class Library:
    """Stands in for a module or a generator; or for `np`, whose `random` is then a stand-in."""

    is_module = True

    def __init__(self, name: str) -> None:
        self._name, self.__digested__ = name, (name, _COMPILED)

    def __getattr__(self, name: str) -> Any:
        value = getattr(np if self._name == "np" else _REAL[self._name], name)
        if self._name == "np":
            value = library_named("np.random") if name == "random" else value
        elif callable(value) and (name in _MAKERS or not isinstance(value, type)):
            value = Draw(self._name, name)
        return vars(self).setdefault(name, value)

    @cached_property
    def compiled_form(self) -> ModuleType:
        module = ModuleType(f"lucky {self._name}")
        if self._name == "np":
            vars(module).update({n: v for n, v in vars(np).items() if n[:2] != "__"})
            vars(module)["random"] = library_named("np.random").compiled_form
        else:
            vars(module).update(_COMPILED[self._name])
        return module

    def __reduce__(self) -> tuple[Any, ...]:
        return library_named, (self._name,)


@cache
def library_named(name: str) -> Library:
    return Library(name)


def libraries() -> list[Library]:
    return list(map(library_named, _REAL))


def redirect_luck(*rules: Any) -> bool:
    """Put stand-ins wherever these rules reach a random generator. Returns whether they do.

    Rules that seed one are left as they are: their draws are no luck.
    """
    found = [(each, new) for each in Reach(rules).bindings if (new := _stand_in_for(each))]
    if any("seed" in names_in(binding.function.__code__) for binding, _ in found):
        return False
    for binding, stand_in in found:
        binding.rebind(stand_in)
    return bool(found)


def _stand_in_for(binding: Binding) -> Draw | Library | None:
    value = binding.value
    if value is np or value is library_named("np"):
        return library_named("np") if "random" in names_in(binding.function.__code__) else None
    if isinstance(value, Draw | Library):
        return value
    if value is random or isinstance(value, random.Random):
        return library_named("random")
    if value is np.random or isinstance(value, np.random.RandomState):
        return library_named("np.random")
    if isinstance(value, np.random.Generator):
        return library_named("Generator")
    return _imported_functions().get(id(value))


@cache
def _imported_functions() -> dict[int, Draw]:
    """For `from random import shuffle`, by the function's id."""
    return {
        id(value): stand_in
        for library in ("random", "np.random")
        for name, value in vars(_REAL[library]).items()
        if name[0] != "_" and isinstance(stand_in := getattr(library_named(library), name), Draw)
    }
