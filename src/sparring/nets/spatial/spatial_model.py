"""The convolutional network as a `Model`. It loads each library only when that is wanted."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native.lanes import LANES
from sparring.nets.model import BatchNetwork, Cost, Model, Size
from sparring.nets.runtime import OnnxEvaluator
from sparring.nets.spatial.geometry import MAX_PLANES, Geometry, geometry_of
from sparring.nets.spatial.packed import PackedSpatial
from sparring.nets.spatial.parameters import block_names, geometry_in, weight_shapes
from sparring.nets.weights import Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

if TYPE_CHECKING:
    from onnx import ModelProto
    from torch import Tensor, nn


class SpatialModel(Model):
    """Its `width` is the channels."""

    has_foresight = True

    def __init__(self, game: Game, size: Size) -> None:
        super().__init__(game, Size(0, size.width, size.blocks))
        if size.width % LANES:
            raise SparringError(f"The spatial network's width is a multiple of {LANES}.")

    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        if missing := {*Geometry._fields, "places"} - weights.keys():
            raise ValueError(f"its weights lack {min(missing)}")
        geometry, channels = geometry_in(weights), weights["places"].shape[-1:]
        if not geometry.is_sound(game):
            raise ValueError(f"its network's board or actions are not those of {game.name}")
        if not channels or not channels[0] or channels[0] % LANES:
            raise ValueError("its network has no whole number of channels")
        model = cls(game, Size(0, channels[0], len(block_names(weights))))
        model.geometry = geometry
        for name, shape in model._shapes.items():
            if np.shape(weights.get(name, ())) != shape:
                raise ValueError(f"the weights of {name} do not fit {game.name}")
        return model

    def resized_for(self, weights: Weights) -> Self:
        return self.of(self.game, weights)

    @cached_property
    def geometry(self) -> Geometry:
        if not (geometry := geometry_of(self.game)):
            raise SparringError(
                f"network=spatial needs an observation of up to {MAX_PLANES} planes, each 3 x 3 "
                f"or larger. That of {self.game.name} has the shape {self.game.observation_shape}."
            )
        return geometry

    @property
    def cost(self) -> Cost:
        sizes = [(len(shape), math.prod(shape)) for shape in self._shapes.values()]
        on_each_cell = sum(size for axes, size in sizes if axes == 4)
        activations = self.size.width * (2 * self.size.blocks + 2)
        area = self.geometry.area
        return Cost(sum(size for _, size in sizes), area * on_each_cell, area * activations)

    def new_module(self, seed: int, near_uniform: bool = False) -> nn.Module:
        from sparring.nets.spatial.convolutions import SpatialNetwork

        module = SpatialNetwork(
            self.geometry, self.game.seats, self.size.width, self.size.blocks, seed
        )
        module.standardise(survey(rules_of(self.game)).observations)
        return module

    def for_moves(self, module: Any, rows: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        return module.for_moves(rows["observation"], rows["moves"], rows["later"])

    def precisions(self, in_process: bool) -> tuple[str, ...]:
        return "int8", "fp32"

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        if precision == "int8":
            return self.agent_evaluator(weights)
        return OnnxEvaluator(self.export(weights))

    def agent_evaluator(self, weights: Weights) -> PackedSpatial:
        return PackedSpatial(weights, self.game.observation_size, self.game.seats)

    def needs_batches(self, rows: float) -> bool:
        return False

    def export(self, weights: Weights) -> ModelProto:
        from sparring.nets.spatial.portable import SpatialGraph

        return SpatialGraph(weights, self.game.observation_shape, self.game.seats).model()

    @property
    def _shapes(self) -> dict[str, tuple[int, ...]]:
        return weight_shapes(self.geometry, self.game.seats, self.size.width, self.size.blocks)
