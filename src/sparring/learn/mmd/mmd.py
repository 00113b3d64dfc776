"""Magnetic mirror descent (Sokota et al. 2023), with a magnet that is the policy's moving average.

Plain self-play chases its own tail in a game of bluff. Here each step is also pulled towards the
magnet, which damps that circling; and as the magnet follows, they close in on an equilibrium.
"""

import math
import time
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparring.data import Batch
from sparring.learn.game_learner import GameLearner
from sparring.learn.gradients import gradient_step
from sparring.learn.learner import Context
from sparring.learn.mmd.action_values import Experience, Sampling, gather_experience, merged_views
from sparring.learn.mmd.mmd_settings import MmdSettings
from sparring.learn.mmd.sampled_tree import log_policy_of
from sparring.native import Array
from sparring.nets.model import Model
from sparring.nets.optimizer import Decays, Optimizer
from sparring.nets.seats import SeatNetworks
from sparring.nets.weights import Weights
from sparring.play.deadlines import Deadline, OutOfTimeError
from sparring.rules.survey import survey
from sparring.runs.checkpoint import OPTIMIZER, Stored, stored_weights

_LOWEST_LOG = -7  # of a probability, below which nothing is pushed further
_RARE_WEIGHT = 0.15  # of an action in the loss beside its probability, once many games vouch for it
# A view that is met more often weighs more: nearly in proportion while its target is noisy.
_VISITS_POWER, _NOISY_POWER, _NOISY_VISITS = 0.3, 0.5, 1000
_LEAST_MEMORY = 30  # of the magnet, in steps: one that circled with the policy would damp nothing
_COOLEST = 0.1  # the share of the temperature that is left at the end; with less it circles again
_SETTLING = 0.25  # of a run: at its end the magnet slows, or it would catch up with the policy
_ROWS_A_THREAD = 1024
_SPARE = 3  # a batch is kept this much shorter than the schedule would allow
_MOST_GAMES = 1e20  # in a tree: beyond it, nothing is added that could matter
_SAMPLING, _SHUFFLING = range(2)  # what a seed is for


class Mmd(GameLearner[MmdSettings]):
    """`networks` is the magnet, which is what agents play. `latest` is the policy that steps."""

    settings_class = MmdSettings

    def __init__(self, model: Model, settings: MmdSettings, context: Context, device: str) -> None:
        super().__init__(model, settings, context, device)
        self.latest = self.new_networks()
        self.optimizer = Optimizer(self.latest, decays=Decays(settings.momentum, weights=0.02))
        self._seconds_a_node = math.inf

    def new_networks(self) -> SeatNetworks:
        module = self.model.new_module(self.settings.seed, near_uniform=True)
        return SeatNetworks(self.model, [module], self.device)

    def load_networks(self, weights: Weights) -> None:
        super().load_networks(weights)
        self.latest.load(weights)

    def state(self) -> dict[str, Stored]:
        return super().state() | {
            "latest.safetensors": stored_weights(self.latest.weights, self.latest.load),
            OPTIMIZER: stored_weights(self.optimizer.state, self.optimizer.load),
        }

    def warm_up(self) -> None:
        super().warm_up()
        if not self.workers.in_process:  # they load their kernels off the clock
            self._gather(1, self.workers.size, Deadline())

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
        settings, progress, trees = self.settings, self.progress, self._trees()
        nodes = self.schedule.affordable(_SPARE * self._seconds_a_node, settings.nodes)
        games_a_node = progress.games_a_node or 1 / (1 + survey(self.rules).length)
        games = float(np.clip(games_a_node * nodes / trees, 1, _MOST_GAMES))
        decisions, endings, works = zip(
            *self._gather(games, trees, self.schedule.end()), strict=True
        )
        ended, work = Batch.cat(endings), sum(works)
        self.note_results(ended.scores[~ended.cut_short])
        progress.games, progress.positions = progress.games + len(ended), progress.positions + work
        progress.games_a_node = trees * games / work
        return Experience(merged_views(list(decisions)), ended, work)

    def _gather(self, games: float, trees: int, deadline: Deadline) -> list[Experience]:
        settings, results = self.settings, self.networks.results
        sampling = Sampling(games, settings.exploration, settings.trace, results, self.cut_short)
        [network] = self.latest.evaluators(self.workers.in_process)
        submit = self.workers.assign(
            partial(gather_experience, self.rules, network, sampling, deadline)
        )
        seeds = ([settings.seed, _SAMPLING, self.progress.positions, tree] for tree in range(trees))
        return [future.result() for future in list(map(submit, seeds))]

    def _trees(self) -> int:
        """One, once it has all the game."""
        is_whole = self.progress.games_a_node * self.settings.nodes >= _MOST_GAMES
        return 1 if is_whole else self.workers.size

    def _learn(self, experience: Experience) -> list[tuple[float, float]]:
        if not (rows := experience.decisions):
            return []
        rows.target = self._next_logits(rows, self._spread(experience.endings))
        importance = rows.quota**_VISITS_POWER
        importance *= rows.quota.clip(max=_NOISY_VISITS) ** _NOISY_POWER
        rows.importance = (importance / importance.mean()).astype(np.float32)
        workers = self.pool, self.gradient_threads, _ROWS_A_THREAD
        losses = [
            gradient_step(self.optimizer, some, self._losses, self.schedule.next_rate(), *workers)
            for some in self._batches(rows)
        ]
        self._move_magnet(len(losses))
        return losses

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
        temperature = settings.temperature * max(self.schedule.remaining() ** 2, _COOLEST)
        pull = rows.advantages / spread + settings.magnet * pulled_to
        logits = rows.log_policy.clip(min=_LOWEST_LOG) + pull
        return logits / np.float32(1 + settings.magnet + temperature)

    def _losses(self, rows: Batch) -> tuple[Tensor, float, float]:
        """Squared error in the logits, which unlike cross-entropy can bring a rare move back."""
        logits, values = self.latest(torch.from_numpy(rows.observation))
        importance = torch.from_numpy(rows.importance)
        policy = _distance(rows, logits, torch.from_numpy(rows.target))
        value = importance @ (values.tanh() - torch.from_numpy(rows.values)).square().mean(1)
        return policy + value, policy.item(), value.item()

    def _move_magnet(self, steps: int) -> None:
        """It remembers a share of all the steps so far, and so grows steadier."""
        rate = steps / (steps + _LEAST_MEMORY + self.settings.averaging * self.progress.steps)
        rate *= min(1, self.schedule.remaining() / _SETTLING)
        pairs = zip(
            self.networks.state_dict().values(), self.latest.state_dict().values(), strict=True
        )
        for average, latest in pairs:
            average.copy_(average.lerp(latest, rate) if latest.is_floating_point() else latest)


def _distance(rows: Batch, logits: Tensor, others: Tensor) -> Tensor:
    """Squared, weighted, and summed over the rows. To shift all of a row's logits is no change."""
    rare = _RARE_WEIGHT * (1 - 0.9 / np.sqrt(rows.quota[:, None]))
    weights = torch.from_numpy((np.exp(rows.log_policy) + rare) * rows.legal).float()
    errors = logits - others
    errors = errors - ((weights * errors).sum(1) / weights.sum(1))[:, None]
    return torch.from_numpy(rows.importance) @ (weights * errors.square()).sum(1)
