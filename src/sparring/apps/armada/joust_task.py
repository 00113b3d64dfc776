"""Learning the lifetime model from logged jousts, in a run like any other."""

import math
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from sparring.apps.armada.episodes import SURVIVES, log_episodes, one_for_each_phase
from sparring.apps.armada.lifetime import NAME, LifetimeModel, inputs_of, record_of
from sparring.data import Batch, ReplayBuffer
from sparring.errors import SparringError
from sparring.games.loading import load_game
from sparring.learn.agent import Agent, Player, find_player, names_code
from sparring.learn.gradients import gradient_step
from sparring.learn.learner import Context, Learner
from sparring.learn.loop import fit
from sparring.learn.monitor import SILENT, Monitor
from sparring.learn.plan import Task
from sparring.learn.settings import Fraction, Settings
from sparring.machine import thread_count
from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape
from sparring.nets.optimizer import Optimizer
from sparring.play.deadlines import Deadline, ElasticJob
from sparring.rules import Game
from sparring.runs.checkpoint import NETWORK, OPTIMIZER, Stored, stored_weights
from sparring.runs.folder import Run, find_network
from sparring.runs.progress import Progress

_SAMPLES = "samples.npz"
_OPTIONS = {"joust": True, "worn": True, "deck": "replaced"}
_EPISODES, _FEWEST_EPISODES = 4096, 4  # for each thread at a time
_SECONDS_OF_UNSEEN = 2  # to play the fights that it is judged on
_TRUST, _FIGHTS_TO_TRUST = 0.9, 40 * _EPISODES
_REUSE = 2  # how often a sample is drawn
_TRAINING, _EVALUATING = range(2)  # what a seed is for


class LifetimeSettings(Settings):
    learning_rate: float = Field(0.004, ge=0)
    features: int = Field(256, ge=0, le=4096)
    width: int = Field(96, ge=1, le=1024)
    window: int = Field(300_000, ge=1, le=3_000_000)  # samples
    agent: str = "heuristic"
    randomness: Fraction = 0.01


def train_lifetime(
    minutes: float | None = None,
    out: str | Path = Path("runs", NAME),
    *,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    monitor: Monitor = SILENT,
) -> Progress:
    """As `sparring.train`, but Ctrl-C saves and returns. `settings` may hold the game's options.

    By default half the fights start in any round, with any damage.
    """
    run, given = Run(out), {"minutes": minutes, **(settings or {})}
    given = {name: value for name, value in given.items() if value is not None}
    asked = {name: given.pop(name) for name in LifetimeSettings.model_fields if name in given}
    stored = run.record().game.options if run.exists() and run.record().game.name == NAME else {}
    task = _Jousts(load_game("armada", **_OPTIONS | stored | given), asked.get("agent"))
    fit(task, run, asked, thread_count(threads), monitor)
    return run.progress()


class _Jousts(Task):
    def __init__(self, game: Game, agent: str | None) -> None:
        self.game, self.record, self._agent = game, record_of(game), agent

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        settings = LifetimeSettings.read({**asked, "learner": NAME})
        if names_code(settings.agent) and settings.agent != self._agent:
            raise SparringError(  # since a run may be anyone's
                f"The run names the code {settings.agent!r}. To run that, give it with --agent."
            )
        _player(self.game, settings.agent)
        return settings

    def learner(self, settings: LifetimeSettings, context: Context) -> Learner[Any]:
        return LifetimeLearner(self.game, settings, context)


