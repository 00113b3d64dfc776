"""A game's observations and actions as Gymnasium spaces."""

from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from sparring.native import Array
from sparring.rules import Game


def observation_space(game: Game) -> Box:
    largest = np.finfo(np.float32).max  # a game declares no bounds
    return Box(-largest, largest, game.observation_shape, np.float32)


def action_space(game: Game) -> Space[Any]:
    return MultiDiscrete(list(game.parts)) if game.parts[1:] else Discrete(game.parts[0])


class MaskedSpace(Space[Any]):
    """Actions whose `sample()` is legal, for the many tools that call it without a mask."""

    legal: Array  # bool [..., actions], which the environment keeps up to date
    bounds: Array  # see `Game.bounds`
    last_sample: Any = None  # the very object that `sample()` last gave without a mask

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        """Besides Gymnasium's own masks, it takes any that the environment gives."""
        if mask is None and probability is None:
            self.last_sample = self.draw(self.legal, self.np_random)
            return self.last_sample
        if probability is None and getattr(mask, "shape", None) == self.legal.shape:
            return self.draw(mask, self.np_random)
        return super().sample(mask, probability)

    def draw(self, legal: Array, rng: np.random.Generator) -> Any:
        """Each part evenly among its legal choices."""
        priorities = np.where(legal, rng.random(legal.shape), -1)
        parts = np.split(priorities, self.bounds[1:-1], axis=-1)
        choices = [part.argmax(axis=-1) for part in parts]
        return np.stack(choices, axis=-1) if choices[1:] else choices[0]


class _MaskedDiscrete(MaskedSpace, Discrete):
    pass


class _MaskedMultiDiscrete(MaskedSpace, MultiDiscrete):
    pass


class _MaskedBox(MaskedSpace, Box):
    pass


def masked_space(game: Game, games: int | None = None) -> MaskedSpace:
    """One that equals `action_space(game)` or, for several games, its `batch_space`."""
    parts = np.array(game.parts)
    space: MaskedSpace
    if games is None:
        space = _MaskedMultiDiscrete(parts) if len(parts) > 1 else _MaskedDiscrete(parts[0])
    elif len(parts) > 1:
        space = _MaskedBox(0, np.tile(parts - 1, (games, 1)), dtype=np.int64)
    else:
        space = _MaskedMultiDiscrete(parts.repeat(games))
    space.legal = np.ones(game.mask_size if games is None else (games, game.mask_size), bool)
    space.bounds = game.bounds
    return space
