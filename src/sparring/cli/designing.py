"""`sparring study`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from sparring.cli.shared import AsJson, Assignments, GameName, Seed, Threads, parse, show
from sparring.errors import SparringError


def study(
    game: GameName,
    minutes: Annotated[float | None, Option(help="For the whole study.  [default: 5]")] = None,
    seeds: Annotated[
        int | None, Option(help="Agents to train for each variant.  [default: 4]")
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=V1,V2", help="Try each value of an option. May be repeated."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: runs/GAME-study]")] = None,
    seed: Seed = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a game is fair, deep and the right length, on one page."""
    from sparring.terminal.display import Display

    values, settings = _values_of(vary or []) or None, parse(assignments)
    with Display():
        from sparring.terminal import front
    try:
        done = front.study(
            game, minutes, out, seeds=seeds, vary=values, seed=seed, settings=settings
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise Exit(130) from None
    for variant in done.variants:
        sentences = [*(variant.findings or ["No flaw was found."]), *variant.summary]
        lines = [variant.name, *(f"  {each}" for each in sentences)] if variant.name else sentences
        show(as_json, asdict(variant) | {"page": str(done.page)}, "\n".join(lines))
    if not as_json:
        print(f"{done.comparison}\nWrote {done.page}.".strip())


def _values_of(assignments: list[str]) -> dict[str, list[str]]:
    """A key that is given again gains further values."""
    values: dict[str, list[str]] = {}
    for assignment in assignments:
        name, equals, listed = assignment.partition("=")
        if not equals:
            raise SparringError(f"--vary takes KEY=V1,V2, not {assignment!r}.")
        given = filter(None, map(str.strip, listed.split(",")))
        values.setdefault(name.strip().replace("-", "_"), []).extend(given)
    return values
