"""Ship tables as spreadsheets save them. The built-in table is one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from sparring.errors import SparringError
from sparring.files import read_limited
from sparring.games.armada.dice import COLOURS
from sparring.games.armada.rules import KINDS
from sparring.games.armada.ships import ARCS, SIZES, ZONES, Ship

MAX_BYTES = 16 << 20
MAX_HULL, MAX_SHIELDS, MAX_TOKENS, MAX_BATTERY = 99, 9, 6, 30
_NAME = "Ship Name"
_OPTIONAL = ("faction", "points", "salvo", "aux", "special")


@cache
def built_in_ships() -> tuple[Ship, ...]:
    return _parse(files("sparring.games.armada").joinpath("ships.csv").read_text("utf-8"))


def load_ships(path: Path | None = None) -> tuple[Ship, ...]:
    """The ships in a CSV file, or without one the built-in ships."""
    if path is None:
        return built_in_ships()
    try:
        return _parse(read_limited(path.expanduser(), MAX_BYTES).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SparringError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (SparringError, csv.Error) as error:
        raise SparringError(f"{path}: {error}") from None


def _parse(text: str) -> tuple[Ship, ...]:
    ships = []
    for line, cells in _rows(text):
        try:
            ships.append(_ship(cells))
        except ValueError as error:
            raise SparringError(f"Line {line}: {error}") from None
    if not ships:
        raise SparringError("It has a header but no ships.")
    return tuple(ships)


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower()).replace("defence", "defense")


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header by column. The header is the first line to name `Ship Name`."""
    lines = io.StringIO(unicodedata.normalize("NFKC", text), newline="").readlines()
    named = (
        n for n, line in enumerate(lines) if _key(_NAME) in _key(line) and "hull" in _key(line)
    )
    if (start := next(named, None)) is None:
        raise SparringError(f"No line has the headings {_NAME!r} and 'Hull'.")
    reader = csv.reader(
        lines[start:], delimiter=max(",;\t|", key=lines[start].count), skipinitialspace=True
    )
    header = list(map(_key, next(reader)))
    if twice := {name for name in header if name and header.count(name) > 1}:
        raise SparringError(f"The column {min(twice)!r} occurs twice.")
    for row in reader:
        cells, line = [cell.strip() for cell in row], start + reader.line_num
        if any(cells[len(header) :]):
            raise SparringError(f"Line {line} has more cells than there are headings.")
        # A row with one cell filled in is a note or a subheading.
        if sum(map(bool, cells)) > 1 and list(map(_key, cells)) != header:
            yield line, dict(zip(header, cells + [""] * len(header), strict=False))


def _ship(cells: dict[str, str]) -> Ship:
    def text(heading: str) -> str:
        if _key(heading) not in cells and not any(word in heading.lower() for word in _OPTIONAL):
            raise ValueError(f"The column {heading!r} is missing.")
        return " ".join(cells.get(_key(heading), "").split())

    def number(heading: str, most: int, least: int = 0) -> int:
        found = re.fullmatch(r"(\d{1,6})([.,]0{1,2})?|-?", text(heading))
        if not found or not least <= int(found[1] or 0) <= most:
            wanted = f"a whole number from {least} to {most}"
            raise ValueError(f"{heading} must be {wanted}, not {text(heading)[:40]!r}.")
        return int(found[1] or 0)

    size = {"flotilla": "small"}.get(text("Size").lower(), text("Size").lower())
    if not text(_NAME):
        raise ValueError("The ship has no name.")
    if size not in SIZES:
        raise ValueError(f"Size must be one of {', '.join(SIZES)}, not {text('Size')[:40]!r}.")
    return Ship(
        name=text(_NAME),
        faction=text("Faction").lower(),
        size=SIZES.index(size),
        hull=number("Hull", MAX_HULL, least=1),
        shields=tuple(number(f"Shields {zone.title()}", MAX_SHIELDS) for zone in ZONES),
        tokens=tuple(number(f"Defense Token {kind.title()}", MAX_TOKENS) for kind in KINDS),
        dice=tuple(
            tuple(number(f"Armament {arc.title()} {c.title()}", MAX_BATTERY) for c in COLOURS)
            for arc in ARCS
        ),
        points=number("Points", 999_999),
    )
