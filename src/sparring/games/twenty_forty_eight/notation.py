"""Moves, new tiles and positions as text."""

import re

from sparring.games.twenty_forty_eight.rules import MAX_TOTAL, new_tile
from sparring.rules import Event, State

DIRECTIONS = ("left", "up", "right", "down")
_EXPONENTS = {".": 0, "0": 0} | {str(1 << n): n for n in range(1, MAX_TOTAL.bit_length())}


def move_text(state: State, action: int) -> str:
    return DIRECTIONS[action]


def match_move(typed: str, move: str) -> bool:
    return move in DIRECTIONS and typed.lower() == move[0]


def outcome_text(state: State, outcome: int) -> str:
    size = len(state.board)
    row, column, tile = new_tile(size, outcome)
    return f"{chr(ord('a') + column)}{size - row}={1 << tile}"


def marks(state: State) -> list[list[str]]:
    return [[str(1 << tile) if tile else "." for tile in row] for row in state.board.tolist()]


def clicks(state: State, action: int) -> list[tuple[int, int]]:
    """None, so that each direction gets a button."""
    return []


def tell(event: Event) -> str:
    if event.mover < 0:
        return ""
    gain = event.after.score - event.before.score
    return f"{event.who} slid {event.move}{f', for {gain} points' if gain else ''}."


def draw(state: State) -> str:
    rows = ["".join(f"{mark:>7}" for mark in row) for row in marks(state)]
    return "\n".join([*rows, f"Score {state.score:,}"])


def write_position(state: State) -> str:
    rows = "/".join(",".join(row) for row in marks(state))
    return f"{rows} {state.score}{'+' * int(state.due)}"


def read_position(text: str, state: State) -> None:
    """The rows, then the score, then a plus for each new tile that is due."""
    size = len(state.board)
    found = re.fullmatch(r"([^\s+]+)(?:\s+(\d{1,8}))?\s*(\+{0,2})", text)
    rows = [row.split(",") for row in found[1].split("/")] if found else []
    if not found or [len(row) for row in rows] != [size] * size:
        raise ValueError(
            f"Give {size} rows of {size} tiles and the score, as in 2,./4,8 16 on a 2 x 2 board; "
            "or the moves played."
        )
    state.board = [[_read_tile(tile) for tile in row] for row in rows]
    state.total = sum(1 << tile for tile in state.board.ravel().tolist() if tile)
    state.score = int(found[2] or 0)
    state.due = len(found[3])
    if state.due > (state.board == 0).sum():
        raise ValueError("There is no room for a new tile.")
    if not state.due and not state.total:
        raise ValueError("The board has no tile.")


def _read_tile(text: str) -> int:
    if text not in _EXPONENTS:
        raise ValueError(f"A tile is a power of 2 from 2 to {MAX_TOTAL}, unlike {text[:20]!r}.")
    return _EXPONENTS[text]
