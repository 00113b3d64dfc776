"""Gradient steps on sampled positions."""

from __future__ import annotations

import math
from concurrent.futures import Executor

import torch
from torch import Tensor
from torch.nn import functional

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.learn.memory import Memory
from sparring.learn.settings import Settings
from sparring.nets.network import Network
from sparring.nets.optimizer import Optimizer
from sparring.nets.weights import Shape, Weights
from sparring.rules.compiled import Rules
from sparring.rules.survey import survey

_VALUE_WEIGHT = 4
_ROWS_A_THREAD = 256  # with fewer, threads spend their time waiting for the interpreter


class Learner:
    """Splits each batch between Python threads that run torch single-threaded.

    That is as fast as torch's own threads, and does not collapse when the cores are shared.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.optimizer = Optimizer(network)
        self._parameters = list(network.parameters())

    @staticmethod
    def new(rules: Rules, settings: Settings) -> Learner:
        game, size = rules.game, (settings.features, settings.width, settings.blocks)
        network = Network(
            Shape(game.observation_size, game.mask_size, game.seats, *size), settings.seed
        )
        network.standardise(survey(rules).observations)
        return Learner(network)

    @staticmethod
    def restore(weights: Weights, optimizer: Weights, seats: int) -> Learner:
        learner = Learner(Network(Shape.of(weights, seats)))
        learner.network.load(weights)
        learner.optimizer.load(optimizer)
        return learner

    def step(
        self, memory: Memory, rows: int, rate: float, pool: Executor, threads: int
    ) -> tuple[float, float]:
        """Learn from one batch. Returns its policy loss and its value loss."""
        threads = max(1, min(threads, rows // _ROWS_A_THREAD))

        def differentiate(share: Batch) -> tuple[tuple[Tensor, ...], float, float]:
            policy, value = self._losses(memory.lesson(share).to_torch())
            loss = (policy + _VALUE_WEIGHT * value) / rows
            return torch.autograd.grad(loss, self._parameters), policy.item(), value.item()

        shares = memory.sample(rows).split(-(-rows // threads))
        gradients, policy, value = zip(*pool.map(differentiate, shares), strict=True)
        if not math.isfinite(sum(policy) + sum(value)):
            raise SparringError("The loss became NaN or infinite. Is learning_rate too high?")
        self.optimizer.step(list(gradients), rate, pool, threads)
        return sum(policy) / rows, sum(value) / rows

    def _losses(self, lesson: Batch) -> tuple[Tensor, Tensor]:
        """Cross-entropies, summed over the rows. A value v is read as a chance of (1 + v) / 2."""
        logits, values = self.network(lesson.observation)
        log_policy = torch.where(lesson.legal, logits, -1e9).log_softmax(dim=1)
        value = functional.binary_cross_entropy_with_logits(
            2 * values, (1 + lesson.value) / 2, reduction="sum"
        )
        return -(lesson.policy * log_policy).sum(), value / values.shape[1]
