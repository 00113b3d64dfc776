"""What a run is of, and how it is trained: the content of run.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from platformdirs import user_data_path
from pydantic import BaseModel, Field

from sparring.files import replacing
from sparring.games.loading import is_built_in
from sparring.rules import Game
from sparring.rules.identity import code_digest
from sparring.rules.recall import recalling
from sparring.rules.sequencing import sequenced

FORMAT = 2


def learned_game(game: Game, settings: Mapping[str, Any]) -> Game:
    """The form of the game that a run's networks take: a part at a time, or with a memory."""
    game = sequenced(game) if settings.get("learner") in ("alphazero", "cfr", "mmd") else game
    return recalling(game) if settings.get("memory") else game


class GameRecord(BaseModel):
    name: str
    built_in: bool
    code: str | None = None  # the rules' `code_digest`
    fingerprint: str | None = None  # of a corpus; or of the rules, for a run without playthroughs
    options: dict[str, Any]

    @staticmethod
    def of(game: Game) -> GameRecord:
        built_in, options = is_built_in(game.source), dict(game.options)
        return GameRecord(
            name=game.name, built_in=built_in, code=code_digest(game), options=options
        )


class RunRecord(BaseModel):
    """The content of run.toml."""

    format: int = FORMAT
    id: str = Field(default_factory=lambda: uuid4().hex, pattern="^[0-9a-f]{32}$")
    game: GameRecord
    asked: dict[str, Any]  # the settings that the user gave
    settings: dict[str, Any]  # all of them
    origins: dict[
        str, str
    ] = {}  # names for people, of its own `network` and what it started `from`

    @property
    def is_of_a_game(self) -> bool:
        has_code = self.game.code is not None  # which format 1 lacks
        return has_code or self.settings.get("learner") in ("alphazero", "ppo")

    def noted(self, kind: str) -> Path | None:
        """The file of "rules" or "networks" that this user has trained the run from.

        A path in the folder could name anyone's code, so it is noted outside, in the user's own.
        """
        note = user_data_path("sparring") / kind / self.id
        return Path(note.read_text("utf-8")) if note.is_file() else None

    def note(self, kind: str, file: Path) -> None:
        note = user_data_path("sparring") / kind / self.id
        note.parent.mkdir(parents=True, exist_ok=True)
        with replacing(note) as out:
            out.write(str(file).encode())
