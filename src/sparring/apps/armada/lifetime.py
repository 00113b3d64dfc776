"""A model of when a ship will be destroyed, given the state of an attack and a candidate action."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sparring.apps.armada.episodes import SURVIVES, defenders
from sparring.apps.armada.tabletop import joust
from sparring.errors import SparringError
from sparring.games.armada.encoding import encode_actions
from sparring.native import Array
from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.identity import fingerprint
from sparring.runs.checkpoint import NETWORK
from sparring.runs.folder import Run
from sparring.runs.integrity import reading
from sparring.runs.record import GameRecord

NAME = "armada-lifetime"


class LifetimeModel:
    def __init__(self, network: Mlp) -> None:
        self.network = network

    def predict(self, states: Array, actions: Array) -> Array:
        """[rows, 7]: the chance that the defender is destroyed in each round, or survives."""
        with torch.no_grad():
            return self.network(inputs_of(states, actions))[0].softmax(dim=1).numpy()

    def kill_probability(self, states: Array, actions: Array) -> Array:
        return 1 - self.predict(states, actions)[:, SURVIVES]

    @staticmethod
    def load(folder: str | Path) -> LifetimeModel:
        run = Run(folder)
        if not run.exists() or (stored := run.record().game).name != NAME:
            raise SparringError(
                f"{folder} has no lifetime model. Run `sparring armada train-lifetime`."
            )
        if stored.fingerprint != record_of(joust()).fingerprint:
            raise SparringError(f"{folder} is from another version of Sparring's Armada rules.")
        weights = run.weights()
        with reading(run.folder / NETWORK):
            network = Mlp(Shape.of(weights, 0))
            network.load(weights)
        return LifetimeModel(network)


def record_of(game: Game) -> GameRecord:
    """Whatever fights the model learned from, it is asked about a plain joust's states."""
    rules = fingerprint(rules_of(joust()))
    return GameRecord(name=NAME, built_in=False, fingerprint=rules, options={**game.options})


def inputs_of(states: Array, actions: Array) -> Tensor:
    """The action, and the defender's view of the state that it leads to at once."""
    game = joust()
    rules = rules_of(game)
    if (rules.find_illegal(rules.inspect(states).legal, actions)) is not None:
        raise SparringError("A candidate action is not legal in its state.")
    seen = rules.observe(rules.step(states, actions), defenders(game.records(states)))
    return torch.from_numpy(np.hstack([seen, encode_actions(actions)]))
