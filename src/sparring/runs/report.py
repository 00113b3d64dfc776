"""A run, or several, as one self-contained HTML page, and the curves as a picture."""

import base64
import io
import textwrap
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from sparring.files import replacing, require_replaceable
from sparring.runs.comparison import Comparison, required_metrics
from sparring.runs.curves import curves
from sparring.runs.folder import Run
from sparring.runs.plots import draw_comparison, draw_run
from sparring.runs.strength import Strength
from sparring.runs.summaries import describe_comparison, describe_groups, describe_strength

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
img { max-width: 100% } pre { overflow-x: auto }
"""


class Section(NamedTuple):
    title: str
    text: str  # shown as it is laid out
    figure: Figure | None = None


def report_files(folder: Path) -> tuple[Path, Path]:
    """The page and the picture. Raises if either would replace a file that is not ours."""
    page_file, picture_file = folder / "report.html", folder / "report.png"
    require_replaceable(page_file, _is_our_page)
    require_replaceable(picture_file, lambda path: is_our_picture(path) or _shows(page_file, path))
    return page_file, picture_file


def write_report(
    run: Run, folder: Path, strength: Strength, sections: Sequence[Section] = ()
) -> list[Path]:
    record, metrics = run.record(), required_metrics(run)
    last, figure = metrics[-1], draw_run(curves(metrics), strength)
    totals = f"{last['games']:,} episodes and {last['steps']:,} steps in {last['seconds']:.0f} s."
    settings = (
        f"{name}={value}" for name, value in (record.game.options | record.settings).items()
    )
    sections = [
        Section("Training", totals, figure),
        Section("Past networks", describe_strength(strength)),
        *sections,
        Section("Options and settings", textwrap.fill(", ".join(settings), 100)),
    ]
    return _write(folder, f"{record.game.name}: {run.folder.resolve().name}", sections, figure)


def write_comparison(comparison: Comparison, folder: Path) -> list[Path]:
    figure = draw_comparison(comparison.groups)
    sections = [
        Section("Final evaluation", describe_comparison(comparison)),
        Section("Training", "", figure),
        Section("Runs", describe_groups(comparison.groups)),
    ]
    return _write(folder, f"{', '.join(comparison.games)}: runs compared", sections, figure)


def _write(folder: Path, title: str, sections: Sequence[Section], figure: Figure) -> list[Path]:
    page_file, picture_file = report_files(folder)
    title = escape(title)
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
