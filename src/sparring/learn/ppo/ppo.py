"""The PPO loop: play a batch of games, judge each move, and learn from them once or twice."""

import math
import time
from collections.abc import Iterable
from functools import partial
from textwrap import indent
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sparring.data import Batch
from sparring.learn.game_learner import GameLearner
from sparring.learn.gradients import gradient_step, value_loss
from sparring.learn.learner import Context
from sparring.learn.ppo.experience import Episodes, measures, play_episodes, transcript
from sparring.learn.ppo.held_out import new_games
from sparring.learn.ppo.hyperparameters import FEWEST_EPISODES, PpoSettings, roomy_episodes
from sparring.learn.ppo.objective import PolicyBatch, policy_gradient
from sparring.learn.ppo.tally import Tally
from sparring.native import Array
from sparring.nets.critic import Critic
from sparring.nets.model import BatchNetwork, Model
from sparring.nets.novelty import Novelty
from sparring.nets.optimizer import Optimizer
from sparring.nets.seats import SeatNetworks
from sparring.nets.tensors import load_weights, weights_of
from sparring.play.choices import forcing_noise
from sparring.play.deadlines import Deadline, ElasticJob, OutOfTimeError
from sparring.play.network import NetworkPlayer
from sparring.play.player import Player, RandomPlayer
from sparring.rules.plain import run_rule
from sparring.rules.survey import survey
from sparring.runs.checkpoint import OPTIMIZER, Stored, stored_weights

_EVALUATION_GAMES = 10_000
_WARM_UP_PLIES = 20
_HELPERS = "helpers.safetensors"
_GAMES_A_THREAD = 256
_BASELINE_DECAY = 0.7
_SECONDS_BETWEEN_SAMPLES = 15
_TRAINING, _SHUFFLING, _EVALUATING, _OPENING = range(4)  # what a seed is for


