"""A figure from one seed's games, and the same figure over all the seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.play.ratings import Z
from sparring.runs.spread import mean_interval


class Mean(NamedTuple):
    value: float
    error: float  # the standard one
    is_share: bool = False
    is_count: bool = False


class PooledMean(NamedTuple):
    """With its 95% interval, and the lowest and the highest of the seeds."""

    value: float
    low: float
    high: float
    least: float
    most: float
    is_share: bool = False

    @property
    def radius(self) -> float:
        return max(self.high - self.value, self.value - self.low)

    def as_score(self) -> PooledMean:
        """From a result of -1 to 1."""
        value, low, high, least, most = ((1 + np.clip(self[:5], -1, 1)) / 2).tolist()
        return PooledMean(value, low, high, least, most, is_share=True)

    def as_score_difference(self) -> PooledMean:
        value, low, high, least, most = (np.clip(self[:5], -2, 2) / 2).tolist()
        return PooledMean(value, low, high, least, most, is_share=True)


type Figures = dict[str, dict[str, Mean]]  # by topic, and then by label


def mean_of(totals: Array, counts: Array | None = None) -> Mean:
    """Of a number for each game, or of so many in each. Only whole games are independent.

    The error allows for one more game that is unlike the rest, so a few alike prove nothing.
    """
    counts = np.ones(len(totals)) if counts is None else counts
    value, some = totals.sum() / counts.sum(), counts > 0
    variance = np.square(totals - value * counts).sum() / counts.sum() ** 2
    unseen = max(np.ptp(totals[some] / counts[some].astype(float)), 1) / some.sum()
    return Mean(float(value), math.sqrt(variance + unseen**2))


def count_of(totals: Array, counts: Array | None = None) -> Mean:
    return mean_of(totals, counts)._replace(is_count=True)


def share_of(totals: Array, counts: Array | None = None) -> Mean:
    return mean_of(totals, counts)._replace(is_share=True)


def means_by(labels: Sequence[str], values: Array) -> dict[str, Mean]:
    """From [games, labels]."""
    return dict(zip(labels, map(mean_of, values.T), strict=True))


def shares_by(labels: Sequence[str], totals: Array, counts: Array | None = None) -> dict[str, Mean]:
    """Likewise. A label that counts in no game is left out."""
    counts = np.ones(totals.shape) if counts is None else counts
    columns = zip(labels, totals.T, counts.T, strict=True)
    return {label: share_of(total, count) for label, total, count in columns if count.any()}


def pooled(seeds: Sequence[Mean]) -> PooledMean:
    """The wider of two intervals: Student's between the seeds, and that of the games alone."""
    values, errors = [each.value for each in seeds], [each.error for each in seeds]
    value = float(np.mean(values))
    _, high = mean_interval(values) or (value, value)
    radius = max(high - value, Z * math.hypot(*errors) / len(seeds))
    _, _, is_share, is_count = seeds[0]
    low = max(value - radius, 0 if is_share or is_count else -math.inf)
    high = min(value + radius, 1 if is_share else math.inf)
    return PooledMean(value, low, high, min(values), max(values), is_share)
