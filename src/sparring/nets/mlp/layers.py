"""The network as a list of layers, which every way of evaluating it follows."""

from typing import NamedTuple

from sparring.native import Array
from sparring.nets.mlp.shape import Shape
from sparring.nets.weights import Weights

LINEAR, RELU, SQUARED_RELU = range(3)


class Layer(NamedTuple):
    """The last one gives the logits, and then the values before tanh."""

    name: str
    weight: Array  # [inputs, outputs]
    bias: Array
    activation: int
    residual: bool  # whether the input of the layer before is added, ahead of the activation


def layers_of(weights: Weights) -> list[Layer]:
    blocks = range(Shape.of(weights, 0).blocks)
    activations = {
        **({"features": SQUARED_RELU} if "features.bias" in weights else {}),
        "stem": RELU,
        **{f"blocks.{block}.{half}": RELU for block in blocks for half in ("inner", "outer")},
        "head": LINEAR,
    }
    wanted = {f"{name}.{part}" for name in activations for part in ("weight", "bias")}
    if missing := wanted - weights.keys():
        raise ValueError(f"its weights lack {min(missing)}")
    first, *rest = (
        Layer(name, weights[f"{name}.weight"].T, weights[f"{name}.bias"], kind, "outer" in name)
        for name, kind in activations.items()
    )
    # The centre and gain of the inputs fold into the first layer.
    weight = first.weight * weights["gain"][:, None]
    bias = first.bias - (weight * weights["centre"][:, None]).sum(axis=0)
    layers = [first._replace(weight=weight, bias=bias), *rest]
    sizes = [len(weight), *(len(layer.bias) for layer in layers)]
    for number, layer in enumerate(layers):
        inputs, outputs = sizes[number : number + 2]
        if layer.weight.shape != (inputs, outputs) or (
            layer.residual and outputs != sizes[number - 1]
        ):
            raise ValueError(f"the weights of {layer.name} do not fit the network")
    return layers
