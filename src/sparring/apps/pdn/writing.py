"""A game as PDN 3.0 is to be written."""

import re
import textwrap
from collections.abc import Iterable, Mapping

from sparring.apps.pdn.variants import GAME_TYPES
from sparring.games.draughts.notation import hops
from sparring.rules import Position

_OUR_TAGS = ("result", "gametype", "fen")


def game_text(start: Position, moves: Iterable[str], tags: Mapping[str, str] | None = None) -> str:
    """The tags and the numbered moves. The result, with seat 0 first, is only in its tag."""
    position, words = start, list[str]()
    for ply, typed in enumerate(moves, start.mover):
        move = position.name(typed)
        words.append(_number(ply, first=not words) + _notation(position, move))
        position = position.play(move)
    header = {name: value for name, value in (tags or {}).items() if name.lower() not in _OUR_TAGS}
    header["Result"] = ("1/2-1/2", "1-0", "0-1")[int(position.scores[0])] if position.over else "*"
    header["GameType"] = GAME_TYPES[start.game.name]
    if start.text != Position.read(start.game).text:
        header["FEN"] = start.text
    lines = [_tag(name, value) for name, value in header.items()]
    body = textwrap.fill(" ".join([*words, "*"]), 79, break_on_hyphens=False)
    return "\n".join([*lines, "", body.replace("\0", " "), ""])


def _number(ply: int, first: bool) -> str:
    """With \\0 for its space, to keep it on the line of its move."""
    if ply % 2 == 0:
        return f"{ply // 2 + 1}.\0"
    return "1...\0" if first else ""


def _notation(position: Position, move: str) -> str:
    """A capture by its ends, unless another between them has a different outcome."""
    origin, *landings = move.split("x")
    if len(landings) < 2:
        return move
    ends, outcome = f"{origin}x{landings[-1]}", position.play(move).text
    routes = position.find(ends)
    alike = [route for route in routes if position.play(route).text == outcome]
    # A king that goes straight on is written as landing just behind its victim.
    return ends if alike == routes else min(alike, key=hops)


def _tag(name: str, value: str) -> str:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise ValueError(f"{name!r} cannot be the name of a PDN tag.")
    escaped = re.sub(r'["\\]', r"\\\g<0>", " ".join(value.split()))
    if escaped.endswith("\\"):  # which would escape the closing quote
        escaped += " "
    return f'[{name[0].upper()}{name[1:]} "{escaped}"]'
