"""The range of a game's results, which networks know as -1 to 1."""

from typing import NamedTuple

import numpy as np

from sparring.native import Array


class ResultRange(NamedTuple):
    """From a loss to a win, unless results beyond those have been seen: then they are points."""

    low: float = -1.0
    high: float = 1.0
    running: bool = False  # whether values stand only for the points that are still to come

    @property
    def is_points(self) -> bool:
        return (self.low, self.high) != (-1, 1)

    @property
    def scale(self) -> tuple[float, float]:
        """What a value of 0 stands for, and how much more one of 1 does."""
        spread = self.high - self.low
        return (0.0, 2 * spread) if self.running else (self.low + spread / 2, spread / 2)

    def including(self, results: Array) -> ResultRange:
        """Widened to hold these too."""
        low, high = results.min(initial=self.low), results.max(initial=self.high)
        return self._replace(low=float(low), high=float(high))

    def union(self, other: ResultRange) -> ResultRange:
        """With another that is points. One that is not says nothing."""
        return self.including(np.array([other.low, other.high])) if other.is_points else self

    def to_values(self, results: Array) -> Array:
        """On the network's scale."""
        centre, radius = self.scale
        return (results - centre) / radius

    def to_results(self, values: Array) -> Array:
        centre, radius = self.scale
        return centre + values * radius


WIN_OR_LOSE = ResultRange()


def points_text(points: float) -> str:
    """To two decimals at most, and never with an exponent."""
    return np.format_float_positional(round(points, 2) + 0.0, trim="-")
