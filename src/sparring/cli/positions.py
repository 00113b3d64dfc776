"""A file of positions, one on each line."""

from pathlib import Path

from sparring.errors import SparringError
from sparring.files import read_limited
from sparring.learn.agent import Agent
from sparring.learn.display import Display
from sparring.rules import Position

MAX_BYTES = 16 << 20


def read_positions(agent: Agent, path: Path, display: Display) -> list[tuple[str, Position]]:
    """Each line's text and position. Empty lines, and comments from `#` on, are passed over."""
    try:
        lines = read_limited(path, MAX_BYTES).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise SparringError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    positions = []
    for number, line in enumerate(lines, 1):
        display.show(number / len(lines), "reading positions")
        # A spreadsheet adds quotes, and separators for its empty cells.
        if text := line.partition("#")[0].strip().strip('",; \t'):
            try:
                positions.append((text, agent.position(text)))
            except SparringError as error:
                raise SparringError(f"{path}, line {number}: {error}") from None
    if not positions:
        raise SparringError(f"{path} holds no positions.")
    return positions
