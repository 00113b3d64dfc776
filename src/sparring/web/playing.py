"""What the page of a game asks for. A screen's token is all that it needs."""

import io
from typing import Annotated

import segno
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel

from sparring.web import coaching
from sparring.web.scene import Json
from sparring.web.shelf import Shelf


class Change(BaseModel, extra="forbid"):
    version: int  # of the scene that the page shows
    seat: int | None = None  # whose view it is


class MoveRequest(Change):
    move: str | list[int]  # its text, or a choice for each of its parts


def router(shelf: Shelf, address: str | None) -> APIRouter:
    """`address` is the one by which other machines reach the server, if they do."""
    routes = APIRouter(prefix="/screens/{token}")

    @routes.get("")
    def look(
        token: str,
        request: Request,
        seat: int | None = None,
        step: Annotated[int | None, Query(ge=0)] = None,
        unless: str | None = None,
    ) -> Json | None:
        """Nothing, while the scene still has that stamp."""
        sitting, screen = shelf.find(token)
        sitting.note_visit(screen, request.state.browser)
        return None if unless == sitting.stamp else sitting.scene(screen, seat, step)

    @routes.post("/move")
    def move(token: str, asked: MoveRequest) -> Json:
        sitting, screen = shelf.find(token)
        sitting.play(screen, asked.version, asked.move)
        return sitting.scene(screen, asked.seat)

    @routes.post("/advance")
    def advance(token: str, asked: Change) -> Json:
        sitting, screen = shelf.find(token)
        sitting.advance(asked.version)
        return sitting.scene(screen, asked.seat)

    @routes.post("/undo")
    def undo(token: str, asked: Change) -> Json:
        sitting, screen = shelf.find(token)
        sitting.undo(screen, asked.version)
        return sitting.scene(screen, asked.seat)

    @routes.get("/hint")
    def hint(token: str) -> Json:
        return coaching.hint(*shelf.find(token))

    @routes.get("/outlook")
    def outlook(token: str) -> list[tuple[int, float]]:
        return coaching.outlook(*shelf.find(token))

    @routes.get("/review")
    def review(token: str) -> list[Json]:
        return coaching.review(shelf.find(token)[0])

    @routes.get("/record")
    def record(token: str) -> str:
        return shelf.find(token)[0].record()

    def link_for(token: str, seat: int, request: Request) -> str:
        sitting, screen = shelf.find(token)
        if screen is not sitting.saved.screens[0] or seat not in sitting.unopened():
            raise HTTPException(404, "That seat's link has been opened, and is now its own secret.")
        return f"{address or str(request.base_url).rstrip('/')}/?game={sitting.unopened()[seat]}"

    @routes.get("/links/{seat}")
    def link(token: str, seat: int, request: Request) -> Json:
        return {"link": link_for(token, seat, request), "reachable": address is not None}

    @routes.get("/links/{seat}/code")
    def link_code(token: str, seat: int, request: Request) -> Response:
        picture = io.BytesIO()
        segno.make_qr(link_for(token, seat, request)).save(
            picture, "svg", light="#fff", omitsize=True
        )
        return Response(picture.getvalue(), media_type="image/svg+xml")

    return routes
