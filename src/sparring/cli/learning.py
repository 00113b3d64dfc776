"""`sparring train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from sparring.cli.shared import (
    AsJson,
    Assignments,
    GameName,
    Minutes,
    Seed,
    Threads,
    parse,
    program,
    quoted,
    show,
)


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
        from sparring.learn.training import Interrupted
        from sparring.terminal import front
    try:
        settings = parse(assignments)
        result = front.train(
            game,
            minutes,
            out,
            seed=seed,
            threads=threads,
            ray=ray,
            device=device,
            settings=settings,
            start_from=start_from,
        )
    except Interrupted as interruption:
        result = interruption.training
        print(interruption, file=sys.stderr)
    advice = f"\nTo play it: {program()} play {quoted(result.run)}"
    record = {name: value for name, value in vars(result).items() if name != "game"}
    show(
        as_json,
        record | {"run": str(result.run)},
        f"{result.games:,} games and {result.positions:,} positions in {result.seconds:.0f} s; "
        f"{describe_evaluation(result.evaluation)}{advice if result.games else ''}",
    )
