"""One set of a game's options, as all its seeds together show it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparring.apps.study.estimates import Mean, PooledMean, pooled, shares_by
from sparring.apps.study.examination import STRONGEST, SeedReport
from sparring.apps.study.replays import ReplayStep
from sparring.rules import Game, Position

_BINS = 16


class Variant:
    """`figures` are by topic and then by label, and results among them are the game's own."""

    def __init__(self, game: Game, varied: Mapping[str, Any], seeds: Sequence[SeedReport]) -> None:
        self.game, self.seeds = game, seeds
        self.name = ", ".join(f"{name}={value}" for name, value in varied.items())
        self.is_points = any(seed.is_points for seed in seeds)
        self.spread = float(np.mean([seed.spread for seed in seeds]))
        self.exact = next((seed.exact for seed in seeds if seed.exact), None)
        means: dict[tuple[str, str], list[Mean]] = defaultdict(list)
        for seed in seeds:
            for topic, labelled in seed.figures.items():
                for label, mean in labelled.items():
                    means[topic, label].append(mean)
        self.figures: dict[str, dict[str, PooledMean]] = defaultdict(dict)
        for (topic, label), each in means.items():
            self.figures[topic][label] = pooled(each)

    @property
    def opens_by_choice(self) -> bool:
        """Whether no luck comes before the first move."""
        return Position.read(self.game).listed

    def results(self, topic: str) -> dict[str, PooledMean]:
        """As people read them: points, or a score in which a win is 1 and a draw a half."""
        return {label: self.shown(each) for label, each in self.figures[topic].items()}

    def shown(self, result: PooledMean) -> PooledMean:
        return result if self.is_points else result.as_score()

    def shown_difference(self, difference: PooledMean) -> PooledMean:
        return difference if self.is_points else difference.as_score_difference()

    def scores(self, level: str = STRONGEST) -> dict[str, PooledMean]:
        """By seat, from 0 to 1. Where results are points, the share of first places."""
        return (
            self.figures[f"{level} firsts"] if self.is_points else self.results(f"{level} result")
        )

    def favoured(self) -> tuple[str, PooledMean]:
        """The seat with the largest edge at the strongest level, and that edge."""
        return max(self.figures[f"{STRONGEST} edge"].items(), key=lambda item: item[1].value)

    def openings(self) -> dict[str, PooledMean]:
        """Best first."""
        return dict(sorted(self.results("opening").items(), key=lambda item: -item[1].value))

    def distribution(self, name: str) -> dict[str, PooledMean]:
        """The share of the strongest level's games, by their "moves" or "decisions"."""
        seen = [length for seed in self.seeds for length in seed.lengths[name]]
        least, width = min(seen), -(-(max(seen) - min(seen) + 1) // _BINS)
        starts = range(least, max(seen) + 1, width)
        ends = [min(start + width - 1, max(seen)) for start in starts]
        labels = [f"{a} to {b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True)]
        seeds = []
        for seed in self.seeds:
            lengths = np.repeat(list(seed.lengths[name]), list(seed.lengths[name].values()))
            bins = (lengths[:, None] - least) // width == np.arange(len(labels))
            seeds.append(shares_by(labels, bins))
        return {label: pooled([seed[label] for seed in seeds]) for label in labels}

    def replay(self, name: str) -> list[ReplayStep]:
        return next((seed.replays[name] for seed in self.seeds if name in seed.replays), [])


def number_text(estimate: PooledMean, number: float | None = None) -> str:
    """Its value or another number, to the digits that its interval bears out."""
    number = estimate.value if number is None else number
    if estimate.is_share:
        digits = int(estimate.radius < 0.025)
        return f"{round(100 * number, digits) + 0:.{digits}f}%"
    finest = max(estimate.radius, abs(estimate.value) / 10, 0.01)
    digits = max(1 - math.floor(math.log10(finest)), 0)
    return f"{round(number, digits) + 0:,.{digits}f}"


def interval_text(estimate: PooledMean) -> str:
    """Empty if its ends would read alike."""
    low, high = (number_text(estimate, end) for end in (estimate.low, estimate.high))
    return f"{low} to {high}" if low != high else ""


def estimate_text(estimate: PooledMean, unit: str = "") -> str:
    """A share has no unit."""
    unit = f" {unit}" if unit and not estimate.is_share else ""
    interval = interval_text(estimate)
    return f"{number_text(estimate)}{unit}" + f" ({interval})" * bool(interval)
