"""The AlphaZero loop: play, merge and learn."""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sparring.data import Batch, ReplayBuffer
from sparring.data.archive import open_archive, save_archive
from sparring.learn.agent import Agent
from sparring.learn.alphazero.learner import Learner
from sparring.learn.alphazero.memory import Memory
from sparring.learn.alphazero.selfplay import Recipe, new_log
from sparring.learn.alphazero.settings import AlphaZeroSettings
from sparring.learn.alphazero.workers import Aside, SelfPlay
from sparring.learn.checkpoint import NETWORK, OPTIMIZER, Stored, stored_weights
from sparring.learn.deadlines import Deadline
from sparring.learn.evaluation import Evaluation
from sparring.learn.run import PLAYTHROUGHS
from sparring.learn.trainer import Trainer, Workshop
from sparring.nets.device import DeviceEvaluator
from sparring.nets.direct import DirectNetwork
from sparring.nets.evaluator import (
    NetworkEvaluator,
    exact_evaluator,
    faster_precision,
    integer_evaluator,
)
from sparring.nets.weights import Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import tuning_for

_REPLAY, _GAMES = "replay.npz", "games.npz"
_CATCH_UP_PASSES = 6  # over the stored positions, for a network that replaces a smaller one
_FIRST_GAMES = 2  # for each worker, until it is known what a move costs
_UNBATCHED = 2_000_000  # weights, times a worker's games, below which a batch is not worth a call


