"""Playing a written game through the rules."""

import re
from dataclasses import replace
from typing import NamedTuple

from sparring.apps.pdn.syntax import Move, Setup, WrittenGame
from sparring.apps.pdn.variants import tagged_variants
from sparring.errors import SparringError
from sparring.games.draughts.notation import lettered, turned
from sparring.rules import Game, Position

_MOST_READINGS = 64
_PERHAPS_RUSSIAN = "Its first mover is at the bottom, so it may be russian-checkers."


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
    earlier: _Reading | None = None


def replay(game: Game, record: WrittenGame) -> Replay:
    """Some sites letter the English board from Black's side. The first move tells."""
    written = _replay(game, record, turn=False)
    if written.moves or not written.fault or game.name != "checkers":
        return written
    tagged = bool(tagged_variants(record))
    if not tagged and any(isinstance(item, Setup) for item in record.played):
        return written  # turned, a man's step backwards would pass for a move
    from_black = _replay(game, record, turn=True)
    if not from_black.moves:
        return written
    if from_black.fault and not tagged:
        line, cause = from_black.fault
        return from_black._replace(fault=(line, f"{cause} {_PERHAPS_RUSSIAN}"))
    return from_black


def _replay(game: Game, record: WrittenGame, turn: bool) -> Replay:
    """A capture given by its ends may have several routes: all are kept until later moves tell."""
    readings, certain, fault = [_Reading(Position.read(game))], 0, record.fault
    for item in record.played:
        try:
            if isinstance(item, Setup):
                readings = _after_setup(readings[0], _turned_fen(item.fen) if turn else item.fen)
            else:
                readings = _after_move(readings, item, turn)
        except SparringError as error:
            fault = item.line, str(error)
            break
        certain = readings[0].position.played if len(readings) == 1 else certain
    moves, last = [], readings[0]
    while last.last and last.earlier:
        moves.append(last.last)
        last = last.earlier
    return Replay(moves[::-1], certain, fault)


def _after_move(readings: list[_Reading], written: Move, turn: bool) -> list[_Reading]:
    text = turned(written.text) if turn else written.text
    following: dict[bytes, _Reading] = {}
    for reading in readings:
        before = _playing_on(reading.position)
        for move in before.find(text):
            after = before.play(move)
            played = Played(before, move, after)
            following.setdefault(after.state.tobytes(), _Reading(after, played, reading))
    if following:
        return list(following.values())[:_MOST_READINGS]
    refusal = _playing_on(readings[0].position).refusal(text)
    raise SparringError(_in_its_letters(refusal, written.text) if turn else refusal)


def _after_setup(reading: _Reading, fen: str) -> list[_Reading]:
    """Two readings, if the FEN leaves the mover open."""
    position = reading.position
    if fen[1:] == "::":  # only the mover changes
        fen = fen[0] + position.text[1:]
    movers = "WB" if fen.startswith("?") else [fen[:1]]
    starts = (Position.read(position.game, mover + fen[1:]) for mover in movers)
    return [reading._replace(position=replace(start, played=position.played)) for start in starts]


def _playing_on(position: Position) -> Position:
    """People may leave a draw unclaimed. Its counters then start again."""
    if not position.over or any(position.scores):
        return position
    return replace(Position.read(position.game, position.text), played=position.played)


def _turned_fen(fen: str) -> str:
    """The first letter of each of its parts is a colour, and not a file."""
    return ":".join(part[:1] + turned(part[1:]) for part in fen.replace(" ", "").split(":"))


def _in_its_letters(refusal: str, written: str) -> str:
    """The refusal of a turned move, with the squares as its record has them."""
    head, _, reason = refusal.rpartition(": ")
    reason = re.sub(r"\S*\d\S*", lambda legal: turned(lettered(legal[0])), reason)
    return f"{head.replace(turned(written), written)}: {reason}"
