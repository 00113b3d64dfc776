"""The AlphaZero loop: play, merge and learn."""

import math
import time
import timeit
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparring.data import Batch, ReplayBuffer
from sparring.learn.alphazero.defaults import AlphaZeroSettings
from sparring.learn.alphazero.in_flight import GamesInFlight
from sparring.learn.alphazero.log import HORIZON, new_log
from sparring.learn.alphazero.selfplay import SelfPlaySettings
from sparring.learn.alphazero.window import ReplayWindow
from sparring.learn.game_learner import GameLearner
from sparring.learn.gradients import gradient_step, policy_loss, value_loss
from sparring.learn.learner import Context
from sparring.native import Array
from sparring.nets.device import TorchEvaluator
from sparring.nets.model import BatchNetwork, Model
from sparring.nets.optimizer import Decays, Optimizer
from sparring.nets.seats import SeatNetworks
from sparring.nets.weights import Weights, split_seats
from sparring.play.deadlines import Deadline
from sparring.rules.running import keeps_running_score
from sparring.rules.survey import survey
from sparring.runs.checkpoint import OPTIMIZER, Stored, stored_weights
from sparring.search import Tuning, tuning_for

_REPLAY, _GAMES = "replay.npz", "games.npz"

_VALUE_WEIGHT = 4
_POINTS_WEIGHT, _MOST_VALUE_WEIGHT = 2, 10_000  # the first is divided by the targets' variance
_FINEST_HALVING = 0.2  # so that there is still something to learn in a game that is decided
_DECAYS = Decays(momentum=0.9, weights=0.1)  # the targets move, so it forgets sooner than usual
_CATCH_UP_PASSES = 6  # over the stored positions, for a network that replaces a smaller one
_FIRST_GAMES = 2  # for each worker, until it is known what a move costs


