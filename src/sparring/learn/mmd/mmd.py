"""Magnetic mirror descent (Sokota et al. 2023), with a magnet that is the policy's moving average.

Plain self-play chases its own tail in a game of bluff. Here each step is also pulled towards the
magnet, which damps that circling; and as the magnet follows, they close in on an equilibrium.
"""

import math
import os
import time
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.data import Batch
from sparring.learn.game_learner import GameLearner
from sparring.learn.gradients import Losses, gradient_step
from sparring.learn.learner import Context
from sparring.learn.mmd.action_values import Experience, Sampling, gather_experience, merged_views
from sparring.learn.mmd.mmd_settings import MmdSettings
from sparring.learn.mmd.sampled_tree import log_policy_of
from sparring.native import Array
from sparring.nets.critic import Critic, all_views
from sparring.nets.device import TorchEvaluator
from sparring.nets.model import Model
from sparring.nets.optimizer import Decays, Optimizer
from sparring.nets.seats import SeatNetworks
from sparring.nets.tensors import load_weights, weights_of
from sparring.nets.weights import Weights
from sparring.play.deadlines import OutOfTimeError
from sparring.rules.survey import survey
from sparring.runs.checkpoint import OPTIMIZER, Stored, stored_weights

X = lambda n, d: float(os.environ.get("X_" + n, d))
_DECAYS = Decays(momentum=X("MOM", 0.5), weights=X("WD", 0.0))
_LOWEST_LOG = X("LOW", -6)  # of a probability, below which nothing is pushed further
_RARE_WEIGHT = X("RARE", 0.15)  # of an action in the loss, beside its probability
_VISITS_POWER = X(
    "POW", 0.3
)  # a view that is met more often weighs more, but far from in proportion
_VALUE_WEIGHT = X("VW", 0.3)
_MOST_GAMES = 1e20  # in a tree: beyond it, nothing is added that could matter
_SAMPLING, _SHUFFLING = range(2)  # what a seed is for


