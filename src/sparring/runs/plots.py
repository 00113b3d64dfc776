"""Drawing a report's curves."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D

from sparring.runs.comparison import SeedGroup
from sparring.runs.curves import Curve, Series
from sparring.runs.strength import Strength
from sparring.runs.summaries import strength_heading

_COLUMNS = 3
_PANEL_WIDTH, _PANEL_HEIGHT, _LEGEND_LINE = 4.4, 3.4, 0.25  # inches
_DASHES = ("-", "--", "-.", ":")
_UNITS = {
    "Strength": "score without search",
    "Points": "mean points without search",
    "Entropy": "nats",
    "Speed": "per second",
    "Time": "share of an iteration",
}
_CROWDED = 0.04  # of the time axis: a label that is nearer to the last goes on the other side


def draw_run(curves: Sequence[Curve], strength: Strength) -> Figure:
    """The past networks have the top row to themselves, which leaves room for their labels."""
    skipped = _COLUMNS if strength.networks else 0
    figure, grid = _new_figure(skipped + len(curves))
    if strength.networks:
        _draw_strength(figure.add_subplot(grid[0, :]), strength)
    for place, curve in enumerate(curves, skipped):
        _draw_curve(figure.add_subplot(grid[place]), curve)
    return figure


def draw_comparison(groups: Sequence[SeedGroup]) -> Figure:
    """A panel for each series, in which a group always has the same colour and dashes."""
    found = [group.curves() for group in groups]
    panels = _by_title([key for curves in found for key in curves])
    figure, grid = _new_figure(len(panels), _LEGEND_LINE * (len(groups) + 1))
    lines: dict[int, Line2D] = {}
    for place, (title, name) in enumerate(panels):
        axes = figure.add_subplot(grid[place], sharex=figure.axes[0] if place else None)
        for number, curves in enumerate(found):
            if series := curves.get((title, name)):
                lines[number] = _draw_series(axes, series, number, marked=len(series.values) == 1)
        _name_axes(axes, f"{title}: {name}")
        axes.set_ylabel(_UNITS.get(title, ""), fontsize=9)
    labels = [_group_label(group) for group in groups]
    figure.legend(
        [lines[number] for number in range(len(groups))],
        labels,
        title="Each group's mean, shaded from its lowest run to its highest",
        loc="outside upper left",
        alignment="left",
        frameon=False,
    )
    return figure


def _by_title(keys: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each (title, name) once, with those of one title together."""
    titles = [title for title, _ in keys]
    return sorted(dict.fromkeys(keys), key=lambda key: titles.index(key[0]))


def _group_label(group: SeedGroup) -> str:
    runs = "1 run" if len(group.members) == 1 else f"{len(group.members)} runs"
    return _literal(textwrap.fill(f"{group.label} ({runs})", 140))


def _new_figure(panels: int, margin: float = 0.0) -> tuple[Figure, GridSpec]:
    rows = math.ceil(panels / _COLUMNS)
    size = _PANEL_WIDTH * _COLUMNS, _PANEL_HEIGHT * rows + margin
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.add_gridspec(rows, _COLUMNS)


def _draw_strength(axes: Axes, strength: Strength) -> None:
    networks = strength.networks
    series = Series(
        seconds=[network.seconds for network in networks],
        values=[network.estimate.value for network in networks],
        intervals=[network.estimate.interval for network in networks],
    )
    _draw_series(axes, series, 0, marked=True)
    above, previous = True, -math.inf
    for network in networks:
        crowded = network.seconds - previous < _CROWDED * networks[-1].seconds
        above, previous = not (crowded and above), network.seconds
        axes.annotate(
            f"@{network.iteration}",
            (network.seconds, network.estimate.value),
            xytext=(0, 11 if above else -11),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=9,
        )
    axes.margins(y=0.12)
    meaning = "@N is the agent RUN@N. Shaded: 95% intervals."
    _name_axes(axes, strength_heading(strength), meaning)


def _draw_curve(axes: Axes, curve: Curve) -> None:
    lines = [
        _draw_series(axes, series, number, marked=len(series.values) < 20)
        for number, series in enumerate(curve.series.values())
    ]
    _name_axes(axes, curve.title, curve.meaning)
    axes.legend(lines, list(map(_literal, curve.series)), frameon=False, fontsize=9)


def _draw_series(axes: Axes, series: Series, number: int, marked: bool) -> Line2D:
    colour, dashes = f"C{number}", _DASHES[number % len(_DASHES)]
    marker = "." if marked else ""
    [line] = axes.plot(series.seconds, series.values, color=colour, linestyle=dashes, marker=marker)
    if series.intervals:
        lows, highs = zip(*series.intervals, strict=True)
        if len(lows) == 1:  # a band would have no width
            axes.vlines(series.seconds, lows, highs, color=colour, alpha=0.3, linewidth=4)
        else:
            axes.fill_between(series.seconds, lows, highs, color=colour, alpha=0.15)
    return line


def _name_axes(axes: Axes, title: str, meaning: str = "") -> None:
    axes.set_title(title, loc="left", fontweight="bold", parse_math=False)
    axes.set_xlabel("\n".join(["seconds", *textwrap.wrap(meaning, 55)]), fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(useOffset=False)


def _literal(name: str) -> str:
    return name.replace("$", r"\$")  # which would start a formula
