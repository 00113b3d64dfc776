"""Means over seeds, how far the seeds spread, and how sure such a mean is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from sparring.runs.curves import Series

_MOST_POINTS = 200


@dataclass(frozen=True)
class Spread:
    count: int
    mean: float
    standard_deviation: float | None  # of the sample, from two values on
    range: tuple[float, float]
    interval: tuple[float, float] | None  # see `mean_interval`

    @staticmethod
    def of(values: Sequence[float]) -> Spread:
        return Spread(
            count=len(values),
            mean=float(np.mean(values)),
            standard_deviation=float(np.std(values, ddof=1)) if len(values) > 1 else None,
            range=(min(values), max(values)),
            interval=mean_interval(values),
        )


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval, from two values on."""
    if len(values) < 2:
        return None
    mean, radius = np.mean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(mean - radius), float(mean + radius)


def mean_series(seeds: Sequence[Series]) -> Series:
    """Over the seconds that all of them cover. Its intervals are from the lowest to the highest.

    If they have no moment in common, it has one point, from each one's last.
    """
    if seconds := _common_seconds(seeds):
        values = np.array([np.interp(seconds, each.seconds, each.values) for each in seeds])
    else:
        seconds = [float(np.mean([each.seconds[-1] for each in seeds]))]
        values = np.array([each.values[-1:] for each in seeds])
    ranges = zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
    return Series(seconds, values.mean(axis=0).tolist(), list(ranges))


def _common_seconds(seeds: Sequence[Series]) -> list[float]:
    start = max(each.seconds[0] for each in seeds)
    end = min(each.seconds[-1] for each in seeds)
    measured = {second for each in seeds for second in each.seconds if start <= second <= end}
    if len(measured) > _MOST_POINTS:
        return np.linspace(start, end, _MOST_POINTS).tolist()
    return sorted(measured)
