"""A file of positions, one on each line."""

from pathlib import Path

from sparring.errors import SparringError
from sparring.files import read_limited
from sparring.learn.agent import Agent
from sparring.learn.display import Display
from sparring.rules import Position
from sparring.rules.reading import read_all

MAX_BYTES = 16 << 20


def read_positions(agent: Agent, path: Path, display: Display) -> list[tuple[str, Position]]:
    """Each line's text and position. Empty lines, and comments from `#` on, are passed over."""
    try:
        lines = read_limited(path, MAX_BYTES).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise SparringError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # A spreadsheet adds quotes, and separators for its empty cells.
    cleaned = (line.partition("#")[0].strip().strip('",; \t') for line in lines)
    texts = {number: text for number, text in enumerate(cleaned, 1) if text}
    positions, read = [], read_all(agent.game, list(texts.values()))
    for number, text in texts.items():
        display.show(number / len(lines), "reading positions")
        try:
            positions.append((text, agent.checked(next(read), text)))
        except SparringError as error:
            raise SparringError(f"{path}, line {number}: {error}") from None
    if not positions:
        raise SparringError(f"{path} holds no positions.")
    return positions
