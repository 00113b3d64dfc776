"""Who may ask for what, once other machines can reach the server."""

import secrets
from collections.abc import Awaitable, Callable, Container

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

_BROWSER, _GUEST = "sparring-browser", "sparring-guest"
_SCREENS = "/api/screens/"
_LIFETIME = 400 * 24 * 3600  # seconds: the most that a browser allows a cookie
_REFUSAL = "To see this, open the link that `sparring serve` printed when it last started."


class Gate:
    """A host has the `key`, or needs none. A guest has a screen's token, and gets only that game.

    Each arrives in a link, and is then kept in a cookie.
    """

    def __init__(self, key: str | None, tokens: Container[str]) -> None:
        self._key, self._tokens = key, tokens

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        path, query, cookies = request.scope["path"], request.query_params, request.cookies
        key_cookie = f"sparring-key-{request.url.port}"  # since all ports share their cookies
        brought = {_BROWSER: cookies.get(_BROWSER, "")[:64] or secrets.token_urlsafe(16)}
        if self._is_key(query.get("key", "")):
            brought[key_cookie] = query["key"]
        if self._key and query.get("game", "") in self._tokens:
            brought[_GUEST] = query["game"]

        held = cookies | brought
        request.state.browser = held[_BROWSER]
        request.state.is_host = self._key is None or self._is_key(held.get(key_cookie, ""))
        if not (request.state.is_host or self._admits_guest(request, held.get(_GUEST, ""))):
            if path.startswith("/api/"):
                return JSONResponse({"detail": _REFUSAL}, 403)
            return PlainTextResponse(_REFUSAL, 403)
        response = await answer(request)
        for name, value in brought.items() - cookies.items():
            response.set_cookie(name, value, _LIFETIME, httponly=True, samesite="lax")
        return response

    def _is_key(self, given: str) -> bool:
        if self._key is None:
            return False
        return secrets.compare_digest(given.encode(errors="replace"), self._key.encode())

    def _admits_guest(self, request: Request, token: str) -> bool:
        path = request.scope["path"]
        if path.startswith(_SCREENS):
            return path.removeprefix(_SCREENS).partition("/")[0] in self._tokens
        is_own_list = (request.method, path) == ("GET", "/api/games")
        return token in self._tokens and (is_own_list or not path.startswith("/api/"))
