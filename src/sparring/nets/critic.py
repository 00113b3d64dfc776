"""A value network that sees what all the seats see together."""

import numpy as np
from torch import Tensor

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.mlp.module import Mlp
from sparring.nets.mlp.shape import Shape
from sparring.rules import Game
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.survey import survey


class Critic(Mlp):
    """`by_action`, it has in place of logits what each action adds to each seat's value."""

    def __init__(
        self, game: Game, width: int, blocks: int, seed: int, by_action: bool = False
    ) -> None:
        inputs, outputs = (
            game.seats * game.observation_size,
            by_action * game.mask_size * game.seats,
        )
        super().__init__(Shape(inputs, outputs, game.seats, 0, width, blocks), seed)
        self.standardise(np.tile(survey(rules_of(game)).observations, game.seats))
        self.head.weight.data[:outputs] = self.head.bias.data[:outputs] = 0

    def values(self, views: Tensor) -> Tensor:
        """Views [rows, seats, size] to values before tanh [rows, seats], both from the mover on."""
        return self(views.flatten(1).to(self.centre.device))[1].cpu()


def all_views(rules: Rules, turns: Batch, count: int | None = None) -> Array:
    """What the mover sees, and each seat after it or so many in all: [rows, views, size]."""
    views = np.arange(count or rules.game.seats)
    seats = (turns.mover[:, None] + views) % rules.game.seats
    seen = rules.observe(turns.state.repeat(len(views), axis=0), seats.ravel())
    return seen.reshape(len(turns), len(views), -1)
