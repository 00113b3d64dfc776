"""What the first screen asks for: the games to choose from, and those that have been begun."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from sparring.games.loading import BUILT_IN, load_game
from sparring.rules.sides import sides_of
from sparring.web.catalogue import Catalogue
from sparring.web.saved import NewGame, SavedGame, Screen
from sparring.web.scene import Json
from sparring.web.shelf import Shelf


def router(catalogue: Catalogue, shelf: Shelf) -> APIRouter:
    routes = APIRouter()

    @routes.get("/built-in")
    def list_built_in() -> dict[str, str]:
        return {name: load_game(name).description for name in BUILT_IN}

    @routes.get("/sides")
    def list_sides(run: str | None = None, game: str = "") -> list[Json]:
        return [side._asdict() for side in sides_of(catalogue.game(NewGame(run=run, game=game)))]

    @routes.get("/games")
    def list_games(request: Request) -> list[Json]:
        """A seat that plays against another screen is listed only where it has been opened."""
        is_host, browser = request.state.is_host, request.state.browser
        return [
            _summary(sitting.saved, screen) | {"can_delete": is_host}
            for sitting, screen in shelf.screens()
            if browser in screen.browsers or (is_host and len(sitting.saved.screens) == 1)
        ]

    @routes.post("/games")
    def begin(choices: NewGame, request: Request) -> str:
        token = shelf.begin(choices).token
        sitting, screen = shelf.find(token)
        sitting.note_visit(screen, request.state.browser)
        return token

    @routes.post("/games/delete")
    def delete(token: Annotated[str, Body(embed=True)]) -> None:
        shelf.delete(shelf.find(token)[0])

    return routes


def _summary(saved: SavedGame, screen: Screen) -> Json:
    summary = saved.model_dump(mode="json", include={"name", "choices", "finished", "changed"})
    return summary | {"token": screen.token, "turns": len(saved.turns)}
