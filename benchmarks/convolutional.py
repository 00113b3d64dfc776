"""A small convolutional network for any game on a board, written as a user would."""

import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 3, padding=1, bias=False),
            nn.BatchNorm2d(channels),
        )

    def forward(self, x):
        return torch.relu(x + self.layers(x))


class Net(nn.Module):
    def __init__(self, game, channels=32):
        super().__init__()
        planes, rows, columns = game.observation_shape
        self.trunk = nn.Sequential(
            nn.Conv2d(planes, channels, 3, padding=1), nn.ReLU(), Block(channels), Block(channels)
        )
        self.policy = nn.Sequential(
            nn.Conv2d(channels, 4, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(4 * rows * columns, game.actions),
        )
        self.value = nn.Sequential(
            nn.Conv2d(channels, 4, 1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(4 * rows * columns, 64),
            nn.ReLU(),
            nn.Linear(64, game.seats),
            nn.Tanh(),
        )

    def forward(self, observations):
        features = self.trunk(observations)
        return self.policy(features), self.value(features)


def network(game):
    return Net(game)
