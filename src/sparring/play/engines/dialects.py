"""What GTP and UCI need of a game: its moves written their way, and the size of its board."""

import re

from sparring.errors import SparringError
from sparring.rules import Game, Position
from sparring.rules.board import board_of

PASS = "pass"
COLOURS = ("black", "white")  # GTP's names for the seats

_MOVES = {"gtp": r"[a-z]\d{1,2}|pass", "uci": r"([a-z]\d{1,2}){2}[a-z]?"}
_EXAMPLES = {"gtp": "D4 or pass", "uci": "e2e4 or e7e8q"}


def is_move(protocol: str, text: str) -> bool:
    return re.fullmatch(_MOVES[protocol], text, re.IGNORECASE | re.ASCII) is not None


def protocol_of(game: Game) -> str:
    """The one in which the game's first moves are written."""
    obstacles = {protocol: _obstacle(game, protocol) for protocol in _MOVES}
    for protocol, reason in obstacles.items():
        if reason is None:
            return protocol
    reasons = "; ".join(dict.fromkeys(filter(None, obstacles.values())))
    raise SparringError(f"Neither GTP nor UCI can carry {game.name}: {reasons}.")


def require_protocol(game: Game, protocol: str) -> None:
    if reason := _obstacle(game, protocol):
        raise SparringError(f"{protocol.upper()} cannot carry {game.name}: {reason}.")


def board_size(game: Game) -> int:
    """The option `size`, or else the side of the game's grid."""
    if isinstance(size := game.options.get("size"), int):
        return size
    marks = board_of(Position.read(game), game.grid).marks if game.grid else []
    if not marks or len(marks) != len(marks[0]):
        raise SparringError(
            f"GTP needs the size of the board: give {game.name} an option `size` or a square grid."
        )
    return len(marks)


def must_pass(position: Position) -> bool:
    """Whether a pass is the only move. Many programs for such games leave it unsaid."""
    legal = position.turn.legal[0]
    return bool(legal.sum() == 1) and position.text_of(int(legal.argmax())).lower() == PASS


def _obstacle(game: Game, protocol: str) -> str | None:
    if game.seats != 2 or game.has_chance or game.hidden or len(game.parts) > 1:
        return "an engine's game has two seats, moves of one part, no chance and nothing hidden"
    for move in Position.read(game).moves:
        if not is_move(protocol, move):
            return f"its move {move[:40]!r} is not written like {_EXAMPLES[protocol]}"
    return None
