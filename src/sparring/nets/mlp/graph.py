"""The network as an ONNX graph, in float32 or int8."""

import numpy as np
from onnx import helper

from sparring.nets.building import MICROSOFT, GraphBuilder
from sparring.nets.mlp.layers import SQUARED_RELU, Layer, layers_of
from sparring.nets.mlp.shape import Shape
from sparring.nets.runtime import INPUT, OUTPUTS
from sparring.nets.weights import Weights

# Without VNNI, x86 adds pairs of byte products in 16 bits: 2 * 255 * 63 is the most that fits.
_LARGEST_WEIGHT = 63


class FloatGraph(GraphBuilder):
    def __init__(self, weights: Weights, shape: Shape) -> None:
        super().__init__((shape.inputs,), shape.actions, shape.seats)
        self.activations: list[str] = []  # the tensors whose ranges `IntegerGraph` needs

        *layers, head = layers_of(weights)
        before = hidden = self._enter()
        for layer in layers:
            output = self._linear(layer, hidden, relu=not layer.residual)
            if layer.residual:
                output = self._add(f"{layer.name}.total", before, output)
            if layer.activation == SQUARED_RELU:
                output = self._square(f"{layer.name}.squares", output)
            before, hidden = hidden, output
        sizes = self._constant(np.array([shape.actions, shape.seats], np.int64))
        split = [self._head(head, hidden), sizes]
        self._nodes.append(helper.make_node("Split", split, [OUTPUTS[0], "raw"], axis=1))
        self._node("Tanh", ["raw"], OUTPUTS[1])

    def _enter(self) -> str:
        return INPUT

    def _linear(self, layer: Layer, source: str, relu: bool) -> str:
        self.activations.append(name := layer.name)
        if relu:
            return self._node("Relu", [self._product(layer, source, f"{name}.sum")], name)
        return self._product(layer, source, name)

    def _square(self, name: str, source: str) -> str:
        self.activations.append(name)
        return self._node("Mul", [source, source], name)

    def _add(self, name: str, first: str, second: str) -> str:
        """The sum, then ReLU."""
        self.activations.append(name)
        return self._node("Relu", [self._node("Add", [first, second], f"{name}.sum")], name)

    def _head(self, layer: Layer, source: str) -> str:
        return self._product(layer, source, layer.name)

    def _product(self, layer: Layer, source: str, output: str) -> str:
        return self._node(
            "Gemm", [source, *map(self._constant, (layer.weight, layer.bias))], output
        )


class PortableGraph(FloatGraph):
    """Takes observations in the shape that the game gives them."""

    def __init__(self, weights: Weights, shape: Shape, observation: tuple[int, ...]) -> None:
        super().__init__(weights, shape)
        self._shapes[INPUT] = ["rows", *observation]

    def _enter(self) -> str:
        return self._node("Flatten", [INPUT], "flat")


class IntegerGraph(FloatGraph):
    """Activations are bytes on fixed scales, so a row's output does not depend on its batch.

    `ranges` has the lowest and highest value of the input and of each activation. Where the lowest
    is 0, the byte's own floor does the work of ReLU.
    """

    def __init__(
        self, weights: Weights, shape: Shape, ranges: dict[str, tuple[float, float]]
    ) -> None:
        self._scales: dict[str, tuple[float, int]] = {}  # of one step, and the byte that means 0
        for name, (low, high) in ranges.items():
            low, high = min(low, 0.0), max(high, 1e-3)
            self._scales[name] = (high - low) / 255, round(-255 * low / (high - low))
        super().__init__(weights, shape)

    def _enter(self) -> str:
        self._scales["bytes"] = self._scales[INPUT]
        return self._node("QuantizeLinear", [INPUT, *self._scale(INPUT)], "bytes")

    def _linear(self, layer: Layer, source: str, relu: bool) -> str:
        inputs = self._operands(layer, source) + self._scale(layer.name)
        return self._node("QGemm", inputs, layer.name, MICROSOFT)

    def _square(self, name: str, source: str) -> str:
        factor = [source, *self._scale(source)]
        return self._node("QLinearMul", factor + factor + self._scale(name), name, MICROSOFT)

    def _add(self, name: str, first: str, second: str) -> str:
        inputs = [first, *self._scale(first), second, *self._scale(second), *self._scale(name)]
        return self._node("QLinearAdd", inputs, name, MICROSOFT)

    def _head(self, layer: Layer, source: str) -> str:
        return self._node("QGemm", self._operands(layer, source), layer.name, MICROSOFT)

    def _operands(self, layer: Layer, source: str) -> list[str]:
        weight, bias = layer.weight, layer.bias
        steps = np.maximum(np.abs(weight).max(axis=0), 1e-3) / _LARGEST_WEIGHT  # for each output
        constants = (
            np.rint(weight / steps).astype(np.int8),
            steps.astype(np.float32),
            np.zeros(len(steps), np.int8),
            np.rint(bias / (steps * self._scales[source][0]))
            .clip(-(2**30), 2**30)
            .astype(np.int32),
        )
        return [source, *self._scale(source), *map(self._constant, constants)]

    def _scale(self, name: str) -> list[str]:
        step, zero = self._scales[name]
        return [self._constant(np.float32(step)), self._constant(np.uint8(zero))]
