"""What is kept of a game in the browser, so that it outlasts the server."""

import secrets
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from sparring.rules.limits import MAX_SEATS

FORMAT = 1
MAX_SIMULATIONS = 100_000


class NewGame(BaseModel, extra="forbid"):
    run: str | None = None
    game: str = ""  # without a run: a built-in one, against search with no network
    # By seat: a person at the first screen, one with a link, or the agent, which has any further.
    players: list[Literal["here", "link", "agent"]] = Field(default=["here"], max_length=MAX_SEATS)
    # None: the usual number, or as many as a prompt reply leaves time for.
    simulations: int | None = Field(default=None, ge=0, le=MAX_SIMULATIONS)

    def seats_of(self, *kinds: str) -> list[int]:
        return [seat for seat, kind in enumerate(self.players) if kind in kinds]


class Screen(BaseModel):
    """Whoever has its token sees and plays its seats."""

    seats: list[int]
    token: str = Field(default_factory=lambda: secrets.token_urlsafe(16))
    browsers: list[str] = []  # that have opened it


class SavedGame(BaseModel):
    format: int = FORMAT
    choices: NewGame
    name: str  # the game's
    options: dict[str, bool | int | float | str]
    screens: list[Screen]  # the first is that of whoever began it
    turns: list[list[int]] = []  # the actions of each
    finished: bool = False
    version: int = 0  # goes up with each change, so that a page which is behind cannot act
    changed: datetime = Field(default_factory=lambda: datetime.now(UTC))
    outlook: dict[int, float] = {}  # a lone person's expected result, by the turns played
