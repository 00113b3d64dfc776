"""Playing a written game through the rules."""

import re
from dataclasses import replace
from typing import NamedTuple

from sparring.apps.pdn.syntax import Record
from sparring.errors import SparringError
from sparring.rules import Game, Position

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
_MOST_READINGS = 64


class Played(NamedTuple):
    before: Position
    move: str  # in full
    after: Position


class Replay(NamedTuple):
    moves: list[Played]  # up to any fault
    certain: int  # how many of them can be read in only one way
    fault: tuple[int, str] | None  # the line and the cause


class _Reading(NamedTuple):
    """One way to read the moves so far, as a linked list."""

    position: Position
    last: Played | None = None
    earlier: "_Reading | None" = None


def other_variant(game: Game, record: Record) -> str | None:
    """The name of the game that this record is of, if it is not `game`."""
    if number := record.tags.get("gametype", "").partition(",")[0].strip():
        ours = number == GAME_TYPES[game.name]
        return None if ours else f"{_NAMES.get(number, 'another game')} (GameType {number[:9]})"
    # One square beyond 32 may be a slip of the pen.
    squares = re.findall(r"\d+", " ".join([record.tags.get("fen", ""), *record.moves]))
    return _NAMES["20"] if sum(int(square[:3]) > 32 for square in squares) > 2 else None


def replay(game: Game, record: Record) -> Replay:
    """A capture given by its ends may have several routes: all are kept until later moves tell."""
    try:
        readings = [_Reading(start) for start in _starts(game, record.tags.get("fen", ""))]
    except SparringError as error:
        return Replay([], 0, (record.line, str(error)))
    certain, fault = 0, record.fault
    for number, token in enumerate(record.moves, 1):
        following: dict[bytes, _Reading] = {}
        for reading in readings:
            before = _playing_on(reading.position)
            for move in before.find(token):
                after = before.play(move)
                played = Played(before, move, after)
                following.setdefault(after.state.tobytes(), _Reading(after, played, reading))
        if not following:
            fault = token.line or 0, _playing_on(readings[0].position).refusal(token)
            break
        readings = list(following.values())[:_MOST_READINGS]
        certain = number if len(readings) == 1 else certain
    moves, last = [], readings[0]
    while last.last and last.earlier:
        moves.append(last.last)
        last = last.earlier
    return Replay(moves[::-1], certain, fault)


def _starts(game: Game, fen: str) -> list[Position]:
    """Two, if the FEN leaves the mover open."""
    movers = "WB" if fen.startswith("?") else [fen[:1]]
    return [Position.read(game, mover + fen[1:]) for mover in movers]


def _playing_on(position: Position) -> Position:
    """People may leave a draw unclaimed. Its counters then start again."""
    if not position.over or any(position.scores):
        return position
    return replace(Position.read(position.game, position.text), played=position.played)
