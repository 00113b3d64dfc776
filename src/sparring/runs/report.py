"""A run as one self-contained HTML page, and its curves as a picture."""

import base64
import io
import textwrap
from collections.abc import Sequence
from html import escape
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sparring.errors import SparringError
from sparring.files import replacing, require_replaceable
from sparring.runs.curves import Curve, curves
from sparring.runs.folder import Run

_COLUMNS = 3
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% } pre { overflow-x: auto }
"""


class Section(NamedTuple):
    title: str
    text: str  # shown as it is laid out
    figure: Figure | None = None


def write_report(run: Run, folder: Path, sections: Sequence[Section] = ()) -> list[Path]:
    """Write report.html and report.png."""
    record, metrics = run.record(), run.metrics()
    if not metrics:
        raise SparringError(f"{run.folder} has no metrics yet. Train it first.")
    page_file, picture_file = folder / "report.html", folder / "report.png"
    require_replaceable(page_file, _is_our_page)
    require_replaceable(picture_file, lambda path: is_our_picture(path) or _shows(page_file, path))
    last, figure = metrics[-1], _draw_all(curves(metrics))
    totals = f"{last['games']:,} episodes and {last['steps']:,} steps in {last['seconds']:.0f} s."
    settings = (
        f"{name}={value}" for name, value in (record.game.options | record.settings).items()
    )
    sections = [
        Section("Training", totals, figure),
        *sections,
        Section("Options and settings", textwrap.fill(", ".join(settings), 100)),
    ]
    title = escape(f"{record.game.name}: {run.folder.resolve().name}")
    page = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
        f"<h1>{title}</h1>{''.join(map(_html, sections))}</html>"
    )
    files = {page_file: page.encode(errors="replace"), picture_file: png(figure)}
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        with replacing(path) as file:
            file.write(content)
    return list(files)


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100, metadata={"Software": "Sparring"})
    return buffer.getvalue()


def is_our_picture(path: Path) -> bool:
    return b"tEXtSoftware\0Sparring" in _start_of(path)


def _is_our_page(path: Path) -> bool:
    return f"<style>{_STYLE}</style><h1>".encode() in _start_of(path)


def _shows(page: Path, picture: Path) -> bool:
    """A picture that does not name its maker is ours if our page holds a copy of it."""
    return page.is_file() and base64.b64encode(_start_of(picture)) in page.read_bytes()


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(3 << 12)  # whole groups of base64


def _html(section: Section) -> str:
    title, picture = escape(section.title), ""
    if section.figure:
        content = base64.b64encode(png(section.figure)).decode()
        picture = f'<img alt="{title}" src="data:image/png;base64,{content}">'
    return f"<h2>{title}</h2><pre>{escape(section.text)}</pre>{picture}"


def _draw_all(found: list[Curve]) -> Figure:
    rows = -(-len(found) // _COLUMNS)
    figure = Figure(figsize=(4.4 * _COLUMNS, 3.4 * rows), layout="constrained")
    for number, curve in enumerate(found, 1):
        _draw(figure.add_subplot(rows, _COLUMNS, number), curve)
    return figure


def _draw(axes: Axes, curve: Curve) -> None:
    for (name, series), style in zip(curve.series.items(), cycle(["-", "--", "-.", ":"])):
        marker = "." if len(series.values) < 20 else ""
        label = name.replace("$", r"\$")  # which would start a formula
        [line] = axes.plot(series.seconds, series.values, style + marker, label=label)
        if series.intervals:
            lows, highs = zip(*series.intervals, strict=True)
            axes.fill_between(series.seconds, lows, highs, color=line.get_color(), alpha=0.15)
    axes.set_title(curve.title, loc="left", fontweight="bold", parse_math=False)
    axes.set_xlabel(f"seconds\n{textwrap.fill(curve.meaning, 55)}", fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize=9)
