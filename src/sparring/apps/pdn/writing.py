"""A game as PDN."""

import re
import textwrap
from collections.abc import Iterable, Mapping

from sparring.apps.pdn.replay import GAME_TYPES
from sparring.rules import Position


def game_text(start: Position, moves: Iterable[str], tags: Mapping[str, str] | None = None) -> str:
    """The tags, the numbered moves in full, and the result, in which seat 0 comes first."""
    position, words = start, ["1..."] * (start.mover == 1)
    for ply, typed in enumerate(moves, start.mover):
        move = position.name(typed)
        words.append(move if ply % 2 else f"{ply // 2 + 1}.\0{move}")  # kept on one line
        position = position.play(move)
    result = ("1/2-1/2", "1-0", "0-1")[int(position.scores[0])] if position.over else "*"
    header = {**(tags or {}), "Result": result, "GameType": GAME_TYPES[start.game.name]}
    if start.text != Position.read(start.game).text:
        header["FEN"] = start.text
    lines = [_tag(name, value) for name, value in header.items()]
    body = textwrap.fill(" ".join([*words, result]), 79, break_on_hyphens=False)
    return "\n".join([*lines, "", body.replace("\0", " "), ""])


def _tag(name: str, value: str) -> str:
    if not re.fullmatch(r"\w+", name):
        raise ValueError(f"{name!r} cannot be the name of a PDN tag.")
    escaped = re.sub(r'["\\]', r"\\\g<0>", " ".join(value.split()))
    return f'[{name} "{escaped}"]'
