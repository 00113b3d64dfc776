"""The text of a PDN file as games: their tags and main lines.

Lark finds the tokens. They are sorted into games here and not by a grammar, so that a fault spoils
only the game that it is in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from lark import Lark, Token

from sparring.games.draughts.notation import hops, squares_of

_GRAMMAR = r"""
start: (TAG | SETUP | RESULT | NUMBER | MOVE | STRENGTH | OPEN | CLOSE | UNCLOSED | STRAY | WORD)*

TAG.6: /\[\s*\w{1,99}\s*"((\\.|[^"\\]){0,9999}|.{0,999}?)"\s*\]/
SETUP.6: /\/\s*FEN[^\/]{0,999}\//i
RESULT.5: SCORE /(?![\dx:-])/ | "*"
NUMBER.4: /\d{1,4}[ \t]?[.…]+|[.…]+/
MOVE.3: (LETTERED | NUMBERED) /(?![\w:-])/
STRENGTH.2: /[!?]+|\([!?]+\)|\$\d+/
OPEN.1: "("
CLOSE.1: ")"
UNCLOSED.1: "{" (REMARK "{")?
STRAY.1: /[\[\]}]|\/\s*FEN/i
WORD: /[^\s\[\]{}()]+/

SCORE: HALF DASH HALF | /[012]/ DASH "0" | /[01]/ DASH "1" | "0" DASH "2"
HALF: "1/2" | "½" | /0[.,]5/
DASH: / ?[-\u2013\u2014] ?/
LETTERED: FILE /[1-8]?/ (LINK? FILE /[1-8]/)+
NUMBERED: /\d\d?/ (LINK /\d\d?/)+
FILE: /[a-h\u0430\u0441\u0435]/i
LINK: /\s{0,9}[-x]\s{0,9}|[ \t]?[:\u0445\u00d7\u2013\u2014][ \t]?/i