class AlphaZero(GameLearner[AlphaZeroSettings]):
    """Where it can, it learns from one iteration's games while the next one's are played.

    Threads that share a gradient step mostly wait for the interpreter, and search hardly needs it.
    Fixed work takes turns instead, since what overlaps depends on the clock.
    """

    settings_class = AlphaZeroSettings
    optimizer: Optimizer

    def __init__(
        self, model: Model, settings: AlphaZeroSettings, context: Context, device: str
    ) -> None:
        super().__init__(model, settings, context, device)
        self._teach(self.networks)
        buffer = ReplayBuffer(settings.window, seed=settings.seed)
        self.window = ReplayWindow(self.rules, buffer, model.has_foresight)
        self.games = GamesInFlight(self.rules, 0, settings.seed, self.note_results)
        self._share_cores()
        self._fresh = Batch()  # examples that have yet to be merged into the window
        self._seconds_a_move = math.inf
        self._losses: list[tuple[float, float]] = []
        encoding = survey(self.rules).encoding
        self._same_layout = self.progress.encoding in ("", encoding)
        self.progress.encoding = encoding

    def state(self) -> dict[str, Stored]:
        return super().state() | {
            OPTIMIZER: stored_weights(
                lambda: self.optimizer.state(), lambda moments: self.optimizer.load(moments)
            ),
            _REPLAY: Stored(self._save_window, self._load_window),
            _GAMES: Stored(
                self.games.save, self.games.load if self._same_layout else lambda _: None
            ),
        }

    def load_networks(self, weights: Weights) -> None:
        """They are smaller than the settings say, if a larger budget has only now been given."""
        model = self.model.resized_for(split_seats(weights)[0])
        self._teach(SeatNetworks(model, [model.new_module(0)], self.device))
        self.networks.load(weights)

    def warm_up(self) -> None:
        super().warm_up()
        keeps_running_score(self.rules)
        window = ReplayWindow(self.rules, ReplayBuffer(1))
        games = GamesInFlight(self.rules, self.workers.size, 0)
        evaluator = self.networks.model.agent_evaluator(self._weights())
        briefly = self._play_settings()._replace(simulations=1)
        games.play(evaluator, self._tuning(), briefly, 1, self.workers, Deadline())
        log = new_log(self.rules, 2)
        window.add(Batch(log, later=log.key), keep=1)
        window.batch(window.sample(1)[:0])

    def begin(self) -> None:
        """If the budget now calls for a larger network, teach it the stored positions."""
        super().begin()
        running = keeps_running_score(self.rules)
        self.networks.results = self.networks.results._replace(running=running)
        smaller, optimizer, schedule = self.networks, self.optimizer, self.schedule
        old, new = smaller.model.size, self.model.size
        if (old.width, old.blocks) >= (new.width, new.blocks) or not len(self.window):
            return
        self.monitor.note("Training a larger network from the stored positions.")
        self._teach(self.new_networks())
        self.networks.results = smaller.results
        rows = _CATCH_UP_PASSES * len(self.window)
        self._learn(rows, lambda: schedule.is_over() or schedule.is_well_under_way())
        self.progress.precision = None
        if schedule.is_over():  # a half-taught network must not replace a good one
            self.networks, self.optimizer = smaller, optimizer

    def iterate(self) -> dict[str, Any]:
        start, progress = time.perf_counter(), self.progress
        self._add_games()
        self._losses, evaluator = [], self._evaluator()
        moves = self.settings.most_moves(self.game)
        deadline = self._deadline(moves)
        job = evaluator, self._tuning(), self._play_settings(), moves, self.workers, deadline
        if self._overlapping:
            study = partial(self._study, deadline)
            self._fresh, counts = self.games.play(*job, study, self._idle_workers)
        else:
            self._fresh, counts = self.games.play(*job)
        progress.games += counts["games"]
        progress.positions += counts["positions"]
        self.seconds["self_play"] = counts["seconds"] / self.workers.size
        if not self._overlapping or self.schedule.is_ending():
            self._study(self.schedule.is_over)
        seconds = time.perf_counter() - start
        self._seconds_a_move = seconds / max(counts["positions"], len(self.games) / 2)
        losses = np.mean(self._losses, axis=0).tolist() if self._losses else (None, None)
        return {
            "cut_short": counts["cut_short"],
            "stored": len(self.window),
            "precision": evaluator.precision,
            "simulations_per_second": counts["simulations"] / seconds,
            "evaluations_per_second": counts["evaluations"] / seconds,
            "policy_loss": losses[0],
            "value_loss": losses[1],
        }

    def _teach(self, networks: SeatNetworks) -> None:
        self.networks, self.optimizer = networks, Optimizer(networks.seats[0], decays=_DECAYS)

    def _weights(self) -> Weights:
        return self.networks.model.weights(self.networks.seats[0])

    def _play_settings(self) -> SelfPlaySettings:
        chosen = self.settings.model_dump(include=set(SelfPlaySettings._fields))
        return SelfPlaySettings(**chosen | {"afterstates": self.networks.model.judges_afterstates})

    def _tuning(self) -> Tuning:
        tuning = tuning_for(self.rules, 0, self.networks.results)
        finest = min(tuning.finest, _FINEST_HALVING) if self.settings.candidates else tuning.finest
        return tuning._replace(cut_short=self.cut_short, finest=finest)

    def _share_cores(self) -> None:
        """Where they share a machine, half the workers wait for the learner to be done."""
        workers, on_cpu = self.workers, self.device == "cpu"
        has_company = workers.size > 1 or not workers.nearby
        self._overlapping = has_company and not self.settings.iterations
        sharing = self._overlapping and workers.nearby
        self._learners = self.gradient_threads
        if sharing:
            self._learners = min(self._learners, max(1, self.threads // 2))
        self._idle_workers = self._learners if sharing and on_cpu else 0

    def _add_games(self) -> None:
        """All the games advance together, so with too many none would end in time."""
        most = self.settings.slots
        a_game = self._seconds_a_move * min(survey(self.rules).length, 2 * HORIZON)
        least = min(_FIRST_GAMES * self.workers.size, most)
        self.games.grow_to(max(least, self.schedule.affordable(a_game, most)))

    def _deadline(self, moves: int) -> Deadline:
        """Time for a few moves in each game, since the searches that it cuts short are lost.

        But well short of `moves`, since a worker that had played its share would stand idle.
        """
        each = self._seconds_a_move
        if math.isinf(each):
            return self.schedule.deadline()
        return self.schedule.deadline(2 * len(self.games) * each, 0.6 * moves * each)

    def _study(self, stop: Callable[[], bool]) -> None:
        """Merge the fresh examples into the window, and take the steps that they call for."""
        share_of_cores = self._idle_workers / self.workers.size if self._idle_workers else 1
        with self.timing("merging", share_of_cores):
            self._merge()
        examples = self.progress.unlearned if len(self.window) else 0
        self.progress.unlearned = 0
        with self.timing("learning", share_of_cores):
            self._learn(examples * self.settings.reuse, stop)

    def _merge(self) -> None:
        if self._fresh:
            self.window.add(self._fresh, keep=self.settings.kept(self.progress.positions))
        self.progress.unlearned += len(self._fresh)
        self._fresh = Batch()

    def _learn(self, total: float, stop: Callable[[], bool]) -> None:
        """From so many rows in `total`. It takes a step however short the iteration is."""
        size = self.settings.batch_from(len(self.window))
        for _ in range(math.ceil(total / size)):
            rows, rate = self.window.sample(size), self.schedule.next_rate()
            self._losses.append(
                gradient_step(self.optimizer, rows, self._loss, rate, self.pool, self._learners)
            )
            if stop():
                break

    def _loss(self, rows: Batch) -> tuple[Tensor, float, float]:
        batch = self.window.batch(rows)
        inputs = batch.keys() - {"policy", "value"}  # the targets are used on the CPU
        tensors = {name: torch.from_numpy(batch[name]).to(self.device) for name in inputs}
        logits, values, further = self.networks.model.for_moves(self.networks.seats[0], tensors)
        targets = self.networks.results.to_values(batch.value).clip(-1, 1)
        policy = policy_loss(logits.cpu(), batch.legal, batch.policy)
        value = value_loss(values.cpu(), torch.from_numpy(targets))
        return (
            policy + self._value_weight(targets) * value + further.cpu(),
            policy.item(),
            value.item(),
        )

    def _value_weight(self, targets: Array) -> float:
        """Points may fill only a sliver of their range, and would then hardly be learned."""
        if not self.networks.results.is_points:
            return _VALUE_WEIGHT
        return _POINTS_WEIGHT / max(float(targets.var()), _POINTS_WEIGHT / _MOST_VALUE_WEIGHT)

    def _evaluator(self) -> Any:
        """The current network, as fast as it can be run."""
        model, weights, settings = self.networks.model, self._weights(), self.settings
        if self.device != "cpu" and self.workers.in_process:
            return TorchEvaluator(deepcopy(self.networks.seats[0]).eval(), self.device)
        may_time = (
            settings.precision == "auto" and not settings.iterations
        )  # or it would not repeat
        searches = len(self.games) / self.workers.size if may_time else math.inf
        if settings.precision == "auto" and not model.needs_batches(searches):
            return model.agent_evaluator(weights)
        if not len(self.window) or "fp32" in (settings.precision, self.progress.precision):
            return model.batch_evaluator(weights)
        typical = self.window.batch(self.window.sample(settings.calibration_rows))
        typical = typical[typical.legal[:, 0]]
        make = partial(model.batch_evaluator, weights, typical=typical)
        offered = model.precisions(self.workers.in_process)
        if self.progress.precision not in offered:
            candidates = map(make, offered)
            rows = typical.observation[: -(-settings.slots // self.workers.size)]
            self.progress.precision = _fastest(candidates, rows) if may_time else offered[0]
        return make(self.progress.precision)

    def _save_window(self, path: Path) -> None:
        self._merge()
        self.window.buffer.save(path)

    def _load_window(self, path: Path) -> None:
        if not self._same_layout:
            self.monitor.note("The state is laid out differently, so new positions will be played.")
        else:
            self.window.restore(ReplayBuffer.load(path))


def _fastest(evaluators: Iterable[BatchNetwork], observations: Array) -> str:
    """The precision of the one that takes the least time on this processor."""

    def seconds(evaluator: BatchNetwork) -> float:
        return min(timeit.repeat(lambda: evaluator(observations), number=1, repeat=5))

    return min(evaluators, key=seconds).precision
