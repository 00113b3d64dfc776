"""The networks that choose moves: one for all seats, or one for each."""

import numpy as np
import torch
from torch import Tensor, nn

from sparring.learn.ppo.choices import Choices, choose, greedy_noise, sampling_noise
from sparring.learn.ppo.settings import PpoSettings
from sparring.native import Array
from sparring.nets.network import Network, load_weights, seeded, weights_of
from sparring.nets.recurrent import RecurrentNetwork
from sparring.nets.weights import Shape, Weights
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey


class Policy(nn.Module):
    def __init__(self, game: Game, settings: PpoSettings) -> None:
        super().__init__()
        self.game = game
        self.bounds = np.cumsum([0, *game.parts])  # where each part's choices start
        self.recurrent = settings.network == "lstm"
        seats = range(1 if settings.shared else game.seats)
        self.seats = nn.ModuleList(_network(game, settings, settings.seed + seat) for seat in seats)

    def forward(self, seen: Tensor, movers: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [rows, actions], and values before tanh [rows, seats] from the mover on."""
        inputs = (seen, noise) if self.recurrent else (seen,)
        if len(self.seats) == 1:
            return self.seats[0](*inputs)
        logits, values = (torch.zeros(len(seen), n) for n in (self.game.mask_size, self.game.seats))
        for seat, network in enumerate(self.seats):
            if (rows := movers == seat).any():
                logits[rows], values[rows] = network(*(tensor[rows] for tensor in inputs))
        return logits, values

    def act(
        self, seen: Array, movers: Array, legal: Array, streams: Array | None = None
    ) -> tuple[Choices, Array, Array]:
        """Sample from `streams`, or without them choose greedily. Also gives logits and values."""
        noise = greedy_noise(legal) if streams is None else sampling_noise(legal, streams)
        with torch.no_grad():
            logits, values = self(*map(torch.from_numpy, (seen, movers, noise)))
        choices = choose(logits.numpy(), noise, legal, self.bounds)
        return choices, logits.numpy(), values.tanh().numpy()

    def weights(self) -> Weights:
        """A shared network is stored as AlphaZero's is, so search and `export` can use it."""
        return weights_of(self._stored())

    def load(self, weights: Weights) -> None:
        load_weights(self._stored(), weights)

    def _stored(self) -> nn.Module:
        return self if len(self.seats) > 1 else self.seats[0]


def new_critic(game: Game, settings: PpoSettings) -> Network:
    """Values from what all the seats see together, from the mover on."""
    inputs = game.seats * game.observation_size
    shape = Shape(inputs, 0, game.seats, 0, settings.width, min(settings.blocks, 1))
    critic = Network(shape, settings.seed + game.seats)
    critic.standardise(np.tile(survey(rules_of(game)).observations, game.seats))
    return critic


def _network(game: Game, settings: PpoSettings, seed: int) -> nn.Module:
    if settings.network == "lstm":
        spoken = [index for index, part in enumerate(game.named_parts) if part.spoken]
        with seeded(seed):
            return RecurrentNetwork(game.sections, game.parts, spoken, game.seats, settings.width)
    size = settings.features, settings.width, settings.blocks
    network = Network(Shape(game.observation_size, game.mask_size, game.seats, *size), seed)
    network.standardise(survey(rules_of(game)).observations)
    with torch.no_grad():  # so that it starts by trying everything
        network.head.weight.mul_(0.1)
    return network
