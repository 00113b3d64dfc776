"""A file of positions, one on each line."""

from pathlib import Path

from sparring.errors import SparringError
from sparring.files import read_lines
from sparring.learn.agent import Agent
from sparring.rules import Position
from sparring.rules.reading import read_all
from sparring.terminal.display import Display

MAX_BYTES = 16 << 20


def read_positions(agent: Agent, path: Path, display: Display) -> list[tuple[str, Position]]:
    """Each line's text and position."""
    texts = read_lines(path, MAX_BYTES)
    positions: list[tuple[str, Position]] = []
    read = read_all(agent.game, list(texts.values()))
    for number, text in texts.items():
        display.show(len(positions) / len(texts), "reading positions")
        try:
            positions.append((text, agent.checked(next(read), text)))
        except SparringError as error:
            raise SparringError(f"{path}, line {number}: {error}") from None
    if not positions:
        raise SparringError(f"{path} holds no positions.")
    return positions