class LifetimeLearner(Learner[LifetimeSettings]):
    def __init__(self, game: Game, settings: LifetimeSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.game, self.player = game, _player(game, settings.agent)
        unseen = partial(self._gather, _EVALUATING, 0)
        first = unseen(_FEWEST_EPISODES)  # which compiles the player
        seconds = math.inf if settings.iterations else _SECONDS_OF_UNSEEN
        job = ElasticJob(_EPISODES // _FEWEST_EPISODES)
        self._unseen = job.run(lambda count: unseen(count * _FEWEST_EPISODES), seconds) or first
        self._seconds_a_fight = math.inf
        inputs = inputs_of(self._unseen.state, self._unseen.action).numpy()
        shape = Shape(inputs.shape[1], SURVIVES + 1, 0, settings.features, settings.width, 2)
        self.network = Mlp(shape, settings.seed)
        self.network.standardise(inputs)
        self.model, self.optimizer = LifetimeModel(self.network), Optimizer(self.network)
        self.samples = ReplayBuffer(settings.window, seed=settings.seed)

    def iterate(self) -> dict[str, Any]:
        progress, rows = self.progress, self.settings.batch_size
        games, positions, losses = progress.games, progress.positions, list[float]()
        is_over = self.schedule.new_iteration()
        while not losses or not is_over(progress.positions - positions):
            start = time.perf_counter()
            count = max(
                _FEWEST_EPISODES, self.schedule.affordable(self._seconds_a_fight, _EPISODES)
            )
            with self.timing("self_play"):
                firsts = range(progress.games, progress.games + count * self.threads, count)
                fresh = Batch.cat(self.pool.map(partial(self._prepare, count), firsts))
                self.samples.add(fresh)
            progress.games += count * self.threads
            progress.positions += len(fresh)
            with self.timing("learning"):
                for _ in range(math.ceil(_REUSE * len(fresh) / rows)):
                    some, rate = self.samples.sample(rows)[0], self.schedule.next_rate()
                    workers = self.pool, self.threads
                    losses.append(
                        gradient_step(self.optimizer, some, self._losses, rate, *workers)[1]
                    )
            self._seconds_a_fight = (time.perf_counter() - start) / count
        return {
            "fights_per_second": (progress.games - games) / sum(self.seconds.values()),
            "lifetime_loss": float(np.mean(losses)),
        }

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        """The mean squared error in the chance of a kill, much of which is the fights' own luck."""
        rows = self._unseen
        errors = self.model.kill_probability(rows.state, rows.action) - (rows.lifetime != SURVIVES)
        return {"brier_score": float(np.average(errors**2, weights=rows.weight))}

    def state(self) -> dict[str, Stored]:
        return {
            NETWORK: stored_weights(self.network.weights, self.network.load),
            OPTIMIZER: stored_weights(self.optimizer.state, self.optimizer.load),
            _SAMPLES: Stored(lambda path: self.samples.save(path), self._load_samples),
        }

    def _load_samples(self, path: Path) -> None:
        self.samples = ReplayBuffer.load(path)

    def _gather(self, purpose: int, first: int, count: int) -> Batch:
        seed = self.settings.seed, purpose, first
        rows = log_episodes(self.game, self.player, count, self.settings.randomness, *seed)
        return one_for_each_phase(self.game, rows, np.random.default_rng([*seed, 1]))

    def _prepare(self, count: int, first: int) -> Batch:
        """A target is partly the model's own forecast a round later, which has less luck in it."""
        rows = self._gather(_TRAINING, first, count)
        target = np.eye(SURVIVES + 1, dtype=np.float32)[rows.lifetime]
        later = rows.later[rows.goes_on]
        forecast = self.model.predict(later.state, later.action)
        trust = _TRUST * min(1, first / _FIGHTS_TO_TRUST)
        target[rows.goes_on] += trust * (forecast - target[rows.goes_on])
        return Batch(state=rows.state, action=rows.action, weight=rows.weight, target=target)

    def _losses(self, rows: Batch) -> tuple[Tensor, float, float]:
        logits = self.network(inputs_of(rows.state, rows.action))[0]
        each = functional.cross_entropy(logits, torch.from_numpy(rows.target), reduction="none")
        loss = each @ torch.from_numpy(rows.weight)
        return loss, 0.0, loss.item() / rows.weight.mean()


def _player(game: Game, name: str) -> Player:
    """A run's network plays alone, and may have been trained with other options."""
    if not find_network(name)[0].exists():
        return find_player(game, name)
    agent = Agent.load(name, simulations=0)
    if agent.game.source != game.source:
        raise SparringError(f"{name} is a run of {agent.game.name}, not of armada.")
    return agent
