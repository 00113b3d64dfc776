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
from sparring.learn.checkpoint import OPTIMIZER, write_weights
from sparring.learn.damage import reading
from sparring.learn.evaluation import evaluate
from sparring.learn.run import NETWORK, read_weights
from sparring.learn.schedule import Deadline
from sparring.learn.trainer import Trainer, Workshop
from sparring.nets.device import DeviceEvaluator
from sparring.nets.direct import DirectNetwork
from sparring.nets.evaluator import (
    NetworkEvaluator,
    exact_evaluator,
    faster_precision,
    integer_evaluator,
)
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import tuning_for

_REPLAY, _GAMES = "replay.npz", "games.npz"
_CALIBRATION_ROWS = 1024
_CATCH_UP_PASSES = 6  # over the stored positions, for a network that replaces a smaller one
_WINDOW_SHARE = 0.12  # of all positions so far: the early ones are soon too weak to learn from
_SMALLEST_WINDOW = 30_000


class AlphaZero(Trainer[AlphaZeroSettings]):
    """Where it can, it learns from one iteration's games while the next one's are played.

    Threads that share a gradient step mostly wait for the interpreter, and search hardly needs it.
    Fixed work takes turns instead, since what overlaps depends on the clock.
    """

    def __init__(
        self, game: Game, settings: AlphaZeroSettings, workshop: Workshop, device: str = "cpu"
    ) -> None:
        super().__init__(game.name, settings, workshop, settings.memory_needed(game))
        self.game, self.rules, self.device = game, rules_of(game), device
        self.tuning = tuning_for(self.rules)
        self.recipe = Recipe(
            settings.simulations, settings.noise, settings.opening, settings.wander, settings.trace
        )
        self.learner = Learner.new(self.rules, settings, device)
        self.memory = Memory(self.rules, ReplayBuffer(settings.window, seed=settings.seed))
        self.self_play = SelfPlay(self.rules, settings.slots, settings.seed)
        self._share_cores()
        self._unstudied, self._seconds_a_move = Batch(), 0.0
        self._losses: list[tuple[float, float]] = []
        self._restore()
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
        start, progress, settings = time.perf_counter(), self.progress, self.settings
        self._losses, evaluator = [], self._evaluator()
        moves = settings.moves if settings.iterations else max(settings.window // 2, 1024)
        deadline = self._deadline(moves)
        play = partial(self.self_play.play, evaluator, self.tuning, self.recipe, moves, self.crew)
        if self._overlapping:
            study = partial(self._study, self._unstudied, deadline)
            self._unstudied, counts = play(deadline, Aside(study, self._idle_workers))
        else:
            examples, counts = play(deadline)
        progress.games += counts["games"]
        progress.positions += counts["positions"]
        self.seconds["self_play"] = counts["seconds"] / self.crew.size
        if not self._overlapping:
            self._study(examples, self.schedule.is_over)
        seconds = time.perf_counter() - start
        self._seconds_a_move = seconds / max(counts["positions"], settings.slots / 2)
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

    def evaluate(self, games: int = 100) -> dict[str, Any]:
        network = DirectNetwork(self.learner.network.weights(), self.game.seats)
        return evaluate(Agent(self.game, network, 0, self.threads), self.threads, games)

    def save(self, folder: Path) -> None:
        write_weights(folder / NETWORK, self.learner.network.weights())
        write_weights(folder / OPTIMIZER, self.learner.optimizer.state())
        self.memory.buffer.save(folder / _REPLAY)
        games = {"table": self.self_play.table, "pending": self.self_play.pending}
        save_archive(folder / _GAMES, "SelfPlay", games)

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
        return self.schedule.deadline(
            2 * self.settings.slots * each, 0.6 * moves * each or math.inf
        )

    def _study(self, examples: Batch, stop: Callable[[], bool]) -> None:
        """Merge the examples into the window, and take the steps that they call for."""
        settings, share = self.settings, self._idle_workers / self.crew.size or 1
        with self.timing("merging", share):
            wanted = max(_SMALLEST_WINDOW, int(_WINDOW_SHARE * self.progress.positions))
            if examples:
                self.memory.add(examples, keep=min(wanted, settings.window))
        with self.timing("learning", share):
            self._learn(math.ceil(len(examples) * settings.reuse / settings.batch_size), stop)

    def _learn(self, steps: int, stop: Callable[[], bool]) -> None:
        """At least one of the steps, however short the iteration."""
        rows, threads = self.settings.batch_size, self._learners
        for _ in range(steps):
            rate = self.schedule.next_rate()
            self._losses.append(self.learner.step(self.memory, rows, rate, self.pool, threads))
            if stop():
                break

    def _evaluator(self) -> NetworkEvaluator | DeviceEvaluator:
        """The current network, as fast as it can be run."""
        weights = self.learner.network.weights()
        if self.device != "cpu" and self.crew.in_process:
            return DeviceEvaluator(weights, self.game.seats, self.device)
        if not len(self.memory) or "fp32" in (self.settings.precision, self.progress.precision):
            return exact_evaluator(weights, self.game.seats)
        typical = self.memory.lesson(self.memory.sample(_CALIBRATION_ROWS)).observation
        if self.progress.precision is None:
            # A repeatable run cannot depend on a timing.
            timed = self.settings.precision == "auto" and not self.settings.iterations
            self.progress.precision = (
                faster_precision(weights, self.game.seats, typical) if timed else "int8"
            )
        return integer_evaluator(weights, self.game.seats, typical)

    def _restore(self) -> None:
        encoding = survey(self.rules).encoding
        for folder in self.run.checkpoints()[-1:]:
            with reading(folder):
                weights, optimizer = (read_weights(folder / name) for name in (NETWORK, OPTIMIZER))
                self.learner = Learner.restore(weights, optimizer, self.game.seats, self.device)
            if self.progress.encoding == encoding:
                self._restore_positions(folder)
            else:
                self.display.note(
                    "The state is laid out differently now, so new positions will be played."
                )
        self.progress.encoding = encoding

    def _restore_positions(self, folder: Path) -> None:
        with reading(folder / _REPLAY):
            saved = ReplayBuffer.load(folder / _REPLAY)
        if saved.capacity == self.settings.window:
            self.memory.buffer = saved
        else:
            self.memory.buffer.add(saved.all())
        with reading(folder / _GAMES), open_archive(folder / _GAMES, "SelfPlay") as content:
            self.self_play.resume(content["table"](), content["pending"]())

    def _compile(self) -> None:
        """Call every kernel once, on scratch data, before the clock starts."""
        memory = Memory(self.rules, ReplayBuffer(1))
        self_play = SelfPlay(self.rules, self.crew.size, 0)
        evaluator = exact_evaluator(self.learner.network.weights(), self.game.seats)
        recipe = self.recipe._replace(simulations=1)
        self_play.play(evaluator, self.tuning, recipe, 1, self.crew, Deadline())
        memory.add(new_log(self.rules, 2), keep=1)
        memory.lesson(memory.sample(1)[:0])
        self.evaluate(games=1)
