"""A file of positions, one on each line."""

from pathlib import Path

from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.learn.display import Display
from sparring.rules import Position

MAX_BYTES = 16 << 20


def read_positions(agent: Agent, path: Path, display: Display) -> list[tuple[str, Position]]:
    """Each line's text and position. Empty lines, and comments from `#` on, are passed over."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise SparringError(f"{path} is over {MAX_BYTES >> 20} MB. Split it.")
    try:
        lines = content.decode("utf-8-sig").splitlines()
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
