"""Games on their way out: as lines of moves, and as arrays to learn from."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.files import read_limited, read_lines, replacing, require_replaceable
from sparring.machine import memory_limit
from sparring.native import Array
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.plain import line_text, run_rule
from sparring.rules.position import moves_in
from sparring.rules.survey import survey

ARRAYS = ("observation", "legal", "policy", "mover", "result", "action", "game", "opening")
MAX_TEXT_BYTES = 256 << 20


class Recorder:
    """Notes games as they are played, for some files.

    Arrays go to an .npz, records to a file that the game has a writer for, and lines to any other.
    """

    def __init__(
        self, game: Game, files: Sequence[str | Path], games: int, names: Sequence[str]
    ) -> None:
        self._names = names  # of the players
        self._game, self._files = game, [Path(file).expanduser() for file in files]
        self.with_policy = any(map(is_archive, self._files))
        self.scores = np.zeros((0, game.seats))  # of each game, once it is played
        self.seatings = np.zeros((0, game.seats), np.int64)  # likewise, the player in each seat
        self._plies: list[Batch] = []
        self._decisions: list[Batch] = []
        # Before the games and not after them, so that none is lost.
        for path in self._files:
            require_room_for_games(game, path)
        self._require_memory(games)

    def note(self, turns: Batch, decisions: Batch) -> None:
        """An `Observer`, of moves and of chance."""
        plies = Batch(
            game=turns.game, state=turns.state, mover=turns.mover, action=decisions.action
        )
        self._plies.append(plies := Batch.cat([plies]))
        if "policy" in decisions:
            chosen = {"policy": decisions.policy, "opening": decisions.opening}
            self._decisions.append(Batch(plies, legal=turns.legal, **chosen))

    def save(self) -> None:
        for path in self._files:
            if is_archive(path):
                with replacing(path) as file:
                    np.savez_compressed(file, **self._arrays())  # type: ignore[arg-type]
            elif has_writer(self._game, path):
                add_records(path, self._records(path))
            else:
                add_text(path, "".join(f"{line}\n" for _, line in self._lines()))

    def _records(self, path: Path) -> Iterator[str]:
        for number, line in self._lines():
            players = [self._names[player] for player in self.seatings[number]]
            yield write_record(self._game, path, moves_in(self._game, line), players)

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Each after the number of its game."""
        plies = _by_game(self._plies)
        for rows in np.split(np.arange(len(plies)), np.flatnonzero(np.diff(plies.game)) + 1):
            one = plies[rows]
            played = zip(one.state, one.mover.tolist(), one.action.tolist(), strict=True)
            yield int(one.game[0]), line_text(self._game, played)

    def _arrays(self) -> dict[str, Array]:
        rows = _by_game(self._decisions)
        seen = rules_of(self._game).observe(rows.state, rows.mover)
        rows.observation = seen.reshape(len(rows), *self._game.observation_shape)
        rows.result = self.scores[rows.game].astype(np.float32)
        return {name: rows[name] for name in ARRAYS}

    def _require_memory(self, games: int) -> None:
        game = self._game
        row = (
            8 * game.words
            + 32
            + self.with_policy * (5 * game.mask_size + 2 * game.observation_size)
        )
        needed, available = 3 * row * games * survey(rules_of(game)).length, memory_limit()
        if needed > available / 2:
            raise SparringError(
                f"Saving {games:,} games takes about {needed / 1e9:,.1f} GB of memory, and there "
                f"are {available / 1e9:,.1f}. Save fewer at a time, each with its own seed."
            )


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def has_writer(game: Game, path: Path) -> bool:
    return path.suffix.lower() in game.writers


def write_record(game: Game, path: Path, moves: Sequence[str], players: Sequence[str]) -> str:
    """A game from the start, in the format of that file."""
    return run_rule(game, game.writers[path.suffix.lower()], Position.read(game), moves, players)


def add_records(path: Path, records: Iterable[str]) -> None:
    """With an empty line before each but the file's first."""
    is_begun = path.exists() and path.stat().st_size > 0
    add_text(path, "\n" * is_begun + "\n".join(records))


def require_room_for_games(game: Game, path: Path) -> None:
    """Raise unless the file is absent, or holds games already."""
    if not path.parent.is_dir():
        raise SparringError(f"{path} cannot be written: there is no folder {path.parent}.")
    if is_archive(path):
        require_replaceable(path, _holds_our_arrays)
    elif path.exists() and not (path.is_file() and starts_with_a_game(game, path)):
        raise SparringError(
            f"{path} holds something other than games of {game.name}. Choose another file."
        )


def add_text(path: Path, text: str) -> None:
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        unfinished = file.read(1) not in (b"", b"\n")
        file.write(b"\n" * unfinished + text.encode())


def starts_with_a_game(game: Game, path: Path) -> bool:
    try:
        Position.read(game, _first_game(game, path))
    except SparringError:
        return False
    return True


def _first_game(game: Game, path: Path) -> str:
    if has_writer(game, path):
        text = read_limited(path, MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
        return re.split(r"\n\s*\n", text.strip(), maxsplit=1)[0]
    return next(iter(read_lines(path, MAX_TEXT_BYTES).values()), "")


def _holds_our_arrays(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return sorted(archive.namelist()) == sorted(f"{name}.npy" for name in ARRAYS)


def _by_game(batches: list[Batch]) -> Batch:
    rows = Batch.cat(batches)
    return rows[np.argsort(rows.game, kind="stable")]
