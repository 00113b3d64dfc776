"""The convolutional network's weights, laid out for `kernels`."""

import math
from functools import cache
from itertools import accumulate

import numpy as np

from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.jit import callable_by_address
from sparring.native.lanes import LANES
from sparring.native.products import LARGEST, LARGEST_SUM, QUAD, TILE
from sparring.native.requests import CompiledNetwork
from sparring.nets.dense import dense_matrix
from sparring.nets.spatial.kernels import BLOCK, PLAN, evaluate
from sparring.nets.spatial.parameters import SUMMARY, block_names, geometry_in, pooling_factor
from sparring.nets.weights import Weights

_compiled = cache(lambda: callable_by_address(evaluate))


class PackedSpatial(CompiledNetwork):
    precision = "int8"

    def __init__(self, weights: Weights, observation_size: int, seats: int) -> None:
        super().__init__(weights, observation_size, seats)
        # Rounding to int8 would hide them.
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise SparringError("The network's weights hold NaN or infinity.")
        self._weights = weights
        geometry, (height, width, channels) = geometry_in(weights), weights["places"].shape
        rimmed = np.arange((height + 2) * (width + 2)).reshape(height + 2, width + 2)
        corners = np.pad(rimmed[:-2, :-2].ravel(), (0, -geometry.area % TILE))
        stem = weights["stem.weight"] * weights["gain"][:, None, None]
        blocks = [self._block(name, geometry.area) for name in block_names(weights)]
        scratch = {  # bytes for each channel
            "trunk_at": 4 * geometry.area,
            "sums_at": 4 * max(rimmed.size, len(corners)),
            "pool_at": 4,
            "spare_at": 4 * max(SUMMARY, math.ceil(stem.shape[1] / 4)),  # or a cell's inputs
            "bytes_at": rimmed.size,
        }
        sizes = (channels * size for size in scratch.values())
        *starts, self.scratch_bytes = accumulate(sizes, initial=0)
        fields = dict(
            zip(scratch, starts, strict=True),
            area=geometry.area,
            planes=stem.shape[1],
            channels=channels,
            blocks=len(blocks),
            seats=seats,
            loose=geometry.loose_count,
            actions=len(geometry.cells),
            pitch=width + 2,
            rimmed=rimmed.size,
            corners=self.keep(channels * corners, np.int64),
            **{name: self.keep(array, np.int64) for name, array in geometry._asdict().items()},
            stem=self.keep(stem[:, :, ::-1, ::-1].transpose(1, 2, 3, 0)),
            places=self.keep(np.pad(weights["places"], [(1, 1), (1, 1), (0, 0)])),
            block_list=self.keep_records(blocks, BLOCK),
            cell_head=self._matrix("cell_head"),
            summary=self._matrix("summary", pooling_factor(geometry.area)),
            head=self._matrix("head"),
        )
        self.addresses = _compiled().address, self.keep_records([fields], PLAN)
        self.sizes = observation_size, len(geometry.cells), seats

    def _block(self, name: str, area: int) -> dict[str, int]:
        fields = {
            "pooled": self._matrix(f"{name}.pooled", 1 / area),
            "outer_bias": self.keep(self._weights[f"{name}.outer.bias"]),
        }
        for layer in ("inner", "outer"):
            rounded, steps = _quantized(self._weights[f"{name}.{layer}.weight"])
            fields |= {layer: self.keep(rounded, np.int8), f"{layer}_steps": self.keep(steps)}
        return fields

    def _matrix(self, name: str, factor: float = 1.0) -> int:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.keep(dense_matrix(factor * weight, bias))


def _quantized(kernel: Array) -> tuple[Array, Array]:
    """[outputs, inputs, 3, 3] in the order of `BLOCK`, and the step of each output's weights.

    The steps are so coarse that no input can make a sum overflow.
    """
    outputs = len(kernel)
    rows = kernel.transpose(0, 2, 3, 1).reshape(outputs, 3, -1, 2, 2)  # row, quad, half, pair
    steps = abs(rows).max(axis=(1, 2, 3, 4), keepdims=True).clip(min=1e-20) / LARGEST
    while True:
        rounded = np.rint(rows / steps)
        signed = np.stack([rounded, -rounded]).clip(min=0)
        excess = LARGEST * signed.sum(axis=(3, 5)).max(axis=(0, 2, 3)) / LARGEST_SUM
        if excess.max() <= 1:
            return rounded.reshape(-1, LANES, rows[0].size // QUAD, QUAD).swapaxes(1, 2), steps
        steps[excess > 1] *= 1.01 * excess[excess > 1, None, None, None, None]
