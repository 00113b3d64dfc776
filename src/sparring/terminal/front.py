"""`train`, `solve`, `exploit` and `study`: the ways into training, for Python and commands."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sparring.apps.pdn.collection import start_from_pdn
from sparring.apps.study.conclusions import Study
from sparring.apps.study.conduct import conduct_study
from sparring.learn.exploit import exploit_run
from sparring.learn.training import Start, Training, train_game
from sparring.play.exploitability import Exploitation
from sparring.rules import Game
from sparring.terminal.display import Display, announcing_compilation, watching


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


def solve(
    game: Game | str | Path,
    out: str | Path | None = None,
    *,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Training:
    """Find an equilibrium of a small game of two opposed seats, as a run like any other.

    It stops at the setting `target`, or after `minutes`. The result's `evaluation` has the
    `exploitability` and the first seat's `value`.
    """
    return train(
        game,
        minutes,
        out,
        device="cpu",
        settings={**(settings or {}), "learner": "cfr"},
        quiet=quiet,
    )


def exploit(
    run: str | Path,
    minutes: float = 1,
    game: Game | str | Path | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    quiet: bool = False,
) -> Exploitation:
    """What a best response gains against the agent of `RUN` or `RUN@N`, without its search.

    Where the tree is too large to walk, a response is trained for `minutes`, for a lower bound.
    """
    with watching(quiet) as monitor:
        return exploit_run(run, minutes, game, seed, threads, monitor)


def study(
    game: Game | str | Path,
    minutes: float | None = None,
    out: str | Path | None = None,
    *,
    seeds: int | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Study:
    """Train several agents for `minutes` in all, and report what the game is like in their hands.

    `vary` has the values to try for some of the game's options. The study is kept in `out`, by
    default runs/GAME-study, and what is left out stays as that has it.
    """
    values = vary and {name: list(each) for name, each in vary.items()}
    flags = {"minutes": minutes, "seeds": seeds, "seed": seed, "vary": values}
    asked = {name: value for name, value in flags.items() if value is not None}
    with announcing_compilation(quiet), Display(quiet) as display:
        return conduct_study(game, out, asked, settings or {}, threads, display.show)