class Ppo(GameLearner[PpoSettings]):
    """With `method=reinforce`, a moving average stands for the critic and nothing decays."""

    settings_class = PpoSettings

    def __init__(self, model: Model, settings: PpoSettings, context: Context, device: str) -> None:
        super().__init__(model, settings, context, device)
        game, seed = self.game, settings.seed
        self.plain = settings.method == "reinforce"
        self.critic = None  # where nothing is hidden, the policy's own values are as well informed
        if game.hidden and not self.plain:
            blocks = min(settings.blocks, 1)
            self.critic = Critic(game, settings.width, blocks, seed + game.seats).to(device)
        self.novelty = Novelty(survey(self.rules).observations, seed) if settings.novelty else None
        self._helpers = nn.ModuleList(filter(None, [self.critic, self.novelty]))
        self.optimizer = Optimizer(nn.ModuleList([self.networks, self._helpers]), self.plain)
        self.progress.baseline = self.progress.baseline or [0.0] * game.seats
        self._entropy = np.array(settings.entropy_weights(game), np.float32)
        self._measuring = ElasticJob(min(_EVALUATION_GAMES, max(100, roomy_episodes(game))))
        self._sampled_at = -math.inf
        self._seconds_a_game = math.inf
        self.other: Player | None = RandomPlayer(game) if settings.opening else None

    def new_networks(self) -> SeatNetworks:
        seats = range(1 if self.settings.shared else self.game.seats)
        seeds = (self.settings.seed + seat for seat in seats)
        modules = [self.model.new_module(seed, near_uniform=True) for seed in seeds]
        return SeatNetworks(self.model, modules, self.device)

    def state(self) -> dict[str, Stored]:
        helpers = self._helpers
        return super().state() | {
            OPTIMIZER: stored_weights(self.optimizer.state, self.optimizer.load),
            _HELPERS: stored_weights(partial(weights_of, helpers), partial(load_weights, helpers)),
        }

    def warm_up(self) -> None:
        super().warm_up()
        starts = self.new_starts(4)
        starts.ply += max(0, self.game.max_length - _WARM_UP_PLIES)  # so that they are soon over
        episodes, *_ = self._roll_out([starts] * self.workers.size, Deadline())
        self.rules.measure(episodes.finals[:0])
        if rows := self._judge(episodes):
            self._policy_gradient(np.zeros(rows.legal.shape, np.float32), rows)

    def iterate(self) -> dict[str, Any]:
        progress, losses, tally = self.progress, [], Tally(self.game)
        games, positions = progress.games, progress.positions
        is_over = self.schedule.new_iteration()
        while not tally.batches or not is_over(progress.positions - positions):
            start, count = time.perf_counter(), self._batch_of_games()
            try:
                with self.timing("self_play"):
                    rows, cut_short = self._play(count)
            except OutOfTimeError:
                break
            tally.add(rows, cut_short)
            with self.timing("learning"):
                losses += self._learn(rows)
            self._seconds_a_game = (time.perf_counter() - start) / count
        policy_loss, critic_loss = np.mean(losses, axis=0).tolist() if losses else (None, None)
        return {
            "cut_short": tally.cut_short,
            "games_per_second": (progress.games - games) / sum(self.seconds.values()),
            "policy_loss": policy_loss,
            "value_loss": critic_loss,
            "parts": tally.by_name(),
        }

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        if not self.game.measure:
            return super().evaluate(deadline)
        found = self._measure(deadline)
        self.evaluation.keep_records(self.player(), deadline)
        return found | self.exploitability()

    def new_starts(self, count: int) -> Batch:
        """With the ply from which the learner has each seat, if the `other` player has it first."""
        seed, games = self.settings.seed, self.progress.games
        starts = new_games(self.rules, count, seed, _TRAINING, games)
        if self.other:
            random = np.random.default_rng([seed, _OPENING, games])
            plies = random.integers(self.settings.opening + 1, size=(count, 1))
            starts.handover = plies.repeat(self.game.seats, axis=1)
        return starts

    def _measure(self, deadline: Deadline) -> dict[str, float]:
        """On deals that training never sees."""
        player = self._player(self.networks.evaluators(), deterministic=True)

        def play(count: int) -> Episodes:
            starts = new_games(self.rules, count, 0, _EVALUATING, held_out=True)
            return play_episodes(player, starts, on_move=deadline.enforce)

        if not (episodes := self._measuring.run(play, 0.8 * deadline.seconds_left())):
            return {}
        if self.progress.seconds >= self._sampled_at + _SECONDS_BETWEEN_SAMPLES:
            self._sampled_at = self.progress.seconds
            sample = transcript(self.game, episodes, self.progress.iteration % len(episodes.scores))
            self.monitor.note(f"A sample game:\n{indent(sample, '  ')}")
        return measures(self.game, episodes)

    def _player(self, evaluators: list[BatchNetwork], deterministic: bool) -> NetworkPlayer:
        sequential, results = self.model.sequential, self.networks.results
        return NetworkPlayer(self.game, evaluators, sequential, deterministic, results)

    def _batch_of_games(self) -> int:
        most = self.settings.episodes
        return max(min(FEWEST_EPISODES, most), self.schedule.affordable(self._seconds_a_game, most))

    def _play(self, count: int) -> tuple[Batch, int]:
        """A batch of games, as a row for each move; and how many of them were cut short."""
        progress, deadline = self.progress, self.schedule.end()
        starts = self.new_starts(count)
        shares = starts.split(max(_GAMES_A_THREAD, -(-count // self.workers.size)))
        played = self._settled(self._roll_out(shares, deadline))
        judged = self.pool.map(self._judge, played)
        rows, means = Batch.cat(judged), np.concatenate([each.scores for each in played]).mean(0)
        progress.games, progress.positions = progress.games + count, progress.positions + len(rows)
        progress.baseline = (means + _BASELINE_DECAY * (progress.baseline - means)).tolist()
        return rows, sum(int(each.cut_short.sum()) for each in played)

    def _settled(self, played: list[Episodes]) -> list[Episodes]:
        """Widen the range by the whole batch, and only then score the games that were cut short."""
        self.note_results(np.concatenate([each.scores[~each.cut_short] for each in played]))
        return [
            each._replace(scores=np.where(each.cut_short[:, None], self.cut_short, each.scores))
            for each in played
        ]

    def _roll_out(self, shares: Iterable[Batch], deadline: Deadline) -> list[Episodes]:
        evaluators = self.networks.evaluators(self.workers.in_process)
        player = self._player(evaluators, deterministic=False)
        job = partial(play_episodes, player, on_move=deadline.enforce, other=self.other)
        submit = self.workers.assign(job)
        return [future.result() for future in list(map(submit, shares))]

    def _judge(self, episodes: Episodes) -> Batch:
        """Work back from the results, giving each move its value target and its advantage."""
        following = self.networks.results.to_values(episodes.scores).astype(np.float32)
        seats = self.game.seats
        trace = 1.0 if self.plain else self.settings.trace
        for step in reversed(episodes.steps):
            order = (step.mover[:, None] + np.arange(seats)) % seats  # from the mover on
            expected, games = self._expected(step, order), step.game[:, None]
            step.target = following[games, order]
            # On the scale of a match's scores, 0 to 1.
            step.advantage = (step.target[:, 0] - expected[:, 0]) / 2
            following[games, order] = trace * step.target + (1 - trace) * expected
        if self.novelty and episodes.steps:
            self._reward_novelty(self.novelty, episodes)
        if rows := Batch.cat(episodes.steps):
            rows.matters = run_rule(self.game, self.game.parts_that_matter, rows.move)
            rows.log_probability = (rows.log_probability * rows.matters).sum(axis=1)
        return rows

    def _reward_novelty(self, novelty: Novelty, episodes: Episodes) -> None:
        """A move gains by how much newer than usual the next decision is. That fades with time."""
        with torch.no_grad():
            errors = [novelty(self._views(step)[:, 0]).numpy() for step in episodes.steps]
        everything, following = np.concatenate(errors), np.zeros(len(episodes.scores), np.float32)
        weight = self.settings.novelty * self.schedule.remaining()
        for step, error in zip(episodes.steps[::-1], errors[::-1], strict=True):
            step.advantage += weight * following[step.game]
            following[step.game] = (error - everything.mean()) / (everything.std() + 1e-12)

    def _expected(self, step: Batch, order: Array) -> Array:
        """On the networks' scale, from the mover on."""
        to_values = self.networks.results.to_values
        if self.plain:
            return to_values(np.array(self.progress.baseline, np.float32)[order])
        if self.critic is None:
            return to_values(np.take_along_axis(step.value, order, axis=1))
        with torch.no_grad():
            return self.critic.values(self._views(step)).tanh().numpy()

    def _views(self, rows: Batch) -> Tensor:
        """What the mover sees and, for a critic, each seat after it: [rows, views, size]."""
        views = np.arange(self.game.seats if self.critic else 1)
        seats = (rows.mover[:, None] + views) % self.game.seats
        seen = self.rules.observe(rows.state.repeat(len(views), axis=0), seats.ravel())
        return torch.from_numpy(seen.reshape(len(rows), len(views), -1))

    def _learn(self, rows: Batch) -> list[tuple[float, float]]:
        settings, losses = self.settings, list[tuple[float, float]]()
        if rows and not self.plain:
            rows.advantage = rows.advantage / (rows.advantage.std() + np.float32(1e-3))
        # Batches of one size, since torch prepares its products anew for each shape.
        shape = max(1, round(len(rows) / settings.batch_size)), min(settings.batch_size, len(rows))
        for _ in range(settings.epochs if rows else 0):
            random = np.random.default_rng([settings.seed, _SHUFFLING, self.progress.steps])
            for indices in np.resize(random.permutation(len(rows)), shape):
                decayed = self.schedule.next_rate()
                rate = settings.learning_rate if self.plain else decayed
                some, workers = rows[indices], (self.pool, self.gradient_threads)
                losses.append(gradient_step(self.optimizer, some, self._losses, rate, *workers))
                if self.schedule.is_over():
                    return losses
        return losses

    def _losses(self, rows: Batch) -> tuple[Tensor, float, float]:
        views, targets, noise = self._views(rows), torch.from_numpy(rows.target), None
        if self.model.sequential:
            noise = torch.from_numpy(forcing_noise(rows.move, self.game.bounds))
        logits, values = self.networks(views[:, 0], torch.from_numpy(rows.mover), noise)
        slopes, policy_loss = self._policy_gradient(logits.detach().numpy(), rows)
        own = value_loss(values, targets) * (not self.plain)
        loss = (logits * torch.from_numpy(slopes)).sum() + own  # the first's gradient is `slopes`
        reported = own
        if self.critic:
            reported = value_loss(self.critic.values(views), targets)
            loss = loss + reported
        if self.novelty:
            loss = loss + self.novelty(views[:, 0]).sum()
        return loss, policy_loss, reported.item()

    def _policy_gradient(self, logits: Array, rows: Batch) -> tuple[Array, float]:
        batch = PolicyBatch._make(rows[name] for name in PolicyBatch._fields)
        bonus = self._entropy * np.float32(1 if self.plain else self.schedule.remaining())
        return policy_gradient(logits, batch, self.game.bounds, bonus, self.settings.clip)
