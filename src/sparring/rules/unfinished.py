"""What a game is worth when it is cut short at `max_length`, so that stalling never pays."""

import math
from typing import NamedTuple

from sparring.native import Array
from sparring.rules.results import ResultRange

_ROUNDING = 1e-6  # of the range: results may have been float32


class ResultsSeen(NamedTuple):
    """What the games that were played out have shown."""

    seats: int
    results: ResultRange = ResultRange()
    lowest: float = math.inf  # unlike `results`, these two need not reach to -1 and 1
    highest: float = -math.inf
    least_share: float = math.inf  # a game's even share is the mean of its seats' results
    most_share: float = -math.inf
    differ: bool = False  # whether some game has ended better for one seat than for another

    def including(self, finished: Array) -> ResultsSeen:
        """With these results, [games, seats], of games that were played out."""
        shares = finished.mean(axis=1, dtype=float)
        return self._replace(
            results=self.results.including(finished),
            lowest=min(self.lowest, float(finished.min(initial=math.inf))),
            highest=max(self.highest, float(finished.max(initial=-math.inf))),
            least_share=float(shares.min(initial=self.least_share)),
            most_share=float(shares.max(initial=self.most_share)),
            differ=self.differ or bool((finished != finished[:, :1]).any()),
        )

    def tightened(self) -> ResultsSeen:
        """Points need not reach to -1 and 1, and a network could not tell 1000 from 1001 so."""
        is_tight = self.results.is_points and self.spread > 0
        return self._replace(results=ResultRange(self.lowest, self.highest)) if is_tight else self

    def widened(self, results: ResultRange) -> ResultsSeen:
        return self._replace(results=self.results.union(results))

    @property
    def spread(self) -> float:
        return max(self.highest - self.lowest, 0.0)

    @property
    def opposed(self) -> bool:
        """Whether one seat's gain is the others' loss, or nothing shows otherwise."""
        tolerance = _ROUNDING * (self.results.high - self.results.low)
        return self.seats > 1 and self.most_share - self.least_share <= tolerance

    @property
    def is_duel(self) -> bool:
        return self.seats == 2 and self.opposed

    @property
    def is_contest(self) -> bool:
        """Whether the seats play against each other, and not all for one result."""
        return self.differ or self.is_duel

    @property
    def cut_short(self) -> float:
        """Each seat's result: a draw between opponents, and otherwise the worst."""
        if not self.opposed:
            return min(self.results.low, -1.0)
        if math.isinf(self.least_share):
            return 0.0
        return round(self.least_share, 9) + 0.0  # without the rounding error of a sum, or -0
