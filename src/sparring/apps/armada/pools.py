"""Pools of dice on their own: their exact odds, and rolling them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sparring.errors import SparringError
from sparring.games.armada.dice import ACCURACY, CRITS, DAMAGE, MAX_DICE, SIDES, face_on

Die = tuple[int, int]  # its colour and its face


@dataclass(frozen=True)
class PoolOdds:
    damage: list[float]  # the probability of each amount, from 0
    mean: float
    crit: float  # the chance of at least one
    accuracy: float  # likewise


def pool_odds(counts: Sequence[int]) -> PoolOdds:
    """For so many dice of each colour."""
    damage, no_crit, no_accuracy = np.ones(1), 1.0, 1.0
    for colour in _colours(counts):
        odds = SIDES[colour] / 8
        damage = np.convolve(damage, np.trim_zeros(np.bincount(DAMAGE, odds), "b"))
        no_crit, no_accuracy = no_crit * (1 - odds @ CRITS), no_accuracy * (1 - odds[ACCURACY])
    mean = float(damage @ np.arange(len(damage)))
    return PoolOdds(damage.tolist(), mean, float(1 - no_crit), float(1 - no_accuracy))


def roll(counts: Sequence[int], random: np.random.Generator) -> list[Die]:
    return [(colour, face_on(colour, int(random.integers(8)))) for colour in _colours(counts)]


def reroll(dice: list[Die], numbers: Iterable[int], random: np.random.Generator) -> list[Die]:
    """The dice with these numbers, from 1."""
    dice = list(dice)
    for number in sorted(set(numbers)):
        if not 1 <= number <= len(dice):
            raise SparringError(f"The dice are numbered 1 to {len(dice)}, so there is no {number}.")
        colour = dice[number - 1][0]
        dice[number - 1] = colour, face_on(colour, int(random.integers(8)))
    return dice


def _colours(counts: Sequence[int]) -> list[int]:
    if min(counts) < 0 or not 1 <= sum(counts) <= MAX_DICE:
        raise SparringError(f"A pool has 1 to {MAX_DICE} dice: give --red, --blue or --black.")
    return [colour for colour, count in enumerate(counts) for _ in range(count)]
