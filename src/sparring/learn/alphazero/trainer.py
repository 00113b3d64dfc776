"""The AlphaZero loop: play, merge, learn."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sparring.data import ReplayBuffer
from sparring.data.archive import open_archive, save_archive
from sparring.learn.agent import Agent
from sparring.learn.alphazero.learner import Learner
from sparring.learn.alphazero.memory import Memory
from sparring.learn.alphazero.selfplay import Recipe, new_log
from sparring.learn.alphazero.settings import AlphaZeroSettings
from sparring.learn.alphazero.workers import SelfPlay
from sparring.learn.checkpoint import OPTIMIZER, write_weights
from sparring.learn.evaluation import evaluate
from sparring.learn.run import NETWORK, read_weights, reading
from sparring.learn.trainer import Trainer, Workshop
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
    def __init__(self, game: Game, settings: AlphaZeroSettings, workshop: Workshop) -> None:
        super().__init__(game.name, settings, workshop, settings.memory_needed(game))
        self.game, self.rules = game, rules_of(game)
        self.tuning = tuning_for(self.rules)
        self.recipe = Recipe(
            settings.simulations, settings.noise, settings.opening, settings.wander, settings.trace
        )
        self.learner = Learner.new(self.rules, settings)
        self.memory = Memory(self.rules, ReplayBuffer(settings.window, seed=settings.seed))
        self.self_play = SelfPlay(self.rules, settings.slots, settings.seed)
        self._restore()
        self._compile()

    def begin(self) -> None:
        """If the budget now calls for a larger network, teach it the stored positions."""
        if self.learner.network.shape.width >= self.settings.width or not len(self.memory):
            return
        self.display.note("Training a larger network from the stored positions.")
        smaller, self.learner = self.learner, Learner.new(self.rules, self.settings)
        steps = math.ceil(_CATCH_UP_PASSES * len(self.memory) / self.settings.batch_size)
        self._learn(steps, lambda: self.schedule.is_over() or self.schedule.is_well_under_way())
        self.progress.precision = None
        if self.schedule.is_over():  # a half-taught network must not replace a good one
            self.learner = smaller

    def iterate(self) -> dict[str, Any]:
        progress, settings = self.progress, self.settings
        with self.timing("self_play"):
            evaluator, is_over = self._evaluator(), self.schedule.new_iteration()
            moves = settings.moves if settings.iterations else max(settings.window // 2, 1024)
            examples, counts = self.self_play.play(
                evaluator,
                self.tuning,
                self.recipe,
                moves,
                self.pool,
                self.threads,
                lambda: is_over(0),
            )
            progress.games += counts["games"]
            progress.positions += counts["positions"]
        with self.timing("merging"):
            wanted = max(_SMALLEST_WINDOW, int(_WINDOW_SHARE * progress.positions))
            self.memory.add(examples, keep=min(wanted, settings.window))
        with self.timing("learning"):
            steps = math.ceil(len(examples) * settings.reuse / settings.batch_size)
            losses = self._learn(steps, self.schedule.is_over)
        policy_loss, value_loss = np.mean(losses, axis=0).tolist() if losses else (None, None)
        return {
            "cut_short": counts["cut_short"],
            "stored": len(self.memory),
            "precision": evaluator.precision,
            "simulations_per_second": counts["simulations"] / self.seconds["self_play"],
            "evaluations_per_second": counts["evaluations"] / self.seconds["self_play"],
            "policy_loss": policy_loss,
            "value_loss": value_loss,
        }

    def evaluate(self, games: int = 100) -> dict[str, Any]:
        return evaluate(Agent(self.game, self._exact(), 0, self.threads), self.threads, games)

    def save(self, folder: Path) -> None:
        write_weights(folder / NETWORK, self.learner.network.weights())
        write_weights(folder / OPTIMIZER, self.learner.optimizer.state())
        self.memory.buffer.save(folder / _REPLAY)
        games = {"table": self.self_play.table, "pending": self.self_play.pending}
        save_archive(folder / _GAMES, "SelfPlay", games)

    def _learn(self, steps: int, stop: Callable[[], bool]) -> list[tuple[float, float]]:
        losses: list[tuple[float, float]] = []
        rows = self.settings.batch_size
        while len(losses) < steps and not stop():
            rate = self.schedule.next_rate()
            losses.append(self.learner.step(self.memory, rows, rate, self.pool, self.threads))
        return losses

    def _exact(self) -> NetworkEvaluator:
        return exact_evaluator(self.learner.network.weights(), self.game.seats)

    def _evaluator(self) -> NetworkEvaluator:
        """The current network, as fast as it can be run."""
        if not len(self.memory) or "fp32" in (self.settings.precision, self.progress.precision):
            return self._exact()
        weights = self.learner.network.weights()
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
                self.learner = Learner.restore(weights, optimizer, self.game.seats)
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
        memory, self_play = Memory(self.rules, ReplayBuffer(1)), SelfPlay(self.rules, 1, 0)
        evaluator = self._exact()
        self_play.play(evaluator, self.tuning, self.recipe._replace(simulations=1), 1, self.pool, 1)
        memory.add(new_log(self.rules, 2), keep=1)
        memory.lesson(memory.sample(1)[:0])
        self.evaluate(games=1)
