"""The policy and value network, for training. `graph` builds the same function for evaluation."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.machine import has_bfloat16
from sparring.native import Array
from sparring.nets.mlp.shape import Shape
from sparring.nets.tensors import load_weights, picked_outputs, seeded, weights_of
from sparring.nets.weights import Weights


class SquaredRelu(torch.autograd.Function):
    """All in place, since this is the widest layer. Autograd would copy it several times."""

    @staticmethod
    def forward(context: Any, sums: Tensor) -> Tensor:
        context.mark_dirty(sums)
        context.squares = sums.relu_().square_().detach()
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return gradients[0].mul_(context.squares.sqrt_()).mul_(2)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = nn.Linear(width, width)
        self.outer = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.outer(self.inner(hidden).relu_()).add_(hidden).relu_()


class Mlp(nn.Module):
    """A wide layer of squared ReLUs, then a narrow residual MLP.

    Squaring makes a unit respond to several inputs together far more than to each alone, so it
    soon learns the patterns that board games turn on, at a small part of a convolution's cost.
    While it learns, it works in bfloat16 on a processor that has that.
    """

    centre: Tensor  # [inputs]: observations are standardised as (observation - centre) * gain
    gain: Tensor

    def __init__(self, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        self.register_buffer("centre", torch.zeros(shape.inputs))
        self.register_buffer("gain", torch.ones(shape.inputs))
        with seeded(seed):
            self.features = nn.Linear(shape.inputs, shape.features) if shape.features else None
            self.stem = nn.Linear(shape.features or shape.inputs, shape.width)
            self.blocks = nn.Sequential(*(Block(shape.width) for _ in range(shape.blocks)))
            self.head = nn.Linear(shape.width, shape.actions + shape.seats)
            self.after_head = nn.Linear(shape.width, shape.seats) if shape.afterstates else None

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [rows, actions], and values before tanh [rows, seats] from the mover on."""
        outputs = self.head(self._trunk(observations))
        return outputs[:, : self.shape.actions], outputs[:, self.shape.actions :]

    def for_moves(self, rows: Mapping[str, Tensor], sparse: bool) -> tuple[Tensor, Tensor]:
        """See `Model.for_moves`. If `sparse`, the other actions' logits are never computed."""
        hidden, moves = self._trunk(rows["observation"]), rows["moves"]
        seats = torch.arange(self.shape.seats, device=moves.device) + self.shape.actions
        wanted = torch.cat([moves, seats.expand(len(moves), -1)], dim=1)
        if sparse:
            outputs = picked_outputs(self.head, hidden[:, None], wanted)
        else:
            outputs = self.head(hidden).gather(1, wanted)
        logits, values = outputs.split([moves.shape[1], self.shape.seats], dim=1)
        if self.after_head:
            values = values.where(rows["legal"][:, :1], self.after_head(hidden))
        return logits, values

    def _trunk(self, observations: Tensor) -> Tensor:
        hidden = (observations - self.centre).mul_(self.gain)
        rough = torch.is_grad_enabled() and has_bfloat16()
        # Not the head, whose small differences decide between moves.
        with torch.autocast("cpu", torch.bfloat16, enabled=rough):
            if self.features:
                hidden = SquaredRelu.apply(self.features(hidden))
            hidden = self.blocks(self.stem(hidden).relu_())
        return hidden.float()

    def standardise(self, typical: Array) -> None:
        """Centre the inputs on `typical` observations, and scale them to a range of 2."""
        self.centre[:] = torch.tensor(typical.mean(axis=0))
        # By range and not by deviation, which would blow up an input that is seldom set.
        self.gain[:] = torch.tensor(2 / np.ptp(typical, axis=0).clip(min=1))

    def weights(self) -> Weights:
        return weights_of(self)

    def load(self, weights: Weights) -> None:
        load_weights(self, weights)
