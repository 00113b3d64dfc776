"""The application, and where it listens."""

import mimetypes
import secrets
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address

import psutil
import segno
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from sparring.errors import SparringError
from sparring.games.armada.ships import Ship
from sparring.web import charts, lobby, odds, playing
from sparring.web.access import Gate
from sparring.web.catalogue import Catalogue
from sparring.web.shelf import Shelf

MAX_REQUEST_BYTES = 64 << 10
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def serve(catalogue: Catalogue, ships: Sequence[Ship], host: str, port: int) -> None:
    """Print the address, and serve until Ctrl-C."""
    try:
        family, *_, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(place[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise SparringError(
            f"Cannot listen on {host!r}, port {port}: {error}. Choose another --host or --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
        here, *others = names = _addresses(listener)
        port, machine = listener.getsockname()[1], socket.gethostname()
        is_private = ip_address(listener.getsockname()[0]).is_loopback
        key = None if is_private else secrets.token_urlsafe(16)
        outside = [f"http://{name}:{port}" for name in dict.fromkeys(others)]
        hosts = names if is_private else [*names, host, machine, f"{machine}.local"]
        app = application(catalogue, ships, hosts, key, next(iter(outside), None))
        _print_links(f"http://{here}:{port}", outside, key)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _print_links(own: str, outside: Sequence[str], key: str | None) -> None:
    query = f"/?key={key}" if key else ""
    print(f"Open {own}{query}")
    for address in outside:
        print(f"On a phone in the same network, open {address}{query}")
    for address in outside[:1]:
        segno.make_qr(address + query).terminal(compact=True)
    sys.stdout.flush()


def application(
    catalogue: Catalogue,
    ships: Sequence[Ship],
    hosts: Sequence[str] = (),
    key: str | None = None,
    address: str | None = None,
) -> FastAPI:
    """It answers to loopback's names and to `hosts`, so another site cannot pass for it.

    With a `key`, nothing is open without a link. `address` is the one for other machines.
    """
    app = FastAPI(openapi_url=None)  # the pages about the interface would load from the network
    shelf = Shelf(catalogue)
    games = lobby.router(catalogue, shelf), playing.router(shelf, address)
    for router in (*games, charts.router(catalogue), odds.router(ships)):
        app.include_router(router, prefix="/api")
    for suffix, kind in _TYPES.items():  # on Windows, Python takes them from the registry
        mimetypes.add_type(kind, suffix)
    app.mount("/", StaticFiles(packages=[("sparring.web", "static")], html=True))

    @app.exception_handler(SparringError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> Response:
        return _refusal(str(error), 400)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _refusal(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.", 422)

    app.middleware("http")(Gate(key, shelf))

    @app.middleware("http")
    async def add_headers(
        request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*_LOOPBACK, *hosts])
    return app


def _refusal(reason: str, status: int) -> Response:
    return JSONResponse({"detail": reason.encode(errors="replace").decode()}, status)


def _addresses(listener: socket.socket) -> list[str]:
    """As in a URL: the one for this machine, and then those that other machines can reach."""
    own = ip_address(listener.getsockname()[0])
    found = [own, own]
    if own.is_unspecified:
        cards = (each for card in psutil.net_if_addrs().values() for each in card)
        found = [ip_address("::1" if own.version == 6 else "127.0.0.1")]
        found += [ip_address(each.address) for each in cards if each.family == listener.family]
    kept = found[:1] + [each for each in found[1:] if not (each.is_loopback or each.is_link_local)]
    return [f"[{each}]" if each.version == 6 else str(each) for each in kept]
