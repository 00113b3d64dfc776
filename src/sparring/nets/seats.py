"""The networks that a learner teaches: one for all the seats, or one for each."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from sparring.nets.model import BatchNetwork, Model
from sparring.nets.weights import Weights, join_seats, split_seats, stored_results, with_results
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey


class SeatNetworks(nn.Module):
    def __init__(self, model: Model, modules: Sequence[nn.Module], device: str = "cpu") -> None:
        super().__init__()
        self.model = model
        self.device = "cpu" if model.sequential else device  # its many small steps would crawl
        self.seats = nn.ModuleList(modules).to(self.device)
        self.results = survey(rules_of(model.game)).results  # what values of -1 and 1 stand for

    def forward(
        self, seen: Tensor, movers: Tensor | None = None, noise: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits [rows, actions], and values before tanh [rows, seats] from the mover on."""
        inputs = [seen] if noise is None else [seen, noise]
        if len(self.seats) == 1:
            return self._run(self.seats[0], inputs)
        game = self.model.game
        logits, values = torch.zeros(len(seen), game.mask_size), torch.zeros(len(seen), game.seats)
        for seat, module in enumerate(self.seats):
            if (rows := torch.as_tensor(movers) == seat).any():
                logits[rows], values[rows] = self._run(module, [each[rows] for each in inputs])
        return logits, values

    def weights(self) -> Weights:
        """As they are stored. `split_seats` gives what a `Model` takes."""
        joined = join_seats([self.model.weights(module) for module in self.seats])
        return with_results(joined, self.results)

    def load(self, weights: Weights) -> None:
        networks = split_seats(weights)
        if len(networks) != len(self.seats):
            raise ValueError(f"it has {len(networks)} networks, not {len(self.seats)}")
        for module, each in zip(self.seats, networks, strict=True):
            self.model.load(module, each)
        self.results = stored_results(weights).union(survey(rules_of(self.model.game)).results)

    def evaluators(self, in_process: bool = True) -> list[BatchNetwork]:
        """Until the next gradient step. Workers in other processes need not have the device."""
        if in_process or self.device == "cpu":
            return [self.model.learning_evaluator(module, self.device) for module in self.seats]
        return [self.model.learning_evaluator(deepcopy(m).cpu(), "cpu") for m in self.seats]

    def _run(self, module: nn.Module, inputs: list[Tensor]) -> tuple[Tensor, Tensor]:
        logits, values = module(*(each.to(self.device) for each in inputs))
        return logits.cpu(), values.cpu()
