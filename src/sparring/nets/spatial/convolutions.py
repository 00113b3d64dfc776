"""The convolutional network, for training. `kernels` and `portable` compute the same function."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sparring.machine import has_bfloat16
from sparring.native import Array
from sparring.nets.spatial.geometry import NO_CELL, Geometry
from sparring.nets.spatial.parameters import SUMMARY, pooling_factor
from sparring.nets.tensors import picked_outputs, seeded

_FORESIGHT = 3.0  # the weight of each plane's mean loss, beside the policy's
_MANY_KINDS = 32  # beyond which a head for every kind on every cell costs more than picking


class PooledBlock(nn.Module):
    """A residual block whose first layer also gets a bias from the whole board."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.pooled = nn.Linear(channels, channels)
        self.inner = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.outer = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, hidden: Tensor) -> Tensor:
        bias = self.pooled(hidden.mean(dim=(2, 3)))[:, :, None, None]
        return self.outer(self.inner(hidden).add_(bias).relu_()).add_(hidden).relu_()


class SpatialNetwork(nn.Module):
    """Residual blocks of 3 x 3 convolutions. An action's logit is read off its own cell.

    Values, and the logits of actions without a cell, come from the sum over the board.
    """

    sources: Tensor  # these three as in `Geometry`
    cells: Tensor
    kinds: Tensor
    gain: Tensor  # [planes]: brings each within -1 to 1
    floor: Tensor  # [planes]: the least that each then is
    foreseen: Tensor  # [planes]: 1 where cells differ, so that their future is worth predicting

    def __init__(
        self, geometry: Geometry, seats: int, channels: int, blocks: int, seed: int = 0
    ) -> None:
        super().__init__()
        height, width, planes = geometry.sources.shape
        self.seats = seats
        for name, array in geometry._asdict().items():
            self.register_buffer(name, torch.tensor(array))
        self.register_buffer("gain", torch.ones(planes))
        self.register_buffer("floor", torch.zeros(planes))
        self.register_buffer("foreseen", torch.ones(planes))
        with seeded(seed):
            self.stem = nn.Conv2d(planes, channels, 3, padding=1, bias=False)
            self.places = nn.Parameter(torch.zeros(height, width, channels))  # the stem's bias
            self.blocks = nn.Sequential(*(PooledBlock(channels) for _ in range(blocks)))
            self.cell_head = nn.Linear(channels, geometry.kind_count)
            self.summary = nn.Linear(channels, SUMMARY * channels)
            self.head = nn.Linear(SUMMARY * channels, geometry.loose_count + seats)
            self.later_head = nn.Linear(channels, planes)
        self.to(memory_format=torch.channels_last)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [rows, actions], and values before tanh [rows, seats] from the mover on."""
        features, loose, values = self._trunk(observations)
        every = torch.arange(len(self.cells), device=features.device).expand(len(features), -1)
        return self._pick(features, loose, every), values

    def for_moves(
        self, observations: Tensor, moves: Tensor, later: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of `moves` [rows, count] alone, the values, and its loss in foreseeing.

        Each cell of a later board says something about the position, and a result says one thing.
        """
        features, loose, values = self._trunk(observations)
        pick = self._multiply_picked if self.cell_head.out_features > _MANY_KINDS else self._pick
        planes = self._planes(later).flatten(1, 2)
        targets = ((planes - self.floor) / (1 - self.floor)).clamp_(0, 1)
        loss = functional.binary_cross_entropy_with_logits(
            self.later_head(features), targets, self.foreseen, reduction="sum"
        )
        return pick(features, loose, moves), values, _FORESIGHT * loss / features.shape[1]

    def standardise(self, typical: Array) -> None:
        planes = typical[:, self.sources.flatten(0, 1).numpy()]  # [rows, cells, planes]
        self.gain[:] = torch.tensor(1 / np.abs(planes).max(axis=(0, 1)).clip(min=1))
        self.floor[:] = torch.tensor(planes.min(axis=(0, 1)).clip(max=0)) * self.gain
        self.foreseen[:] = torch.tensor(np.ptp(planes, axis=1).any(axis=0))

    def _planes(self, observations: Tensor) -> Tensor:
        """[rows, height, width, planes]"""
        planes = observations.index_select(1, self.sources.flatten())
        return planes.view(-1, *self.sources.shape).mul_(self.gain)

    def _trunk(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features [rows, cells, channels], the logits of actions without a cell, and values."""
        planes = self._planes(observations).permute(0, 3, 1, 2)
        rough = torch.is_grad_enabled() and has_bfloat16()
        # Not the heads, whose small differences decide between moves.
        with torch.autocast("cpu", torch.bfloat16, enabled=rough):
            hidden = self.stem(planes).add_(self.places.permute(2, 0, 1)).relu_()
            hidden = self.blocks(hidden)
        features = hidden.permute(0, 2, 3, 1).flatten(1, 2).float()
        pooled = features.sum(dim=1) * pooling_factor(features.shape[1])
        outputs = self.head(self.summary(pooled).relu_())
        return features, outputs[:, : -self.seats], outputs[:, -self.seats :]

    def _pick(self, features: Tensor, loose: Tensor, moves: Tensor) -> Tensor:
        tied = self.cell_head(features).flatten(1)
        places = self.cells * self.cell_head.out_features
        places = places.where(self.cells != NO_CELL, tied.shape[1]) + self.kinds
        return torch.cat([tied, loose], dim=1).gather(1, places[moves])

    def _multiply_picked(self, features: Tensor, loose: Tensor, moves: Tensor) -> Tensor:
        cells, kinds = self.cells[moves], self.kinds[moves]
        is_tied = cells != NO_CELL
        own = features.gather(1, (cells * is_tied)[:, :, None].expand(-1, -1, features.shape[2]))
        logits = picked_outputs(self.cell_head, own, kinds * is_tied)
        return logits.where(is_tied, loose.gather(1, kinds * ~is_tied)) if loose.numel() else logits
