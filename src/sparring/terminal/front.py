"""`train`: the way into training, from Python and from the command line."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sparring.apps.pdn.collection import start_from_pdn
from sparring.learn.training import Start, Training, train_game
from sparring.rules import Game
from sparring.terminal.display import watching


def train(
    game: Game | str | Path,
    minutes: float | None = None,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    device: str = "auto",
    settings: Mapping[str, Any] | None = None,
    network: Callable[..., Any] | str | Path | None = None,
    start_from: str | Path | None = None,
    quiet: bool = False,
) -> Training:
    """Train by self-play until the run in `out`, by default runs/GAME, has had `minutes` in all.

    `settings` holds training settings and, if the game is given by name or file, its options.
    What is left out stays as the run has it, or else takes its default. `ray` is the address of
    a cluster to play the games on, or "local". `network` makes a torch module for the game, or
    is a file that defines such a function. A new run may `start_from` another, or a file of games.
    """
    flags = {"minutes": minutes, "seed": seed, "network": network}
    asked = {**(settings or {}), **{name: v for name, v in flags.items() if v is not None}}
    start: Start | None = start_from
    if start_from and Path(start_from).suffix.lower() == ".pdn":
        start = partial(start_from_pdn, Path(start_from))
    with watching(quiet) as monitor:
        return train_game(
            game, out, asked, start=start, threads=threads, ray=ray, device=device, monitor=monitor
        )
