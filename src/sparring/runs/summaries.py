"""A report's tables, as text for the terminal and the page."""

from collections.abc import Sequence

from sparring.runs.comparison import Comparison, SeedGroup
from sparring.runs.spread import Spread
from sparring.runs.strength import Strength

_ABSENT = "-"
_COLUMNS = {  # for each measure of strength, its title and its style
    "elo": ("Elo", "z.0f"),
    "mean_score": ("score", ".1%"),
    "mean_points": ("points", "z.2f"),
}


def strength_heading(strength: Strength) -> str:
    if strength.measure == "elo":
        return f"Elo without search, from @{strength.networks[0].iteration} at 0"
    title, _ = _COLUMNS[strength.measure]
    return f"Mean {title} without search (no Elo, since no seat plays against another)"


def describe_strength(strength: Strength) -> str:
    if not strength.networks:
        return "\n".join(strength.notes)
    title, style = _COLUMNS[strength.measure]
    rows = [["network", "seconds", title, "95% interval", "games"]]
    for agent, _, seconds, (value, interval, games) in strength.networks:
        figures = [f"{seconds:.1f}", f"{value:{style}}", _span(interval, style), f"{games:,}"]
        rows.append([agent, *figures])
    return "\n".join([f"{strength_heading(strength)}:", *_aligned(rows, 1), *strength.notes])


def describe_comparison(comparison: Comparison) -> str:
    """The groups are next to each other under each figure, which is how they are read."""
    evaluations = [(group.label, group.evaluation()) for group in comparison.groups]
    names = dict.fromkeys(name for _, evaluation in evaluations for name in evaluation)
    rows = [["evaluation", "group", "runs", "mean", "std. dev.", "range", "95% interval"]]
    for name in names:
        rows += [[name, label, *_cells(each[name])] for label, each in evaluations if name in each]
    unmeasured = [f"Not yet measured: {label}." for label, each in evaluations if not each]
    return "\n".join([*_aligned(rows, 2), *unmeasured, *comparison.notes])


def describe_groups(groups: Sequence[SeedGroup]) -> str:
    rows = [["group", "run", "seed", "seconds"]]
    for group in groups:
        for member, seed in zip(group.members, group.seeds, strict=True):
            seconds = member.metrics[-1]["seconds"]
            rows.append([group.label, str(member.folder), str(seed), f"{seconds:.1f}"])
    return "\n".join(_aligned(rows, 2))


def _cells(spread: Spread) -> list[str]:
    count, mean = str(spread.count), f"{spread.mean:.3f}"
    if spread.interval is None:
        return [count, mean, _ABSENT, _ABSENT, _ABSENT]
    deviation = f"{spread.standard_deviation:.3f}"
    return [count, mean, deviation, _span(spread.range, ".3f"), _span(spread.interval, ".3f")]


def _span(ends: tuple[float, float], style: str) -> str:
    return " to ".join(format(end, style) for end in ends)


def _aligned(rows: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    """The first columns go to the left, and the figures after them to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = [f"{'<' if n < text_columns else '>'}{width}" for n, width in enumerate(widths)]
    return ["  ".join(map(format, row, styles, strict=True)) for row in rows]
