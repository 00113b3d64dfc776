"""The convolutional network as an ONNX graph in float32."""

from typing import Any

import numpy as np

from sparring.native import Array
from sparring.nets.building import GraphBuilder
from sparring.nets.runtime import INPUT, OUTPUTS
from sparring.nets.spatial.geometry import NO_CELL
from sparring.nets.spatial.parameters import block_names, geometry_in, pooling_factor
from sparring.nets.weights import Weights


class SpatialGraph(GraphBuilder):
    """Takes observations in the shape that the game gives them."""

    def __init__(self, weights: Weights, observation: tuple[int, ...], seats: int) -> None:
        self._weights, geometry = weights, geometry_in(weights)
        super().__init__(observation, len(geometry.cells), seats)
        planes = self._take(self._apply("Flatten", INPUT), geometry.sources.transpose(2, 0, 1))
        planes = self._apply("Mul", planes, weights["gain"][:, None, None])
        places = weights["places"].transpose(2, 0, 1)
        hidden = self._apply("Relu", self._apply("Add", self._layer("stem", planes), places))
        for name in block_names(weights):
            hidden = self._block(name, hidden)
        factor = np.float32(geometry.area * pooling_factor(geometry.area))
        pooled = self._apply("Mul", self._apply("GlobalAveragePool", hidden), factor)
        summary = self._apply("Relu", self._layer("summary", pooled))
        loose = self._apply("Flatten", self._layer("head", summary))
        tied = self._apply("Flatten", self._layer("cell_head", hidden))
        first_loose = geometry.kind_count * geometry.area
        columns = np.where(
            geometry.cells == NO_CELL,
            first_loose + geometry.kinds,
            geometry.kinds * geometry.area + geometry.cells,
        )
        logits = self._take(self._apply("Concat", tied, loose, axis=1), columns)
        self._node("Identity", [logits], OUTPUTS[0])
        self._node("Tanh", [self._take(loose, geometry.loose_count + np.arange(seats))], OUTPUTS[1])

    def _block(self, name: str, hidden: str) -> str:
        bias = self._layer(f"{name}.pooled", self._apply("GlobalAveragePool", hidden))
        inner = self._apply("Relu", self._apply("Add", self._layer(f"{name}.inner", hidden), bias))
        return self._apply("Relu", self._apply("Add", self._layer(f"{name}.outer", inner), hidden))

    def _layer(self, name: str, source: str) -> str:
        """A linear layer is a convolution of 1 x 1."""
        weight, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
        kernel = weight if weight.ndim == 4 else weight[:, :, None, None]
        operands = [kernel] if bias is None else [kernel, bias]
        return self._apply("Conv", source, *operands, pads=[kernel.shape[2] // 2] * 4)

    def _take(self, source: str, columns: Array) -> str:
        return self._apply("Gather", source, columns, axis=1)

    def _apply(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """To named tensors and constants. Returns the result's name."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        return self._node(operator, inputs, f"{operator}{len(self._nodes)}", **attributes)