// A comment ends at its first }. One that holds a { may instead lack its }, and would then run on
// to the end of a later comment: so it may not reach into the next game.
COMMENT.7: /\{[^{}]*\}|[%;][^\n]*/ | "{" REMARK "}"
REMARK: /((?!\[\w{1,99}[ \t]*"|\n1\.)[^}]){1,99999}/
SPACE.7: /[\s\ufeff\x1a]+/
%ignore COMMENT
%ignore SPACE
"""
_MOST_JUMPS = 32  # more than a board has room for
_ORIGIN = re.compile(r"^\D?\d+")
_DECISIVE_TAGS = {"fen": "FEN", "gametype": "GameType", "variant": "Variant"}
_UNPAIRED = {
    "[": "The bracket [ has no partner, or its tag is malformed.",
    "]": "The bracket ] has no partner, or its tag is malformed.",
    "{": "The bracket { has no partner.",
    ")": "The bracket ) has no partner.",
    "/": 'A set-up is written /FEN "..."/, between two slashes.',
}


class Move(NamedTuple):
    text: str
    line: int
    end: int  # its place in the whole text


class Setup(NamedTuple):
    """A new position, from which the game goes on."""

    fen: str
    line: int


@dataclass
class WrittenGame:
    """One game as it is written."""

    line: int  # where it starts
    tags: dict[str, str] = field(default_factory=dict)  # by name in lower case
    main_line: list[Move | Setup] = field(default_factory=list)
    plies: int = 0  # how many of those are moves
    plies_since_setup: int = 0
    ending: str | None = None  # the result after the moves
    fault: tuple[int, str] | None = None  # the line and the cause; `main_line` stops there
    begun: bool = False  # whether its moves have
    variations: list[Token] = field(default_factory=list)  # the brackets that are open
    tag_line: int = 0  # where the latest tag ends
    tag_spacing: int = 1  # how many lines that tag came after the one before

    @property
    def result(self) -> str:
        return self.tags.get("result") or self.ending or "*"

    @property
    def played(self) -> list[Move | Setup]:
        """The main line, after any set-up that the FEN tag gives."""
        fen = self.tags.get("fen", "")
        return [Setup(fen, self.line), *self.main_line] if fen.strip("?") else self.main_line

    def take(self, token: Token) -> None:
        self.begun |= token.type in ("NUMBER", "MOVE", "SETUP")
        match token.type:
            case "TAG":
                self._take_tag(token)
            case "OPEN":
                self.variations.append(token)
            case "CLOSE" if self.variations:
                self.variations.pop()
            case "STRAY" if token == "}":  # the cause of any fault in the words before it
                self.fault = None
                self.spoil(token, "The bracket } has no partner: a comment ends at its first }.")
            case "STRAY" | "CLOSE" | "UNCLOSED":
                self.spoil(token, _UNPAIRED[token[0]])
            case _ if self.variations:
                pass
            case "WORD":
                self.spoil(token, f"Move {self.plies + 1} cannot be {token[:40]!r}.")
            case "MOVE" if not self.fault:
                self._take_move(Move(str(token), token.line or 0, token.end_pos or 0))
            case "SETUP" if not self.fault:
                fen = token.strip("/").strip()[len("FEN") :].strip().strip('"')
                self.main_line.append(Setup(fen, token.line or 0))
                self.plies_since_setup = 0
            case "RESULT":
                self.ending = re.sub(" ?[-\u2013\u2014] ?", "-", token)

    def spoil(self, token: Token, cause: str) -> None:
        self.fault = self.fault or (token.line or 0, cause)

    def is_followed_by(self, token: Token) -> bool:
        """Whether this token belongs to the next game."""
        if token.type == "TAG":
            return self.begun or self.ending is not None or self._header_starts_again(token)
        if self.ending is not None:
            return token.type != "RESULT"
        return token == "1." and self.plies_since_setup > 1 and not self.variations

    def _header_starts_again(self, tag: Token) -> bool:
        """A game may have neither moves nor a result. Then only a gap parts it from the next."""
        gap = (tag.line or 0) - self.tag_line
        return gap > self.tag_spacing and _read_tag(tag)[0] in self.tags

    def _take_tag(self, tag: Token) -> None:
        name, value = _read_tag(tag)
        earlier = self.tags.get(name)
        if name in _DECISIVE_TAGS and earlier and value != earlier:
            hint = "Keep one, or end the first game with *."
            self.spoil(tag, f"It has two {_DECISIVE_TAGS[name]} tags that differ. {hint}")
        if self.tags:
            self.tag_spacing = max(1, (tag.line or 0) - self.tag_line)
        self.tags[name] = value
        self.tag_line = tag.end_line or 0

    def _take_move(self, move: Move) -> None:
        last = self.main_line[-1] if self.main_line else None
        if isinstance(last, Move) and (whole := _joined(last.text, move.text)):
            self.main_line[-1] = Move(whole, last.line, move.end)
            return
        self.main_line.append(move)
        self.plies += 1
        self.plies_since_setup += 1


def read_records(text: str) -> Iterator[WrittenGame]:
    record, previous, heading = None, Token("", ""), None
    for token in _lexer().lex(text):
        touching = previous.type in ("MOVE", "STRENGTH") and previous.end_pos == token.start_pos
        if token == "*" and touching:  # a star move: the only one that will do
            continue
        if record and record.is_followed_by(token):
            yield _closed(record)
            record = None
        if record is None:
            # Between games, a line that starts with a word is a heading, up to any numbered move.
            heading = token.line if token.type == "WORD" else heading
            numbered = token.type == "MOVE" and previous.type == "NUMBER"
            opens = token.type in ("MOVE", "STRAY", "UNCLOSED") and token.line != heading
            if token.type in ("TAG", "SETUP") or numbered or opens:
                record = WrittenGame(token.line or 0)
        if record:
            record.take(token)
        previous = token
    if record:
        yield _closed(record)


@cache
def _lexer() -> Lark:
    return Lark(_GRAMMAR, parser=None, lexer="basic")


def _read_tag(token: str) -> tuple[str, str]:
    name, _, rest = token[1:].partition('"')
    return name.strip().lower(), re.sub(r'\\(["\\])', r"\1", rest.rpartition('"')[0]).strip()


def _joined(jump: str, following: str) -> str | None:
    """Some sites write each jump of a capture as a move. No reply starts where a jump landed."""
    so_far, onward = squares_of(jump), squares_of(following)
    if so_far[-1:] != onward[:1] or not 1 < len(so_far) <= _MOST_JUMPS or 1 in hops(jump):
        return None
    return jump + _ORIGIN.sub("", following)


def _closed(record: WrittenGame) -> WrittenGame:
    if record.variations:
        record.spoil(record.variations[0], "A variation is never closed.")
    return record
