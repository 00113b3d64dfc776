"""A solved game's policy, which is stored where a network would be."""

from typing import NamedTuple, NoReturn, Self

import numpy as np

from sparring.errors import SparringError
from sparring.native import Array
from sparring.nets.model import Model, Size
from sparring.nets.weights import Weights
from sparring.rules import Game

INFORMATION_STATES = "information_states"


class PolicyTable(NamedTuple):
    """A row for each information state, the likeliest first."""

    information_states: Array  # uint64 [rows]: see `rules.knowledge`
    views: Array  # uint64 [rows]: of the observation, for a position whose history is not known
    values: Array  # float32 [rows, seats]: the expected results, by seat
    starts: Array  # int64 [rows]: where its legal moves' probabilities begin
    probabilities: Array  # float32


class TableModel(Model):
    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        model = cls(game, Size())
        keys, views, values, starts, probabilities = model.table(weights)
        shapes = views.shape, starts.shape, values.shape
        if shapes != (keys.shape, keys.shape, (*keys.shape, game.seats)) or not len(keys):
            raise ValueError("its table's columns do not fit each other")
        if starts.min() < 0 or starts.max() >= len(probabilities) or not np.all(probabilities >= 0):
            raise ValueError("its table's probabilities are not whole")
        return model

    def table(self, weights: Weights) -> PolicyTable:
        if missing := set(PolicyTable._fields) - weights.keys():
            raise ValueError(f"its table lacks {min(missing)}")
        return PolicyTable._make(weights[name] for name in PolicyTable._fields)

    def export(self, weights: Weights) -> NoReturn:
        raise SparringError(
            "A solved run has a table, and no network to export. Train one with --set solve=false."
        )
