"""Muon for the hidden matrices and Adam for the rest.

`torch.optim.Muon` works in bfloat16, which most CPUs only emulate, and importing `torch.optim`'s
optimisers costs seconds.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from sparring.nets.weights import Weights

type Map = Callable[..., Iterable[Any]]  # `map`, or that of a pool of threads


class Decays(NamedTuple):
    momentum: float = 0.95
    variance: float = 0.99
    weights: float = 0.05


_USUAL, _ADAM = Decays(), Decays(0.9, 0.999, 0.0)
_NEWTON_SCHULZ_STEPS = 4
_MULTIPLYING = (
    nn.Linear,
    nn.Conv1d,
    nn.Conv2d,
    nn.Conv3d,
    nn.RNNBase,
    nn.RNNCellBase,
    nn.MultiheadAttention,
)


class Optimizer:
    """With `adam_only`, it is Adam at its published defaults, without weight decay."""

    def __init__(
        self, network: nn.Module, adam_only: bool = False, decays: Decays = _USUAL
    ) -> None:
        self._parameters = {n: p for n, p in network.named_parameters() if p.requires_grad}
        self.parameters = list(self._parameters.values())
        self._hidden = set() if adam_only else _hidden_matrices(network)
        self._decays = _ADAM if adam_only else decays
        self._state = {"steps": torch.zeros((), dtype=torch.int64)}
        for name, parameter in self._parameters.items():
            self._state[f"{name}.momentum"] = torch.zeros_like(parameter)
            if name not in self._hidden:
                self._state[f"{name}.variance"] = torch.zeros_like(parameter)

    @property
    def steps(self) -> int:
        return int(self._state["steps"])

    def step(self, gradients: list[tuple[Tensor, ...]], rate: float, spread: Map = map) -> None:
        """Apply the sum of several threads' gradients, each in the order of the parameters."""
        self._state["steps"] += 1
        threads = len(gradients)
        work = list(zip(self._parameters, zip(*gradients, strict=True), strict=True))
        work.sort(key=lambda item: item[1][0].numel())  # so that the threads get like shares

        def update_share(thread: int) -> None:
            with torch.no_grad():
                for name, parts in work[thread::threads]:
                    self._update(name, sum(parts[1:], parts[0]), rate)

        list(spread(update_share, range(threads)))

    def state(self) -> Weights:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self._state.items()}

    def load(self, state: Weights) -> None:
        if any(np.shape(state.get(name, [])) != old.shape for name, old in self._state.items()):
            raise ValueError("its moments do not fit the network")
        self._state = {name: old.new_tensor(state[name]) for name, old in self._state.items()}

    def _update(self, name: str, gradient: Tensor, rate: float) -> None:
        parameter, (memory, variance_memory, weight_decay) = self._parameters[name], self._decays
        momentum = self._state[f"{name}.momentum"].lerp_(gradient, 1 - memory)
        if parameter.ndim > 1:
            parameter.mul_(1 - rate * weight_decay)
        if name in self._hidden:
            # Scaled to the size of Adam's typical step, so that one learning rate serves both.
            direction = _orthogonalize(gradient.lerp(momentum, memory).flatten(1))
            step = rate * 0.2 * max(direction.shape) ** 0.5
            parameter.sub_(direction.reshape(parameter.shape), alpha=step)
            return
        steps = self.steps
        variance = self._state[f"{name}.variance"].lerp_(gradient.square(), 1 - variance_memory)
        correction = (1 - variance_memory**steps) ** 0.5 / (1 - memory**steps)
        parameter.addcdiv_(momentum, variance.sqrt().add_(1e-8), value=-rate * correction)


def _hidden_matrices(network: nn.Module) -> set[str]:
    """The weights of linear, convolutional, recurrent and attention layers, but not of heads."""
    return {
        name
        for path, layer in network.named_modules()
        if isinstance(layer, _MULTIPLYING) and not path.endswith(("head", "embedding"))
        for name, parameter in layer.named_parameters(path, recurse=False)
        if "weight" in name.rpartition(".")[2] and parameter.ndim > 1
    }


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by Newton-Schulz steps with Jordan's coefficients."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    # Each step multiplies by a polynomial in the Gram matrix, so all combine at its small size.
    gram = wide @ wide.T
    factor = product = _polynomial(gram)
    for _ in range(_NEWTON_SCHULZ_STEPS - 1):
        gram = factor @ gram @ factor
        factor = _polynomial(gram)
        product = factor @ product
    return wide.T @ product.T if tall else product @ wide


def _polynomial(gram: Tensor) -> Tensor:
    terms = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
    terms.diagonal().add_(3.4445)
    return terms
