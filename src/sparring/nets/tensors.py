"""Between torch modules and plain weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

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
