"""How an observation shows the choices made so far in a move of several parts."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from sparring.native import Array

if TYPE_CHECKING:
    from sparring.rules.game import Game, Shape, Symmetry

_FEW = 8  # choices beyond a part's cells that each get a plane of their own


class ChoiceView:
    """Numbers after the game's own observation, in which each choice sets a span to 1.

    If the observation is planes, so are these: a choice sets one cell, or a whole plane.
    The last part needs none, since it ends the move.
    """

    def __init__(self, game: Game) -> None:
        self._game, shape = game, game.observation_shape
        self._area = math.prod(shape[-2:]) if len(shape) > 1 else 1
        spans: list[tuple[int, int]] = []
        self.size = 0
        for choices in game.parts[:-1]:
            spans += _spans(self.size, choices, self._area)
            self.size = -(-spans[-1][1] // self._area) * self._area
        self.spans = np.array(spans, np.int64)  # [actions, 2]: where each starts and stops

    @property
    def observation(self) -> Shape | Mapping[str, Shape]:
        """The game's own, with the choices after it."""
        game = self._game
        if game.sections:
            return {**game.sections, "_chosen": self.size}
        size = game.observation_size + self.size
        if len(game.observation_shape) == 1:
            return size
        return size // self._area, *game.observation_shape[-2:]

    def action_cells(self) -> tuple[int, ...] | None:
        """Of the parts that are whole planes of choices, with at most a few more."""
        cells = [cell for choices in self._game.parts for cell in _cells(choices, self._area)]
        return tuple(cells) if self._area > 1 and max(cells) >= 0 else None

    def show(self, moves: Array) -> Array:
        """The first choices of moves, [rows, count], as these numbers [rows, size]."""
        shown, places = np.zeros((len(moves), self.size), bool), np.arange(self.size)
        for part, choices in enumerate(moves.T):
            spans = self.spans[self._game.bounds[part] + choices]
            shown |= (spans[:, :1] <= places) & (places < spans[:, 1:])
        return shown.astype(np.float32)

    def symmetries(self) -> Iterator[Symmetry]:
        """Those of the game's that keep each choice in its part, and each cell a cell."""
        game = self._game
        part_of = np.repeat(range(len(game.parts)), game.parts)
        widths = self.spans[:, 1] - self.spans[:, 0]
        for numbers, actions in game.permutations[1:]:
            sources = actions[: len(self.spans)]
            if (part_of[actions] != part_of).any() or (widths[sources] != widths).any():
                continue
            places = np.arange(self.size)
            for (start, stop), source in zip(self.spans, self.spans[sources], strict=True):
                places[start:stop] = range(*source)
            yield _symmetry(np.concatenate([numbers, game.observation_size + places]), actions)


def _spans(start: int, choices: int, area: int) -> list[tuple[int, int]]:
    others = choices % area if choices % area <= _FEW else 0
    widths = [1] * (choices - others) + [area] * others
    stops = start + np.cumsum(widths)
    return list(zip((stops - widths).tolist(), stops.tolist(), strict=True))


def _cells(choices: int, area: int) -> list[int]:
    planes, others = divmod(choices, area)
    if others > _FEW:
        return [-1] * choices
    return [*range(area)] * planes + [-1] * others


def _symmetry(numbers: Array, actions: Array) -> Symmetry:
    def rearrange(observation: Array, policy: Array) -> tuple[Array, Array]:
        return observation.ravel()[numbers].reshape(observation.shape), policy[actions]

    return rearrange
