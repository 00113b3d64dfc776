"""The moves of a game as people write them down: spaced, numbered or run together."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from sparring.rules.game import CHANCE, DEAL

if TYPE_CHECKING:
    from sparring.rules.position import Position

_FIRST_NUMBER = re.compile(r"0*1([.):]|$)")
_NUMBER = re.compile(r"\d+([.):]+|$)")
_HYPHEN = re.compile(r"-(?!-)")


class Transcript:
    """Where a move ends depends on which are legal, so they are told apart as they are played."""

    def __init__(self, start: Position, words: list[str]) -> None:
        names = _names(start)
        sizes = set(map(len, names))
        # With `find_actions`, a move as written need not be as long as its name.
        size = sizes.pop() if len(sizes) == 1 and not start.game.find_actions else 0
        digits = not names or any(map(str.isdecimal, names))
        self._start = start
        numbered = _FIRST_NUMBER.match(words[0]) and not all(map(_NUMBER.fullmatch, words))
        self._numbered = bool(numbered) and not digits
        # Names of one length, such as f5, can be told apart wherever the spaces fall.
        self._size = size if size > 1 and not digits and all(map(str.isalnum, names)) else 0
        self._words = words if self._size else _apart(start, words, size)

    def begins_with_a_move(self) -> bool:
        """If not, the text may be a position in the game's own notation."""
        start = self._start
        if not _names(start):
            return start.mover == DEAL and self._words[0].strip().isdecimal()
        for word in self._words:
            at = self._past_filler(start, word, 0) if self._numbered else 0
            if at < len(word):
                return bool(start.find(self._move_at(start, word, at)))
        return False

    def play(self) -> Position:
        """The position after the last move that is written."""
        return [self._start, *(position for _, position in self.moves())][-1]

    def moves(self) -> Iterator[tuple[tuple[int, ...], Position]]:
        """The actions of each move, and the position after it."""
        position = self._start
        for word in self._words:
            at = 0
            while (at := self._past_filler(position, word, at)) < len(word):
                move = self._move_at(position, word, at)
                unwritten = _left_out(position, move)
                actions = position.actions(unwritten or move)
                position = position.after(*actions)
                at += 0 if unwritten else len(move)
                yield actions, position

    def _past_filler(self, position: Position, word: str, at: int) -> int:
        """The place beyond a move's number, or beyond a hyphen between moves."""
        number = _NUMBER.match(word, at) if self._numbered else None
        hyphen = _HYPHEN.match(word, at) if self._size and position.played else None
        filler = number or hyphen
        if not filler or not (position.over or _names(position)):
            return at
        return at if position.find(self._move_at(position, word, at)) else filler.end()

    def _move_at(self, position: Position, word: str, at: int) -> str:
        """The text of the next move, whether or not it is legal."""
        if not self._size or not (position.over or _names(position)):
            return word[at:]
        if not at and len(word) > self._size and position.find(word):
            return word
        piece = word[at : at + self._size]
        for spelling in (piece, piece.lower()):
            if spelling in position.moves:
                return spelling
        for name in sorted(position.moves, key=len):  # a later one may be longer, as "pass" is
            if (written := word[at : at + len(name)]).lower() == name.lower():
                return written
        return piece


def _names(position: Position) -> Collection[str]:
    """Of the legal moves or chance outcomes, where they can be listed."""
    return position.moves if position.mover == CHANCE or position.listed else ()


def _apart(start: Position, words: list[str], size: int) -> list[str]:
    """Other moves of one length may be run together too, but then all of them are.

    In "4453 1", the 1 is more likely a score or another column than a move.
    """
    if len(words) > 1 or not size or start.game.match_move or start.find(words[0]):
        return words
    return re.findall(f".{{1,{size}}}", words[0])


def _left_out(position: Position, following: str) -> str | None:
    """A forced move, such as a pass, need not be written if `match_move` takes "" for it."""
    forced = position.game.match_move and position.listed and len(position.moves) == 1
    if not forced or position.find(following):
        return None
    return next(iter(position.find("")), None)
