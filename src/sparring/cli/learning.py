"""`sparring train`, `solve` and `exploit`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sparring.cli.shared import (
    AsJson,
    Assignments,
    GameName,
    Minutes,
    RulesFile,
    RunFolder,
    Seed,
    Threads,
    parse,
    program,
    quoted,
    show,
)

if TYPE_CHECKING:
    from sparring.learn.training import Training


def train(
    game: GameName,
    minutes: Minutes = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="[default: runs/GAME]")] = None,
    start_from: Annotated[
        Path | None,
        Option(
            "--from", metavar="RUN_OR_FILE", help="Start from another run, or from saved games."
        ),
    ] = None,
    seed: Seed = None,
    threads: Threads = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Play on a Ray cluster: HOST:PORT, auto or local."),
    ] = None,
    device: Annotated[
        str, Option(metavar="auto|cpu|cuda", help="Where the network runs.")
    ] = "auto",
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent by self-play, or resume or extend a run."""
    from sparring.terminal.display import Display, describe_evaluation

    with Display():
        from sparring.terminal import front
    result = _kept_if_interrupted(
        lambda: front.train(
            game,
            minutes,
            out,
            seed=seed,
            threads=threads,
            ray=ray,
            device=device,
            settings=parse(assignments),
            start_from=start_from,
        )
    )
    advice = f"\nTo play it: {program()} play {quoted(result.run)}"
    record = {name: value for name, value in vars(result).items() if name != "game"}
    show(
        as_json,
        record | {"run": str(result.run)},
        f"{result.games:,} games and {result.positions:,} positions in {result.seconds:.0f} s; "
        f"{describe_evaluation(result.evaluation)}{advice if result.games else ''}",
    )


def solve(
    game: GameName,
    out: Annotated[Path | None, Option(metavar="RUN", help="[default: runs/GAME]")] = None,
    minutes: Annotated[
        float | None, Option(help="The most that it may take.  [default: 5]")
    ] = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Find an equilibrium of a small game of two opposed seats, as a run like any other."""
    from sparring.terminal.display import Display

    with Display():
        from sparring.terminal import front
    settings = parse(assignments)
    result = _kept_if_interrupted(
        lambda: front.solve(game, out, minutes=minutes, settings=settings)
    )
    exploitability, value = result.evaluation["exploitability"], result.evaluation["value"]
    record = {"exploitability": exploitability, "value": value, "exact": True}
    show(
        as_json,
        record | {"run": str(result.run), "positions": result.positions, "seconds": result.seconds},
        f"{result.positions:,} positions in {result.seconds:.2f} s. Exploitability "
        f"{exploitability:.3g}; seat 0 expects {value:+.6g}.\n"
        f"To play it: {program()} play {quoted(result.run)}",
    )


def exploit(
    run: RunFolder,
    minutes: Annotated[
        float, Option(help="To train a response, if the game is too large for an exact answer.")
    ] = 1,
    seed: int = 0,
    rules: RulesFile = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Say how much a best response gains against a run's agent."""
    from sparring.terminal.display import Display

    with Display():
        from sparring.terminal import front
    found = front.exploit(run, minutes, rules, seed=seed)
    amount = f"{found.exploitability:.4g}, exactly"
    if found.interval:
        low, high = found.interval
        amount = (
            f"at least {found.exploitability:.3g} ({low:.3g} to {high:.3g}), by a trained response"
        )
    gains = ", ".join(f"{gain:.4g}" for gain in found.gains)
    text = f"Exploitability {amount}.\nGains by seat: {gains}. Seat 0 expects {found.value:+.6g}."
    show(as_json, found._asdict(), text)


def _kept_if_interrupted(learn: Callable[[], Training]) -> Training:
    from sparring.learn.training import Interrupted

    try:
        return learn()
    except Interrupted as interruption:
        print(interruption, file=sys.stderr)
        return interruption.training
