"""Between torch modules and plain weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from sparring.nets.weights import Weights


def weights_of(module: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Weights) -> None:
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise ValueError("its weights do not fit the network") from error


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's own random state alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU too
        yield


def picked_outputs(layer: nn.Linear, inputs: Tensor, wanted: Tensor) -> Tensor:
    """The outputs `wanted` [rows, count], of inputs [rows, count or 1, size], without the rest."""
    weights = layer.weight.index_select(0, wanted.flatten()).view(*wanted.shape, -1)
    biases = layer.bias.index_select(0, wanted.flatten()).view(wanted.shape)
    return (inputs * weights).sum(dim=2) + biases
