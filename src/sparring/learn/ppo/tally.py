"""How varied the parts of a move still are, for the metrics."""

from collections import defaultdict

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.rules import Game


class Tally:
    """For each named part of a move, over the moves in which it mattered."""

    def __init__(self, game: Game) -> None:
        self._names = [part.name for part in game.named_parts]
        self._sums = np.zeros((3, len(self._names)))
        self.batches = self.cut_short = 0

    def add(self, rows: Batch, cut_short: int) -> None:
        self.batches, self.cut_short = self.batches + 1, self.cut_short + cut_short
        if rows:
            fields = rows.matters, rows.entropy, rows.greedy
            self._sums += [np.einsum("rp,rp->p", rows.matters, f, dtype=np.float32) for f in fields]

    def by_name(self) -> dict[str, dict[str, float]]:
        totals: dict[str, Array] = defaultdict(lambda: np.zeros(3))
        for name, sums in zip(self._names, self._sums.T, strict=True):
            totals[name] += sums
        return {
            name: {"entropy": entropy / count, "greedy": greedy / count}
            for name, (count, entropy, greedy) in totals.items()
            if count
        }
