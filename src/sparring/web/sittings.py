"""What the page of play asks for. Games are kept here, so that nothing hidden reaches the page."""

import secrets
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from sparring.errors import SparringError, unknown
from sparring.games.loading import BUILT_IN, load_game
from sparring.learn.agent import SIMULATIONS, Agent
from sparring.web.catalogue import Catalogue
from sparring.web.seat import Seat

MAX_SIMULATIONS = 100_000
MAX_GAMES = 1000  # past it, the one that was left longest is forgotten


class NewGame(BaseModel, extra="forbid"):
    run: str | None = None
    game: str = ""  # without a run: a built-in one, against search with no network
    seat: int = 0
    simulations: int = Field(SIMULATIONS, ge=0, le=MAX_SIMULATIONS)


class Change(BaseModel, extra="forbid"):
    turns: int  # that the page has seen, so that a double click does not act twice


class MoveRequest(Change):
    move: str | list[int]  # its text, or a choice for each of its parts


def router(catalogue: Catalogue) -> APIRouter:
    routes, games = APIRouter(), _Sittings()

    @routes.get("/built-in")
    def list_untrained() -> list[str]:
        return [name for name in BUILT_IN if len(load_game(name).parts) == 1]

    @routes.post("/games")
    def start(new: NewGame) -> dict[str, Any]:
        if new.run is not None:
            agent = catalogue.agent(new.run, new.simulations)
        elif new.game in BUILT_IN:
            agent = Agent(new.game, None, new.simulations)
        else:
            raise unknown("game", new.game[:200], BUILT_IN)
        seat = Seat(agent, new.seat, new.model_dump())
        return {"id": games.add(seat), **seat.view()}

    @routes.get("/games/{key}")
    def look(key: str) -> dict[str, Any]:
        with games.using(key) as seat:
            return seat.view()

    @routes.post("/games/{key}/move")
    def move(key: str, asked: MoveRequest) -> dict[str, Any]:
        with games.using(key, asked) as seat:
            seat.play(asked.move)
            return seat.view()

    @routes.post("/games/{key}/advance")
    def advance(key: str, asked: Change) -> dict[str, Any]:
        with games.using(key, asked) as seat:
            seat.table.advance()
            return seat.view()

    @routes.post("/games/{key}/undo")
    def undo(key: str, asked: Change) -> dict[str, Any]:
        with games.using(key, asked) as seat:
            seat.undo()
            return seat.view()

    @routes.get("/games/{key}/hint")
    def hint(key: str) -> dict[str, Any]:
        with games.using(key) as seat:
            return seat.hint()

    @routes.get("/games/{key}/record")
    def record(key: str) -> str:
        with games.using(key) as seat:
            if seat.table.game.hidden and not seat.table.position.over:
                raise SparringError("The moves stay hidden until the game is over.")
            return seat.table.record()

    return routes


class _Sittings:
    def __init__(self) -> None:
        self._seats: OrderedDict[str, tuple[Seat, Lock]] = OrderedDict()
        self._lock = Lock()

    def add(self, seat: Seat) -> str:
        key = secrets.token_hex(12)
        with self._lock:
            self._seats[key] = seat, Lock()
            if len(self._seats) > MAX_GAMES:
                self._seats.popitem(last=False)
        return key

    @contextmanager
    def using(self, key: str, change: Change | None = None) -> Iterator[Seat]:
        with self._lock:
            if key not in self._seats:
                raise HTTPException(404, "That game is gone. Start a new one.")
            self._seats.move_to_end(key)
            seat, lock = self._seats[key]
        with lock:
            if change and change.turns != len(seat.table.turns):
                raise HTTPException(409, "The game has moved on, perhaps in another window.")
            yield seat
