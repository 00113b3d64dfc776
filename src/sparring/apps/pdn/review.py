"""Going through the games of a PDN file."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sparring.apps.pdn.mistakes import Mistake, find_mistakes
from sparring.apps.pdn.moves import Replay, replay
from sparring.apps.pdn.syntax import Move, WrittenGame, read_records
from sparring.apps.pdn.variants import GAME_TYPES, other_variant
from sparring.errors import SparringError
from sparring.files import read_limited
from sparring.games.loading import as_game
from sparring.learn.agent import Agent
from sparring.rules import Game

MAX_BYTES = 64 << 20
_GAMES_AT_ONCE = 32  # enough positions to fill the network's batches
# A * that touches a move marks it too, unless it ends the game.
_MARKS = re.compile(r"(\s*([!?]+|\([!?]+\)))?(\*(?!\s*(\[|1\.|$)))?")


@dataclass(frozen=True)
class ReviewedGame:
    number: int  # counted from 1
    tags: dict[str, str]  # by name in lower case
    moves: list[str]  # in full, up to any error
    result: str  # as it is written
    mistakes: list[Mistake]
    error: str | None  # names the game, the line and the move
    ends: list[int] = field(repr=False)  # of each move, in the text


def read_text(file: str | Path) -> str:
    """Names in an older encoding than UTF-8 are kept as their bytes, and written back the same."""
    content = read_limited(Path(file).expanduser(), MAX_BYTES)
    if b"\0" in content:
        raise SparringError(f"{file} is not UTF-8 text. Save it as UTF-8.")
    return content.decode("utf-8", "surrogateescape")


def review(
    game: Game | str,
    text: str,
    agent: Agent | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Iterator[ReviewedGame]:
    """Replay each game of a PDN text and, given an agent, find its mistakes."""
    game = as_game(game)
    if game.name not in GAME_TYPES:
        raise SparringError(f"PDN is for {' and '.join(GAME_TYPES)}, not {game.name}.")
    if agent:
        agent.require_game(game)
    text = re.sub(r"\r(?!\n)", "\n", text)  # of the same length, so that places still hold
    _require_some_game(game, text)
    numbered, lines = enumerate(read_records(text), 1), text.count("\n") + 1
    while some := list(islice(numbered, _GAMES_AT_ONCE if agent else 1)):
        first, last = some[0][1].line / lines, some[-1][1].line / lines
        replays = [_replay(game, record) for _, record in some]
        mistakes: list[list[Mistake]] = [[] for _ in some]
        if agent:
            certain = [replayed.moves[: replayed.certain] for replayed in replays]
            mistakes = find_mistakes(agent, certain, _between(first, last, on_progress))
        on_progress(last)
        for (number, record), replayed, found in zip(some, replays, mistakes, strict=True):
            yield _reviewed(number, record, replayed, found)


def annotated(text: str, games: Iterable[ReviewedGame]) -> str:
    """The text as it was, with a mark and a comment after each mistake."""
    pieces, copied = [], 0
    for game in games:
        for mistake in game.mistakes:
            move_end = game.ends[mistake.ply - 1]
            marks = (_MARKS.match(text, move_end) or [""])[0]  # the author's own stay
            values = f"{mistake.value:+.2f}; better is {mistake.best}, {mistake.best_value:+.2f}"
            pieces += [text[copied:move_end], marks or mistake.mark, f" {{{values}}}"]
            copied = move_end + len(marks)
    return "".join([*pieces, text[copied:]])


def _require_some_game(game: Game, text: str) -> None:
    """A file that is wrong throughout gets one message, and not one for each game."""
    other = None
    for record in read_records(text):
        if not (other := other_variant(game, record)):
            return
    raise SparringError(
        f"The file holds {other}, not {game.name}." if other else "The file holds no games."
    )


def _replay(game: Game, record: WrittenGame) -> Replay:
    if other := other_variant(game, record):
        return Replay([], 0, (record.line, f"This is {other}, not {game.name}."))
    return replay(game, record)


def _between(
    first: float, last: float, on_progress: Callable[[float], None]
) -> Callable[[float], None]:
    return lambda fraction: on_progress(first + fraction * (last - first))


def _reviewed(
    number: int, record: WrittenGame, replayed: Replay, mistakes: list[Mistake]
) -> ReviewedGame:
    line, cause = replayed.fault or (0, "")
    return ReviewedGame(
        number=number,
        tags=record.tags,
        moves=[played.move for played in replayed.moves],
        result=record.result,
        mistakes=mistakes,
        error=f"Game {number}, line {line}: {cause}" if cause else None,
        ends=[item.end for item in record.main_line if isinstance(item, Move)],
    )
