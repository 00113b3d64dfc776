"""Any torch module as a model: checked, adapted to the learners, and traced to ONNX."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from sparring.data import Batch
from sparring.errors import SparringError, locate
from sparring.machine import has_bfloat16
from sparring.native import Array
from sparring.nets.device import TorchEvaluator
from sparring.nets.exporter import Bounded, trace
from sparring.nets.model import BatchNetwork, Cost, Size
from sparring.nets.speedups import for_bfloat16_inference, put_channels_last, works
from sparring.nets.tensors import load_weights, seeded, weights_of
from sparring.nets.traced import TracedModel, stored_graph
from sparring.nets.weights import GRAPH, Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

_TRIAL_ROWS = 11  # unlike the usual sizes of an axis, so that a mix-up shows
_SURE = 0.999  # the largest value that is taken as it is: the learners work before tanh


class Adapter(nn.Module):
    """The user's module, in the form that the learners want. See `Model`."""

    def __init__(self, inner: nn.Module, shape: tuple[int, ...], rough: bool) -> None:
        super().__init__()
        self.inner, self._shape, self._rough = inner, shape, rough

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        rough = self._rough and (self.training or torch.is_autocast_enabled("cpu"))
        with torch.autocast("cpu", torch.bfloat16, enabled=rough):
            logits, values = self.inner(observations.reshape(len(observations), *self._shape))
        values = values.float()
        # A value that is out of bounds keeps its gradient, so that it can come back.
        bounded = values + (values.clamp(-_SURE, _SURE) - values).detach()
        return logits.float(), bounded.atanh()


class CustomModel(TracedModel):
    """A subclass gives `build`. It needs nothing else to learn, play and be exported."""

    suggested: ClassVar[Mapping[str, Any]] = {"learning_rate": 0.005}

    def build(self) -> nn.Module:
        """Takes observations in the game's shape. Gives logits, and values from -1 to 1."""
        raise NotImplementedError

    @cached_property
    def cost(self) -> Cost:
        module, kept = self._checked_module().train(), list[int]()

        def keep(tensor: Tensor) -> Tensor:
            kept.append(tensor.numel())
            return tensor

        counting = torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor)
        with seeded(0), FlopCounterMode(display=False) as counter, counting:
            module(self._trial)
        weights = sum(parameter.numel() for parameter in module.parameters())
        multiplications = counter.get_total_flops() // 2 // _TRIAL_ROWS
        return Cost(weights, multiplications, max(sum(kept) - weights, 0) // _TRIAL_ROWS)

    @cached_property
    def shares_batches(self) -> bool:  # type: ignore[override]
        """Not with running statistics or dropout, whose state the threads would race for."""
        module = self._checked_module().train()
        with seeded(0), torch.no_grad():
            before = torch.get_rng_state()
            module(self._trial)
            return torch.equal(before, torch.get_rng_state()) and not list(module.buffers())

    def new_module(self, seed: int, near_uniform: bool = False) -> nn.Module:
        inner = self._checked_module(seed)
        put_channels_last(inner, self._trial)
        return Adapter(inner, self.game.observation_shape, self._takes_bfloat16).train()

    def weights(self, module: nn.Module) -> Weights:
        return weights_of(module) | {GRAPH: self._graph}

    def load(self, module: nn.Module, weights: Weights) -> None:
        load_weights(module, {name: array for name, array in weights.items() if name != GRAPH})

    def precisions(self, in_process: bool) -> tuple[str, ...]:
        """Workers in other processes get only the graph, so they need none of the user's code."""
        return ("fp32", "bf16") if in_process and self._takes_bfloat16 else ("fp32",)

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        if precision == "fp32":
            return super().batch_evaluator(weights)
        module = Adapter(self._checked_module(), self.game.observation_shape, rough=True).eval()
        self.load(module, weights)
        module.inner = for_bfloat16_inference(module.inner, self._trial)
        return TorchEvaluator(module, precision=precision)

    def learning_evaluator(self, module: nn.Module, device: str) -> BatchNetwork:
        return self.batch_evaluator(self.weights(module))

    @cached_property
    def _trial(self) -> Tensor:
        seen = survey(rules_of(self.game)).observations
        rows = np.linspace(0, len(seen) - 1, _TRIAL_ROWS).astype(int)
        return torch.from_numpy(seen[rows].reshape(_TRIAL_ROWS, *self.game.observation_shape))

    @cached_property
    def _takes_bfloat16(self) -> bool:
        def try_both_ways() -> None:
            module = self._checked_module().train()
            with seeded(0), torch.autocast("cpu", torch.bfloat16):
                logits, values = module(self._trial)
            (logits.sum() + values.sum()).backward()
            rounded = for_bfloat16_inference(self._checked_module(), self._trial)
            with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
                rounded(self._trial)

        return has_bfloat16() and works(try_both_ways)

    @cached_property
    def _graph(self) -> Array:
        """Traced once. Each new set of weights is then put into it by name."""
        module = Bounded(self._checked_module()).eval()
        with _blaming("cannot be traced to ONNX, which is how it is stored"):
            model = trace(module, self._trial)
        graph = stored_graph(model, weights_of(module))
        self._require_faithful(graph)
        return graph

    def _require_faithful(self, graph: Array) -> None:
        """On other weights and another number of rows than it was traced with."""
        module, seen = Bounded(self._checked_module(1)).eval(), self._trial[:5]
        with _blaming("cannot be run as the ONNX graph that it is stored as"):
            evaluator = super().batch_evaluator(weights_of(module) | {GRAPH: graph})
            found = evaluator(seen.flatten(1).numpy())
        with torch.no_grad():
            wanted = module(seen)
        if not all(
            np.allclose(*pair, rtol=0.01, atol=0.001) for pair in zip(found, wanted, strict=True)
        ):
            raise SparringError(
                "The network gives other outputs once it is stored. Keep each tensor that it uses "
                "as a parameter or a buffer, and let it use no randomness outside training."
            )

    def _checked_module(self, seed: int = 0) -> nn.Module:
        with seeded(seed), torch.no_grad():
            with _blaming("cannot be made"):
                module = self.build()
            if not isinstance(module, nn.Module):
                raise SparringError(f"`network` must return a torch module, not {module!r:.80}.")
            with _blaming(f"fails on observations of the shape {list(self._trial.shape)}"):
                outputs = module.float().eval()(self._trial)
        self._require_shapes(outputs)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise SparringError("The network has no parameter to learn.")
        return module

    def _require_shapes(self, outputs: Any) -> None:
        game = self.game
        parts = outputs if isinstance(outputs, tuple | list) else [outputs]
        found = [list(p.shape) if isinstance(p, Tensor) else type(p).__name__ for p in parts]
        wanted = [[_TRIAL_ROWS, game.mask_size], [_TRIAL_ROWS, game.seats]]
        if found != wanted:
            raise SparringError(
                f"For observations {list(self._trial.shape)} of {game.name}, the network must "
                f"return logits {wanted[0]} and values {wanted[1]}, but it returns "
                f"{' and '.join(map(str, found))}."
            )


class UsersModel(CustomModel):
    def __init__(self, game: Game, network: Callable[[Game], nn.Module]) -> None:
        super().__init__(game, Size())
        self._network = network

    def build(self) -> nn.Module:
        if isinstance(self._network, nn.Module):  # as it is, so it may have been taught already
            return deepcopy(self._network)
        return self._network(self.game)


@contextmanager
def _blaming(fault: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = locate(error.__cause__ or error).strip().partition("\n")[0]
        raise SparringError(f"The network {fault}. {cause}") from error
