"""A value network that sees what all the seats see together."""

import numpy as np
from torch import Tensor

from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey


class Critic(Mlp):
    def __init__(self, game: Game, width: int, blocks: int, seed: int) -> None:
        inputs = game.seats * game.observation_size
        super().__init__(Shape(inputs, 0, game.seats, 0, width, blocks), seed)
        self.standardise(np.tile(survey(rules_of(game)).observations, game.seats))

    def values(self, views: Tensor) -> Tensor:
        """Views [rows, seats, size] to values before tanh [rows, seats], both from the mover on."""
        return self(views.flatten(1).to(self.centre.device))[1].cpu()
