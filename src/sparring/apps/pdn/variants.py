"""Which kind of draughts a record is of."""

import re

from sparring.apps.pdn.syntax import Move, WrittenGame
from sparring.rules import Game

GAME_TYPES = {"checkers": "21", "russian-checkers": "25"}  # PDN's numbers for them
_NAMES = {
    "20": "international draughts, on a 10 x 10 board",
    "22": "Italian draughts",
    "23": "pool checkers",
    "24": "Spanish draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts",
    "30": "Turkish draughts",
    "40": "Frisian draughts",
} | {number: name for name, number in GAME_TYPES.items()}

# The Variant tag is free text. A word that is in none of these sets names some other game.
_WORDS = {
    "checkers": {"american", "british", "english", "straight"},
    "russian-checkers": {"russian", "shashki", "русские"},
}
_NEUTRAL = {"checkers", "draughts", "шашки", "standard", "normal", "from", "position", "8x8", "64"}


def tagged_variants(record: WrittenGame) -> list[tuple[str, str]]:
    """The game that each of its tags names, and the tag."""
    named = []
    if number := record.tags.get("gametype", "").partition(",")[0].strip(" ?"):
        named.append((_NAMES.get(number, "another game"), f"GameType {number[:9]}"))
    variant = record.tags.get("variant", "")
    if words := set(re.findall(r"\w+", variant.lower())) - _NEUTRAL:
        ours = (name for name, known in _WORDS.items() if words <= known)
        named.append((next(ours, "another game"), f"Variant {variant[:40]!r}"))
    return named


def other_variant(game: Game, record: WrittenGame) -> str | None:
    """The name of the game that this record is of, if it is not `game`."""
    if named := tagged_variants(record):
        return next((f"{name} ({tag})" for name, tag in named if name != game.name), None)
    written = (item.text if isinstance(item, Move) else item.fen for item in record.played)
    squares = re.findall(r"\d+", " ".join(written))
    # One square beyond 32 may be a slip of the pen.
    return _NAMES["20"] if sum(int(square[:3]) > 32 for square in squares) > 2 else None
