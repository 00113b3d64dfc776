"""The AlphaZero loop: play, merge, learn, and now and then evaluate and save."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from threading import Event
from typing import Any

import numpy as np

from sparring.data import ReplayBuffer
from sparring.learn import checkpoint
from sparring.learn.checkpoint import Progress
from sparring.learn.display import TrainingDisplay
from sparring.learn.evaluation import evaluate
from sparring.learn.learner import Learner
from sparring.learn.memory import Memory
from sparring.learn.run import Run
from sparring.learn.schedule import Schedule
from sparring.learn.selfplay import Recipe, new_log
from sparring.learn.settings import Settings, memory_needed
from sparring.learn.workers import SelfPlay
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

_CALIBRATION_ROWS = 1024
_CATCH_UP_PASSES = 6  # over the stored positions, for a network that replaces a smaller one


class AlphaZero:
    """One spell of training, from the run's newest checkpoint if it has one."""

    def __init__(
        self,
        game: Game,
        settings: Settings,
        run: Run,
        pool: Executor,
        threads: int,
        display: TrainingDisplay,
    ) -> None:
        self.game, self.settings, self.run = game, settings, run
        self.pool, self.threads, self.display = pool, threads, display
        self.rules = rules_of(game)
        self.tuning = tuning_for(self.rules)
        self.recipe = Recipe(
            settings.simulations, settings.noise, settings.opening, settings.wander, settings.trace
        )

        self.progress = Progress.of(run)
        self.learner = Learner.new(self.rules, settings)
        self.memory = Memory(self.rules, ReplayBuffer(settings.window, seed=settings.seed))
        self.self_play = SelfPlay(self.rules, settings.slots, settings.seed)
        self._restore()
        self.schedule = Schedule(settings, self.progress)
        self._compile()

    def train(self, interrupted: Event) -> None:
        """Run until the budget is spent or `interrupted` is set, and save."""
        self.display.note(self._summary())
        self.run.rewind_metrics(self.progress.iteration)
        schedule = self.schedule
        schedule.start(interrupted)
        self._grow_network()
        while True:
            line = self._iterate()
            self.run.append_metrics(line)
            self.display.show_iteration(schedule.fraction(), line, self.progress.evaluation)
            last = self.progress.finished or interrupted.is_set()
            if last or schedule.is_time_to_save():
                with schedule.saving():
                    parts = self.progress, self.learner, self.memory.buffer, self.self_play
                    checkpoint.save_checkpoint(self.run, *parts)
            if last:
                return

    def _iterate(self) -> dict[str, Any]:
        """One iteration. Returns its line of metrics."""
        progress, schedule, seconds = self.progress, self.schedule, dict[str, float]()
        with _timing(seconds, "self_play"):
            evaluator = self._evaluator()
            moves, stop = schedule.self_play_limits()
            examples, counts = self.self_play.play(
                evaluator, self.tuning, self.recipe, moves, self.pool, self.threads, stop
            )
            progress.games += counts["games"]
            progress.positions += counts["positions"]
        with _timing(seconds, "merging"):
            self.memory.add(examples, keep=schedule.window())
        with _timing(seconds, "learning"):
            steps = math.ceil(len(examples) * self.settings.reuse / self.settings.batch_size)
            losses = self._learn(steps, schedule.is_over)
        schedule.end_iteration()
        with _timing(seconds, "evaluation"):
            evaluation = self._evaluate() if schedule.is_time_to_evaluate() else None
        policy_loss, value_loss = np.mean(losses, axis=0).tolist() if losses else (None, None)
        return {
            **progress.model_dump(include={"iteration", "seconds", "games", "positions", "steps"}),
            "cut_short": counts["cut_short"],
            "stored": len(self.memory),
            "precision": evaluator.precision,
            "simulations_per_second": counts["simulations"] / seconds["self_play"],
            "evaluations_per_second": counts["evaluations"] / seconds["self_play"],
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "seconds_in": seconds,
            "evaluation": evaluation,
        }

    def _learn(self, steps: int, stop: Callable[[], bool]) -> list[tuple[float, float]]:
        losses: list[tuple[float, float]] = []
        rows = self.settings.batch_size
        while len(losses) < steps and not stop():
            rate = self.schedule.next_rate()
            losses.append(self.learner.step(self.memory, rows, rate, self.pool, self.threads))
        return losses

    def _evaluate(self) -> dict[str, Any]:
        with self.schedule.evaluating():
            self.progress.evaluation = evaluate(self.game, self._exact(), self.threads)
        return self.progress.evaluation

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
        if checkpoints := self.run.checkpoints():
            self.learner = checkpoint.load_learner(checkpoints[-1], self.game.seats)
            if self.progress.encoding == encoding:
                self.memory.buffer = checkpoint.load_replay(checkpoints[-1], self.settings.window)
                checkpoint.load_games(checkpoints[-1], self.self_play)
            else:
                self.display.note(
                    "The state is laid out differently now, so new positions will be played."
                )
        self.progress.encoding = encoding

    def _grow_network(self) -> None:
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

    def _compile(self) -> None:
        """Call every kernel once, on scratch data, before the clock starts."""
        memory, self_play = Memory(self.rules, ReplayBuffer(1)), SelfPlay(self.rules, 1, 0)
        evaluator = self._exact()
        self_play.play(evaluator, self.tuning, self.recipe._replace(simulations=1), 1, self.pool, 1)
        memory.add(new_log(self.rules, 2), keep=1)
        memory.lesson(memory.sample(1)[:0])
        evaluate(self.game, evaluator, threads=1, games=1)

    def _summary(self) -> str:
        settings, (unit, end) = self.settings, self.settings.budget
        verb = "Resuming" if self.progress.iteration else "Training"
        budget = f"{settings.minutes:.4g} min" if unit == "seconds" else f"{end:.0f} iterations"
        threads = f"{self.threads} thread{'s' * (self.threads > 1)}"
        memory = f"about {memory_needed(self.game, settings) / 1e9:.1f} GB"
        return f"{verb} {self.game.name} in {self.run.folder}: {budget}, {threads}, {memory}."


@contextmanager
def _timing(seconds: dict[str, float], name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start