class Mmd(GameLearner[MmdSettings]):
    """`networks` is the magnet, which is what agents play. `latest` is the policy that steps."""

    settings_class = MmdSettings

    def __init__(self, model: Model, settings: MmdSettings, context: Context, device: str) -> None:
        super().__init__(model, settings, context, device)
        self.latest = self.new_networks()
        self.critic = Critic(self.game, settings.width, 1, settings.seed + 1, by_action=True).to(
            device
        )
        self.optimizer = Optimizer(self.latest, decays=_DECAYS)
        self.critic_optimizer = Optimizer(self.critic, decays=_DECAYS)
        self._seconds_a_node = math.inf

    def new_networks(self) -> SeatNetworks:
        module = self.model.new_module(self.settings.seed, near_uniform=True)
        return SeatNetworks(self.model, [module], self.device)

    def load_networks(self, weights: Weights) -> None:
        super().load_networks(weights)
        self.latest.load(weights)

    def state(self) -> dict[str, Stored]:
        helpers, critic = nn.ModuleList([self.latest, self.critic]), self.critic_optimizer
        return super().state() | {
            "helpers.safetensors": stored_weights(
                partial(weights_of, helpers), partial(load_weights, helpers)
            ),
            OPTIMIZER: stored_weights(self.optimizer.state, self.optimizer.load),
            f"critic-{OPTIMIZER}": stored_weights(critic.state, critic.load),
        }

    def begin(self) -> None:
        super().begin()
        if not self.progress.iteration:  # it may have had a head start
            self.latest.load(self.networks.weights())

    def iterate(self) -> dict[str, Any]:
        progress, losses, cut_short = self.progress, [], 0
        positions, is_over = progress.positions, self.schedule.new_iteration()
        while progress.positions == positions or not is_over(progress.positions - positions):
            start = time.perf_counter()
            try:
                with self.timing("self_play"):
                    experience = self._play()
            except OutOfTimeError:
                break
            cut_short += int(experience.endings.cut_short.sum())
            with self.timing("learning"):
                losses += self._learn(experience)
            self._seconds_a_node = (time.perf_counter() - start) / experience.work
        policy_loss, value_loss = np.mean(losses, axis=0).tolist() if losses else (None, None)
        return {
            "cut_short": cut_short,
            "positions_per_second": (progress.positions - positions) / sum(self.seconds.values()),
            "policy_loss": policy_loss,
            "value_loss": value_loss,
        }

    def _play(self) -> Experience:
        """A tree for each worker, with so many games that they come to about `nodes` in all."""
        settings, progress, trees = self.settings, self.progress, int(X("TREES", self.workers.size))
        nodes = self.schedule.affordable(3 * self._seconds_a_node, settings.nodes)
        games_a_node = progress.games_a_node or 1 / (1 + survey(self.rules).length)
        games = float(np.clip(games_a_node * nodes / trees, 1, _MOST_GAMES))
        sampling = Sampling(
            games, settings.exploration, settings.trace, self.networks.results, self.cut_short
        )
        [network] = self.latest.evaluators(self.workers.in_process)
        nearby = self.workers.in_process or self.device == "cpu"
        critic = (
            TorchEvaluator(self.critic, self.device)
            if nearby
            else TorchEvaluator(deepcopy(self.critic).cpu())
        )
        job = partial(gather_experience, self.rules, network, critic, sampling, self.schedule.end())
        submit = self.workers.assign(job)
        futures = [
            submit([settings.seed, _SAMPLING, progress.positions, tree]) for tree in range(trees)
        ]
        decisions, tried, endings, works = zip(*(each.result() for each in futures), strict=True)
        ended, work = Batch.cat(endings), sum(works)
        self.note_results(ended.scores[~ended.cut_short])
        progress.games, progress.positions = progress.games + len(ended), progress.positions + work
        progress.games_a_node = trees * games / work
        played = Batch.cat([each for each in decisions if each])
        return Experience(
            merged_views(played), Batch.cat([each for each in tried if each]), ended, work
        )

    def _learn(self, experience: Experience) -> list[tuple[float, float]]:
        rows, tried = experience.decisions, experience.tried
        if not rows:
            return []
        rows.observation = self.rules.observe(rows.state, rows.mover)
        rows.target = self._next_logits(rows, self._spread(experience.endings))
        rows.importance = (rows.quota**_VISITS_POWER / np.mean(rows.quota**_VISITS_POWER)).astype(
            np.float32
        )
        losses, rate = [], 0.0
        for some in self._batches(rows):
            rate = self.schedule.next_rate()
            losses.append(self._step(self.optimizer, some, self._policy_losses, rate))
        for some in self._batches(tried):
            self._step(self.critic_optimizer, some, self._critic_losses, rate * X("CLR", 1))
        self._move_magnet()
        return losses

    def _step(
        self, optimizer: Optimizer, rows: Batch, losses: Losses, rate: float
    ) -> tuple[float, float]:
        return gradient_step(
            optimizer, rows, losses, rate, self.pool, self.gradient_threads, int(X("RAT", 1024))
        )

    def _batches(self, rows: Batch) -> list[Batch]:
        random = np.random.default_rng([self.settings.seed, _SHUFFLING, self.progress.steps])
        count = max(1, round(len(rows) / self.settings.batch_size))
        shares = np.array_split(random.permutation(len(rows)), count)
        return [rows[share] for share in shares if len(share)]

    def _spread(self, endings: Batch) -> float:
        """The standard deviation of a seat's result, on the networks' scale."""
        values = self.networks.results.to_values(endings.scores)
        variance = np.average(np.square(values - values.mean()).mean(axis=1), weights=endings.quota)
        return max(math.sqrt(variance), 0.01)

    def _next_logits(self, rows: Batch, spread: float) -> Array:
        """The step of mirror descent that the network is to follow, [rows, actions]."""
        settings, [magnet] = self.settings, self.networks.evaluators()
        pulled_to = log_policy_of(magnet(rows.observation)[0], rows.legal).clip(min=_LOWEST_LOG)
        temperature = settings.temperature * max(self.schedule.remaining() ** 2, X("TF", 0.03))
        pull = rows.action_values / spread + settings.magnet * pulled_to
        logits = rows.log_policy.clip(min=_LOWEST_LOG) + pull
        return logits / np.float32(1 + settings.magnet + temperature)

    def _policy_losses(self, rows: Batch) -> tuple[Tensor, float, float]:
        """Squared error in the logits, which unlike cross-entropy can bring a rare move back."""
        logits, values = self.latest(torch.from_numpy(rows.observation))
        weights = torch.from_numpy(
            (np.exp(rows.log_policy) + np.float32(_RARE_WEIGHT)) * rows.legal
        )
        errors = logits - torch.from_numpy(rows.target)
        errors = (
            errors - ((weights * errors).sum(1) / weights.sum(1))[:, None]
        )  # a shift is no error
        importance = torch.from_numpy(rows.importance)
        policy = importance @ (weights * errors.square()).sum(1)
        value = importance @ (values.tanh() - torch.from_numpy(rows.values)).square().mean(1)
        return policy + _VALUE_WEIGHT * value, policy.item(), value.item()

    def _critic_losses(self, rows: Batch) -> tuple[Tensor, float, float]:
        views = torch.from_numpy(all_views(self.rules, rows)).flatten(1).to(self.device)
        advantages, values = (each.cpu() for each in self.critic(views))
        advantages = advantages.view(len(rows), -1, self.game.seats)[
            np.arange(len(rows)), rows.action
        ]
        loss = (advantages + values.tanh() - torch.from_numpy(rows.values)).square().sum()
        return loss, 0.0, loss.item()

    def _move_magnet(self) -> None:
        pairs = zip(
            self.networks.state_dict().values(), self.latest.state_dict().values(), strict=True
        )
        for average, latest in pairs:
            average.copy_(
                average.lerp(latest, self.settings.averaging)
                if latest.is_floating_point()
                else latest
            )
