"""A run's metrics as curves over time, each with what it means."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

Line = Mapping[str, Any]  # of the metrics
Point = float | None | tuple[float, float, float]  # a value, perhaps with its interval


@dataclass
class Series:
    seconds: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    intervals: list[tuple[float, float]] = field(default_factory=list)  # for all values, or none


@dataclass(frozen=True)
class Curve:
    title: str
    meaning: str
    series: dict[str, Series]

    def thinned(self, most: int) -> Curve:
        """With evenly spaced points, which include each series' last."""
        series = {}
        for name, whole in self.series.items():
            stride = -(-len(whole.values) // most)
            kept = slice((len(whole.values) - 1) % stride, None, stride)
            series[name] = Series(whole.seconds[kept], whole.values[kept], whole.intervals[kept])
        return Curve(self.title, self.meaning, series)


def _scores(line: Line, points: bool) -> dict[str, Point]:
    results = (line["evaluation"] or {}).items()
    wanted = {name: r for name, r in results if isinstance(r, dict) and ("points" in r) == points}
    return {name: (r["score"], *r["interval"]) for name, r in wanted.items()}


def _measures(line: Line) -> dict[str, Point]:
    figures = {name: r for name, r in (line["evaluation"] or {}).items() if not isinstance(r, dict)}
    return {name: figure for name, figure in figures.items() if name != "exploitability"}


def _exploitability(line: Line) -> dict[str, Point]:
    return {"exploitability": {**line, **(line["evaluation"] or {})}.get("exploitability")}


def ending_in(line: Line, suffix: str) -> dict[str, Any]:
    """The figures whose names end so, by the rest of their names."""
    found = (name for name in line if name.endswith(suffix) and line[name] is not None)
    return {name.removesuffix(suffix): line[name] for name in found}


def _ending(suffix: str) -> Callable[[Line], dict[str, Point]]:
    return lambda line: ending_in(line, suffix)


def _parts(figure: str) -> Callable[[Line], dict[str, Point]]:
    return lambda line: {name: part[figure] for name, part in line.get("parts", {}).items()}


def _time_shares(line: Line) -> dict[str, Point]:
    total = sum(line["seconds_in"].values())
    return {stage: seconds / total for stage, seconds in line["seconds_in"].items()}


_CURVES: list[tuple[str, str, Callable[[Line], dict[str, Point]]]] = [
    (
        "Exploitability",
        "What a best response gains, on average over the seats. At an equilibrium it is 0.",
        _exploitability,
    ),
    (
        "Strength",
        "The network's score against fixed opponents, without search, with 95% intervals.",
        partial(_scores, points=False),
    ),
    (
        "Points",
        "The network's mean points, without search, with 95% intervals.",
        partial(_scores, points=True),
    ),
    ("Evaluation", "Measured apart from training.", _measures),
    (
        "Losses",
        "Their targets move as the agent improves, so they need not fall.",
        _ending("_loss"),
    ),
    ("Entropy", "How varied each part of a move still is, in nats.", _parts("entropy")),
    ("Greedy choices", "How often a sampled part is the likeliest one.", _parts("greedy")),
    ("Speed", "Each per second. A drop means that the cores were shared.", _ending("_per_second")),
    ("Time", "The share of the time so far that a stage has taken.", _time_shares),
]


def curves(metrics: Iterable[Line]) -> list[Curve]:
    """Those that these metrics have points for, each fit to draw on one scale."""
    return [piece for curve in whole_curves(metrics) for piece in _by_scale(curve)]


def whole_curves(metrics: Iterable[Line]) -> list[Curve]:
    """As `curves`, but a series is under the same title whatever its values are."""
    found = [Curve(title, meaning, {}) for title, meaning, _ in _CURVES]
    for line in _with_total_times(metrics):
        for curve, (*_, read) in zip(found, _CURVES, strict=True):
            for name, point in read(line).items():
                if point is not None:
                    series = curve.series.setdefault(name, Series())
                    series.seconds.append(line["seconds"])
                    series.values.append(point[0] if isinstance(point, tuple) else point)
                    series.intervals += [point[1:]] if isinstance(point, tuple) else []
    return [curve for curve in found if curve.series]


def _with_total_times(metrics: Iterable[Line]) -> Iterator[Line]:
    """One iteration says little, since only a few of them evaluate or save."""
    totals = Counter[str]()
    for line in metrics:
        totals.update(line["seconds_in"])
        yield {**line, "seconds_in": dict(totals)}


def _by_scale(curve: Curve) -> list[Curve]:
    """Measures that are shares go together. Any other would flatten them, so stands alone."""
    if curve.title != "Evaluation":
        return [curve]
    shares = {name: s for name, s in curve.series.items() if max(map(abs, s.values)) <= 1}
    others = [Curve(n, curve.meaning, {n: s}) for n, s in curve.series.items() if n not in shares]
    return [Curve(curve.title, curve.meaning, shares)] * bool(shares) + others
