"""A position as text, in the render modes of Gymnasium and PettingZoo."""

from sparring.errors import unknown
from sparring.rules import Position

RENDER_MODES = ["ansi", "human"]


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise unknown("render mode", str(mode), RENDER_MODES)
    return mode


def render(position: Position, mode: str | None) -> str | None:
    if mode == "human":
        print(position)
    return str(position) if mode == "ansi" else None
