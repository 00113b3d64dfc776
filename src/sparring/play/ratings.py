"""Elo ratings from the results of pairs of agents, by the Bradley-Terry model."""

import math
from itertools import permutations

import numpy as np

from sparring.data import Batch
from sparring.native import Array

Z = 1.959964  # standard errors, to either end of a 95% interval
_ELO = 400 / math.log(10)  # points for a unit of log odds
_NEWTON_STEPS = 100


def contest_points(played: Batch) -> Array:
    """What each agent took from each other, from games' `seating`, `scores` and `evidence`.

    Each pair of seats is a contest. A game of n seats weighs as much as n - 1 of them.
    """
    seating, scores = played.seating, played.scores
    seats, agents = seating.shape[1], seating.max() + 1
    points = np.zeros((agents, agents))
    for one, other in permutations(range(seats), 2):
        taken = (1 + np.sign(scores[:, one] - scores[:, other])) / 2
        np.add.at(points, (seating[:, one], seating[:, other]), taken * played.evidence * 2 / seats)
    return points


def elo_ratings(points: Array, anchor: int | None = None) -> tuple[Array, Array]:
    """Ratings and their standard errors, counted from their mean or from the `anchor`'s.

    `points[a, b]` is what a took from b: 1 for a win and 0.5 for a draw. Every pair that met is
    given one more draw, so that an agent that never lost still has a rating.
    """
    points = points + 0.5 * (points + points.T > 0)
    games, strengths = points + points.T, np.zeros(len(points))
    for _ in range(_NEWTON_STEPS):
        expected = 1 / (1 + np.exp(strengths - strengths[:, None]))
        weights = games * expected * (1 - expected)
        # Only differences can be known. Adding a constant pins the mean, and comes off again.
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1) - len(points) ** -2
        change = covariance @ (points - games * expected).sum(axis=1)
        strengths += change / max(1, abs(change).max())
        if abs(change).max() < 1e-9:
            break
    if anchor is not None:
        differences = np.eye(len(points))
        differences[:, anchor] -= 1
        strengths = differences @ strengths
        covariance = differences @ covariance @ differences.T
    return _ELO * strengths, _ELO * np.sqrt(np.diag(covariance))
