"""A model of when a ship will be destroyed, given the state of an attack and a candidate action."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save
from torch import Tensor
from torch.nn import functional

from sparring.apps.armada.episodes import SURVIVES, defenders, log_episodes, one_for_each_phase
from sparring.apps.armada.tabletop import joust
from sparring.data import Batch, ReplayBuffer
from sparring.errors import SparringError
from sparring.files import replacing
from sparring.games.armada.encoding import encode_actions
from sparring.games.loading import load_game
from sparring.learn.agent import Agent, Player, find_player
from sparring.learn.gradients import descend, single_threaded_torch
from sparring.learn.run import FORMAT, GameRecord, Run, read_weights, reading
from sparring.machine import thread_count
from sparring.native import Array
from sparring.nets.network import Network
from sparring.nets.optimizer import Optimizer
from sparring.nets.weights import Shape
from sparring.rules import Game
from sparring.rules.compiled import rules_of

MODEL = "lifetime.safetensors"
_EPISODES = 4096  # for each thread at a time
_BATCHES_BETWEEN_SAVES = 50
_TRUST, _BATCHES_TO_TRUST = 0.9, 40
_OPTIONS = {"joust": True, "worn": True, "deck": "replaced"}
_WINDOW = 300_000  # samples
_ROWS, _REUSE, _RATE = 2048, 2, 0.004


class LifetimeModel:
    def __init__(self, network: Network) -> None:
        self.network = network

    def predict(self, states: Array, actions: Array) -> Array:
        """[rows, 7]: the chance that the defender is destroyed in each round, or survives."""
        with torch.no_grad():
            return self.network(_inputs(states, actions))[0].softmax(dim=1).numpy()

    def kill_probability(self, states: Array, actions: Array) -> Array:
        return 1 - self.predict(states, actions)[:, SURVIVES]

    @staticmethod
    def load(folder: str | Path) -> LifetimeModel:
        path = Path(folder).expanduser() / MODEL
        if not path.is_file():
            raise SparringError(
                f"{folder} has no lifetime model. Run `sparring armada train-lifetime`."
            )
        with reading(path), safe_open(path, "np") as file:
            about, weights = json.loads(file.metadata()["sparring"]), read_weights(path)
            if (
                about["format"] > FORMAT
                or about["fingerprint"] != GameRecord.of(joust()).fingerprint
            ):
                raise SparringError(f"{path} is from another version of Sparring's Armada rules.")
            network = Network(Shape.of(weights, 0))
            network.load(weights)
        return LifetimeModel(network)


def train_lifetime(
    minutes: float = 5,
    agent: str = "heuristic",
    randomness: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    options: dict[str, str] | None = None,
    out: Path | None = None,
    batches: int | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> LifetimeModel:
    """Log jousts and learn from them by turns, for `minutes` or for a number of `batches`.

    `options` are the game's. By default half the fights start in any round, with any damage.
    """
    if not 0 < minutes <= 525_600 or seed < 0:
        raise SparringError("The minutes must be more than 0, and the seed 0 or more.")
    game = load_game("armada", **{**_OPTIONS, **(options or {})})
    player, threads = _player(game, agent), thread_count(threads)
    samples = ReplayBuffer(_WINDOW, seed=seed)

    def gather(number: int) -> Batch:
        rows = log_episodes(game, player, _EPISODES, randomness, seed, number)
        return one_for_each_phase(game, rows, np.random.default_rng([seed, number, 1]))

    def prepare(number: int) -> Batch:
        """A target is partly the model's own forecast a round later, which has less luck in it."""
        rows = gather(number)
        target = np.eye(SURVIVES + 1, dtype=np.float32)[rows.lifetime]
        later = rows.later[rows.goes_on]
        forecast = LifetimeModel(network).predict(later.state, later.action)
        trust = _TRUST * min(1, number / _BATCHES_TO_TRUST)
        target[rows.goes_on] += trust * (forecast - target[rows.goes_on])
        return Batch(state=rows.state, action=rows.action, weight=rows.weight, target=target)

    def losses(rows: Batch) -> tuple[Tensor, float, float]:
        logits = network(_inputs(rows.state, rows.action))[0]
        each = functional.cross_entropy(logits, torch.from_numpy(rows.target), reduction="none")
        loss = each @ torch.from_numpy(rows.weight)
        return loss, 0.0, loss.item()

    first = gather(0)
    inputs = _inputs(first.state, first.action).numpy()
    network = Network(Shape(inputs.shape[1], SURVIVES + 1, 0, 256, 96, 2), seed)
    network.standardise(inputs)
    optimizer, start, number, done = Optimizer(network), time.monotonic(), 0, 0.0
    with single_threaded_torch(threads) as pool:
        while done < 1:
            fresh = Batch.cat(pool.map(prepare, range(number * threads, (number + 1) * threads)))
            samples.add(fresh)
            rate = _RATE * min(1, (1 + number) / 5, (1 - done) / 0.7)
            for _ in range(-(-_REUSE * len(fresh) // _ROWS)):
                descend(optimizer, samples.sample(_ROWS)[0], losses, rate, pool, threads)
            number += 1
            done = number / batches if batches else (time.monotonic() - start) / (60 * minutes)
            on_progress(done)
            if out and (done >= 1 or number % _BATCHES_BETWEEN_SAVES == 1):
                _save(network, out)
    return LifetimeModel(network)


def _save(network: Network, folder: Path) -> None:
    about = {"format": FORMAT, "fingerprint": GameRecord.of(joust()).fingerprint}
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / MODEL) as file:
        file.write(save(network.weights(), {"sparring": json.dumps(about)}))


def _player(game: Game, name: str) -> Player:
    """A run's network plays alone, and may have been trained with other options."""
    if not Run(name).exists():
        return find_player(game, name)
    agent = Agent.load(name, simulations=0)
    if agent.game.source != game.source:
        raise SparringError(f"{name} is a run of {agent.game.name}, not of armada.")
    return agent


def _inputs(states: Array, actions: Array) -> Tensor:
    """The action, and the defender's view of the state that it leads to at once."""
    game = joust()
    rules = rules_of(game)
    if (rules.find_illegal(rules.inspect(states).legal, actions)) is not None:
        raise SparringError("A candidate action is not legal in its state.")
    seen = rules.observe(rules.step(states, actions), defenders(game.records(states)))
    return torch.from_numpy(np.hstack([seen, encode_actions(actions)]))
