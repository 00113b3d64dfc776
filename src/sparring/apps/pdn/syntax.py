"""The text of a PDN file as games: their tags and main lines.

Lark finds the tokens. They are sorted into games here and not by a grammar, so that a fault spoils
only the game that it is in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from lark import Lark, Token

_GRAMMAR = r"""
start: (TAG | RESULT | NUMBER | MOVE | STRENGTH | OPEN | CLOSE | STRAY | WORD)*

TAG.6: /\[[ \t]*\w{1,99}[ \t]*"((\\.|[^"\\\n]){0,999}|.{0,999}?)"[ \t]*\]/
RESULT.5: /(1\/2-1\/2|½-½|0\.5-0\.5|[012]-0|0-[12]|1-1)(?![\dx:-])|\*/
NUMBER.4: /\d{1,4}[ \t]?[.…]+|[.…]+/
MOVE.3: (LETTERED | NUMBERED) /(?![\w:-])/
STRENGTH.2: /[!?]+|\([!?]+\)|\$\d+/
OPEN.1: "("
CLOSE.1: ")"
STRAY.1: /[\[\]{}]/
WORD: /[^\s\[\]{}()]+/

LETTERED: FILE /[1-8]?/ (LINK? FILE /[1-8]/)+
NUMBERED: /\d\d?/ (LINK /\d\d?/)+
FILE: /[a-h\u0430\u0441\u0435]/i
LINK: /[ \t]?[-x:\u0445\u00d7\u2013\u2014][ \t]?/i

COMMENT.7: /\{[^{}]*\}|[%;][^\n]*/
SPACE.7: /[\s\ufeff\x1a]+/
%ignore COMMENT
%ignore SPACE
"""


@dataclass
class Record:
    """One game as it is written."""

    line: int  # where it starts
    tags: dict[str, str] = field(default_factory=dict)  # by name in lower case
    moves: list[Token] = field(default_factory=list)  # of the main line
    ending: str | None = None  # the result after the moves
    fault: tuple[int, str] | None = None  # the line and the cause; `moves` stops there
    begun: bool = False  # whether its moves have
    variations: list[Token] = field(default_factory=list)  # the brackets that are open

    @property
    def result(self) -> str:
        return self.tags.get("result") or self.ending or "*"

    def take(self, token: Token) -> None:
        self.begun |= token.type in ("NUMBER", "MOVE")
        match token.type:
            case "TAG":
                self.tags.update([_read_tag(token)])
            case "OPEN":
                self.variations.append(token)
            case "CLOSE" if self.variations:
                self.variations.pop()
            case "STRAY" | "CLOSE":
                self.spoil(token, f"The bracket {token} has no partner, or its tag is malformed.")
            case _ if self.variations:
                pass
            case "WORD":
                self.spoil(token, f"Move {len(self.moves) + 1} cannot be {token[:40]!r}.")
            case "MOVE" if not self.fault:
                self.moves.append(token)
            case "RESULT":
                self.ending = str(token)

    def spoil(self, token: Token, cause: str) -> None:
        self.fault = self.fault or (token.line or 0, cause)

    def is_followed_by(self, token: Token) -> bool:
        """Whether this token belongs to the next game."""
        if token.type == "TAG":
            return self.begun or self.ending is not None or _read_tag(token)[0] in self.tags
        if self.ending is not None:
            return token.type != "RESULT"
        return token == "1." and len(self.moves) > 1 and not self.variations


def read_records(text: str) -> Iterator[Record]:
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
            opens = token.type in ("MOVE", "STRAY") and token.line != heading
            if token.type == "TAG" or numbered or opens:
                record = Record(token.line or 0)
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


def _closed(record: Record) -> Record:
    if record.variations:
        record.spoil(record.variations[0], "A variation is never closed.")
    return record
