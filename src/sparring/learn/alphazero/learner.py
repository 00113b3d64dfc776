"""Gradient steps on sampled positions."""

from __future__ import annotations

from concurrent.futures import Executor

import torch
from torch import Tensor

from sparring.data import Batch
from sparring.learn.alphazero.memory import Memory
from sparring.learn.gradients import descend, value_loss
from sparring.learn.settings import GameSettings
from sparring.nets.network import Network
from sparring.nets.optimizer import Decays, Optimizer
from sparring.nets.weights import Shape, Weights
from sparring.rules.compiled import Rules
from sparring.rules.survey import survey

_VALUE_WEIGHT = 4
_DECAYS = Decays(momentum=0.9, weights=0.1)  # the targets move, so it forgets sooner than usual


class Learner:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.optimizer = Optimizer(network, decays=_DECAYS)

    @staticmethod
    def new(rules: Rules, settings: GameSettings, device: str) -> Learner:
        game, size = rules.game, (settings.features, settings.width, settings.blocks)
        network = Network(
            Shape(game.observation_size, game.mask_size, game.seats, *size), settings.seed
        )
        network.standardise(survey(rules).observations)
        return Learner(network.to(device))

    @staticmethod
    def restore(weights: Weights, seats: int, device: str) -> Learner:
        learner = Learner(Network(Shape.of(weights, seats)).to(device))
        learner.network.load(weights)
        return learner

    def step(
        self, memory: Memory, rows: int, rate: float, pool: Executor, threads: int
    ) -> tuple[float, float]:
        """Learn from one batch. Returns its policy loss and its value loss."""

        def losses(share: Batch) -> tuple[Tensor, float, float]:
            lesson = memory.lesson(share).to_torch()
            logits, values = self.network(lesson.observation)
            log_policy = torch.where(lesson.legal, logits, -1e9).log_softmax(dim=1)
            policy, value = -(lesson.policy * log_policy).sum(), value_loss(values, lesson.value)
            return policy + _VALUE_WEIGHT * value, policy.item(), value.item()

        return descend(self.optimizer, memory.sample(rows), losses, rate, pool, threads)
