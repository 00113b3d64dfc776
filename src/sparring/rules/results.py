"""The range of a game's results, which networks know as -1 to 1."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sparring.native import Array


class ResultRange(NamedTuple):
    """From a loss to a win, unless results beyond those have been seen: then they are points."""

    low: float = -1.0
    high: float = 1.0

    @property
    def is_points(self) -> bool:
        return self != ResultRange()

    def including(self, results: Array) -> ResultRange:
        """Widened to hold these too."""
        low, high = results.min(initial=self.low), results.max(initial=self.high)
        return ResultRange(float(low), float(high))

    def union(self, other: ResultRange) -> ResultRange:
        return ResultRange(min(self.low, other.low), max(self.high, other.high))

    def to_values(self, results: Array) -> Array:
        """On the network's scale."""
        return (results - (self.high + self.low) / 2) / ((self.high - self.low) / 2)

    def to_results(self, values: Array) -> Array:
        return (self.high + self.low) / 2 + values * ((self.high - self.low) / 2)


WIN_OR_LOSE = ResultRange()


def points_text(points: float) -> str:
    """To two decimals at most, and never with an exponent."""
    return np.format_float_positional(round(points, 2) + 0.0, trim="-")
