"""The MLP as a `Model`. Each of its evaluators loads its library only when it is wanted."""

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sparring.data import Batch
from sparring.nets.mlp.direct import DirectNetwork
from sparring.nets.mlp.layers import layers_of
from sparring.nets.mlp.shape import Shape
from sparring.nets.model import BatchNetwork, Cost, Model, Size
from sparring.nets.weights import Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

if TYPE_CHECKING:
    from onnx import ModelProto
    from torch import Tensor, nn

_SPARSE = 32  # actions for each legal one
_UNBATCHED = 2_000_000  # weights times rows, below which a batch is not worth its call


class MlpModel(Model):
    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        layers_of(weights)
        shape = Shape.of(weights, game.seats)
        model = cls(game, Size(shape.features, shape.width, shape.blocks, shape.afterstates))
        if shape != model.shape:
            raise ValueError(
                f"its network has {shape.inputs:,} inputs and {shape.layers[-1]:,} outputs, and "
                f"{game.name} needs {model.shape.inputs:,} and {model.shape.layers[-1]:,}"
            )
        after = [np.shape(weights.get(f"after_head.{name}", ())) for name in ("weight", "bias")]
        if shape.afterstates and after != [(game.seats, shape.width), (game.seats,)]:
            raise ValueError("its head for afterstates does not fit")
        return model

    def resized_for(self, weights: Weights) -> Self:
        return self.of(self.game, weights)

    @property
    def shape(self) -> Shape:
        return Shape(self.game.observation_size, self.game.mask_size, self.game.seats, *self.size)

    @property
    def cost(self) -> Cost:
        layers = self.shape.layers
        weights = sum(inputs * outputs for inputs, outputs in pairwise(layers))
        return Cost(weights, multiplications=weights, activations=sum(layers))

    def new_module(self, seed: int, near_uniform: bool = False) -> nn.Module:
        from sparring.nets.mlp.module import Mlp

        module = Mlp(self.shape, seed)
        module.standardise(survey(rules_of(self.game)).observations)
        if near_uniform:
            module.head.weight.data.mul_(0.1)
        return module

    def load(self, module: nn.Module, weights: Weights) -> None:
        """Those of another learner may differ in having a head for afterstates."""
        own = self.weights(module)
        shared = {name: array for name, array in weights.items() if "after_head" not in name}
        heads = {name: weights.get(name, own[name]) for name in own if "after_head" in name}
        super().load(module, shared | heads)

    def for_moves(self, module: Any, rows: Mapping[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = module.for_moves(rows, self._is_sparse)
        return logits, values, values.new_zeros(())

    @property
    def judges_afterstates(self) -> bool:
        return self.size.afterstates

    @property
    def _is_sparse(self) -> bool:
        """Whether so few of the actions are legal that it pays to pick out their weights."""
        return self.game.mask_size > _SPARSE * survey(rules_of(self.game)).widest

    def precisions(self, in_process: bool) -> tuple[str, ...]:
        return "int8", "fp32"

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        from sparring.nets.mlp.quantization import exact_evaluator, integer_evaluator

        if precision == "int8" and typical:
            return integer_evaluator(weights, self.game.seats, typical)
        return exact_evaluator(weights, self.game.seats)

    def agent_evaluator(self, weights: Weights) -> DirectNetwork:
        return DirectNetwork(weights, self.game.seats)

    def needs_batches(self, rows: float) -> bool:
        if self._is_sparse or self.judges_afterstates:
            return False
        return self.cost.weights * rows >= _UNBATCHED

    def export(self, weights: Weights) -> ModelProto:
        from sparring.nets.mlp.graph import PortableGraph

        return PortableGraph(weights, self.shape, self.game.observation_shape).model()