class AlphaZero(Trainer[AlphaZeroSettings]):
    """Where it can, it learns from one iteration's games while the next one's are played.

    Threads that share a gradient step mostly wait for the interpreter, and search hardly needs it.
    Fixed work takes turns instead, since what overlaps depends on the clock.
    """

    def __init__(
        self, game: Game, settings: AlphaZeroSettings, workshop: Workshop, device: str = "cpu"
    ) -> None:
        memory = settings.memory_needed(game, workshop.crew.size)
        super().__init__(game.name, settings, workshop, memory)
        self.game, self.rules, self.device = game, rules_of(game), device
        self.tuning = tuning_for(self.rules)
        self.recipe = Recipe(
            settings.simulations, settings.noise, settings.opening, settings.wander, settings.trace
        )
        self.learner = Learner.new(self.rules, settings, device)
        self.memory = Memory(self.rules, ReplayBuffer(settings.window, seed=settings.seed))
        self.self_play = SelfPlay(self.rules, 0, settings.seed)
        self.evaluation = Evaluation(game, self.threads, self.run, self.progress)
        self._share_cores()
        self._fresh = Batch()  # examples that have yet to be merged into the window
        self._seconds_a_move = math.inf
        self._losses: list[tuple[float, float]] = []
        encoding = survey(self.rules).encoding
        self._same_layout = self.progress.encoding in ("", encoding)
        self.progress.encoding = encoding
        self.restore()
        self._compile()

    def begin(self) -> None:
        """If the budget now calls for a larger network, teach it the stored positions."""
        if self.learner.network.shape.width >= self.settings.width or not len(self.memory):
            return
        self.display.note("Training a larger network from the stored positions.")
        smaller, self.learner = self.learner, Learner.new(self.rules, self.settings, self.device)
        steps = math.ceil(_CATCH_UP_PASSES * len(self.memory) / self.settings.batch_size)
        self._learn(steps, lambda: self.schedule.is_over() or self.schedule.is_well_under_way())
        self.progress.precision = None
        if self.schedule.is_over():  # a half-taught network must not replace a good one
            self.learner = smaller

    def iterate(self) -> dict[str, Any]:
        start, progress = time.perf_counter(), self.progress
        self._add_games()
        self._losses, evaluator = [], self._evaluator()
        moves = self.settings.most_moves(self.game)
        deadline = self._deadline(moves)
        play = partial(self.self_play.play, evaluator, self.tuning, self.recipe, moves, self.crew)
        if self._overlapping:
            aside = Aside(partial(self._study, deadline), self._idle_workers)
            self._fresh, counts = play(deadline, aside)
        else:
            self._fresh, counts = play(deadline)
        progress.games += counts["games"]
        progress.positions += counts["positions"]
        self.seconds["self_play"] = counts["seconds"] / self.crew.size
        if not self._overlapping or self.schedule.is_ending():
            self._study(self.schedule.is_over)
        seconds = time.perf_counter() - start
        self._seconds_a_move = seconds / max(counts["positions"], len(self.self_play.table) / 2)
        losses = np.mean(self._losses, axis=0).tolist() if self._losses else (None, None)
        return {
            "cut_short": counts["cut_short"],
            "stored": len(self.memory),
            "precision": evaluator.precision,
            "simulations_per_second": counts["simulations"] / seconds,
            "evaluations_per_second": counts["evaluations"] / seconds,
            "policy_loss": losses[0],
            "value_loss": losses[1],
        }

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        agent = self._agent()
        scores = self.evaluation.scores(agent, deadline)
        measures = self.evaluation.measures(agent, deadline)
        self.evaluation.keep_records(agent, deadline)
        return scores | measures

    def state(self) -> dict[str, Stored]:
        return {
            NETWORK: stored_weights(lambda: self.learner.network.weights(), self._load_network),
            OPTIMIZER: stored_weights(
                lambda: self.learner.optimizer.state(),
                lambda moments: self.learner.optimizer.load(moments),
            ),
            _REPLAY: Stored(self._save_window, self._load_window),
            _GAMES: Stored(self._save_games, self._load_games),
            PLAYTHROUGHS: self.evaluation.stored,
        }

    def _agent(self) -> Agent:
        network = DirectNetwork(self.learner.network.weights(), self.game.seats)
        return Agent(self.game, network, 0, self.threads)

    def _add_games(self) -> None:
        """All the games advance together, so with too many none would end in time."""
        most, a_game = self.settings.slots, self._seconds_a_move * survey(self.rules).length
        least = min(_FIRST_GAMES * self.crew.size, most)
        self.self_play.grow_to(max(least, self.schedule.affordable(a_game, most)))

    def _share_cores(self) -> None:
        crew, on_cpu = self.crew, self.device == "cpu"
        self._overlapping = not self.settings.iterations and (crew.size > 1 or not crew.nearby)
        halved = self._overlapping and crew.nearby
        self._learners = max(1, self.threads // (1 + halved)) if on_cpu else 1
        self._idle_workers = self._learners if halved and on_cpu else 0

    def _deadline(self, moves: int) -> Deadline:
        """Time for a few moves in each game, since the searches that it cuts short are lost.

        But well short of `moves`, since a worker that had played its share would stand idle.
        """
        each = self._seconds_a_move
        if math.isinf(each):
            return self.schedule.deadline()
        return self.schedule.deadline(2 * len(self.self_play.table) * each, 0.6 * moves * each)

    def _study(self, stop: Callable[[], bool]) -> None:
        """Merge the fresh examples into the window, and take the steps that they call for."""
        settings, share = self.settings, self._idle_workers / self.crew.size or 1
        with self.timing("merging", share):
            self._merge()
        examples, self.progress.unlearned = self.progress.unlearned * bool(self.memory), 0
        with self.timing("learning", share):
            self._learn(math.ceil(examples * settings.reuse / settings.batch_size), stop)

    def _merge(self) -> None:
        if self._fresh:
            self.memory.add(self._fresh, keep=self.settings.kept(self.progress.positions))
        self.progress.unlearned += len(self._fresh)
        self._fresh = Batch()

    def _learn(self, steps: int, stop: Callable[[], bool]) -> None:
        """At least one of the steps, however short the iteration."""
        rows, threads = self.settings.batch_size, self._learners
        for _ in range(steps):
            rate = self.schedule.next_rate()
            self._losses.append(self.learner.step(self.memory, rows, rate, self.pool, threads))
            if stop():
                break

    def _evaluator(self) -> NetworkEvaluator | DeviceEvaluator | DirectNetwork:
        """The current network, as fast as it can be run."""
        weights, settings, seats = self.learner.network.weights(), self.settings, self.game.seats
        if self.device != "cpu" and self.crew.in_process:
            return DeviceEvaluator(weights, seats, self.device)
        # A repeatable run cannot depend on a timing.
        free = settings.precision == "auto" and not settings.iterations
        work = sum(map(np.size, weights.values())) * len(self.self_play.table) / self.crew.size
        if free and work < _UNBATCHED:
            return DirectNetwork(weights, seats)
        if not len(self.memory) or "fp32" in (settings.precision, self.progress.precision):
            return exact_evaluator(weights, seats)
        typical = self.memory.lesson(self.memory.sample(settings.calibration_rows))
        if self.progress.precision is None:
            self.progress.precision = faster_precision(weights, seats, typical) if free else "int8"
        return integer_evaluator(weights, seats, typical)

    def _load_network(self, weights: Weights) -> None:
        self.learner = Learner.restore(weights, self.game.seats, self.device)

    def _save_window(self, path: Path) -> None:
        self._merge()
        self.memory.buffer.save(path)

    def _load_window(self, path: Path) -> None:
        if not self._same_layout:
            self.display.note("The state is laid out differently, so new positions will be played.")
        elif (saved := ReplayBuffer.load(path)).capacity == self.settings.window:
            self.memory.buffer = saved
        else:
            self.memory.buffer.add(saved.all())

    def _save_games(self, path: Path) -> None:
        games = {"table": self.self_play.table, "pending": self.self_play.pending}
        save_archive(path, "SelfPlay", games)

    def _load_games(self, path: Path) -> None:
        if self._same_layout:
            with open_archive(path, "SelfPlay") as content:
                table, pending = content["table"](), content["pending"]()
            self.self_play.resume(table, pending)

    def _compile(self) -> None:
        """Call every kernel once, on scratch data, before the clock starts."""
        memory = Memory(self.rules, ReplayBuffer(1))
        self_play = SelfPlay(self.rules, self.crew.size, 0)
        evaluator = exact_evaluator(self.learner.network.weights(), self.game.seats)
        recipe = self.recipe._replace(simulations=1)
        self_play.play(evaluator, self.tuning, recipe, 1, self.crew, Deadline())
        memory.add(new_log(self.rules, 2), keep=1)
        memory.lesson(memory.sample(1)[:0])
        self.evaluation.warm_up(self._agent())
