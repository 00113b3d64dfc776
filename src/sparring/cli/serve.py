"""`sparring serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparring.cli.shared import RulesFile, ShipsFile, Threads


def serve(
    runs: Annotated[
        list[Path] | None, Argument(metavar="[RUN]...", help="[default: those under runs/]")
    ] = None,
    host: Annotated[
        str, Option(help="0.0.0.0 lets a phone on your network in, by a link.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any that is free.")] = 8000,
    rules: RulesFile = None,
    ships: ShipsFile = None,
    threads: Threads = None,
) -> None:
    """In the browser: play an agent, watch it learn, and work out Armada odds."""
    from sparring.games.armada.sheets import load_ships
    from sparring.web import application
    from sparring.web.catalogue import Catalogue

    application.serve(Catalogue(runs or [], rules), load_ships(ships), host, port)
