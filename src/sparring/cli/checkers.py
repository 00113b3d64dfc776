"""The command that goes through a file of checkers games."""

import sys
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sparring.cli.shared import AsJson, Assignments, GameName, Simulations, Threads, parse, show
from sparring.errors import SparringError

if TYPE_CHECKING:
    from sparring.apps.pdn import ReviewedGame

_PLAYERS = ("white", "black", "p1", "p2")


def review(
    game: GameName,
    file: Annotated[Path, Argument(metavar="FILE.pdn")],
    run: Annotated[
        Path | None, Option("--run", metavar="RUN", help="Mark the mistakes that it finds.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new file for the marked games.  [default: FILE.annotated.pdn]")
    ] = None,
    simulations: Simulations = None,
    assignments: Assignments = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Replay every game in a PDN file, and with --run write it again with its mistakes marked."""
    from sparring.apps import pdn
    from sparring.games.loading import load_game
    from sparring.learn.agent import Agent
    from sparring.terminal.display import Display, announcing_compilation

    if out and not run:
        raise SparringError("--out is for the marked games, so it needs --run.")
    if out and (out.exists() or not out.parent.is_dir()):
        raise SparringError(f"--out must name a new file in a folder that exists, unlike {out}.")
    text, marked, failed = pdn.read_text(file), [], False
    with announcing_compilation(), Display() as display:
        loaded = load_game(game, **parse(assignments))
        agent = Agent.load(run, simulations, loaded) if run else None
        for reviewed in pdn.review(loaded, text, agent, display.show):
            display.clear()
            _report(reviewed, as_json)
            marked += [reviewed] if reviewed.mistakes else []
            failed |= reviewed.error is not None
    if run:
        out = out or _free_name(file)
        with out.open("xb") as target:
            target.write(pdn.annotated(text, marked).encode("utf-8", "surrogateescape"))
        print(f"Wrote {out}.", file=sys.stderr)
    if failed:
        raise Exit(2)


def _report(game: ReviewedGame, as_json: bool) -> None:
    if game.error:
        print(f"Error: {game.error}", file=sys.stderr)
        return
    record = {
        "game": game.number,
        "plies": len(game.moves),
        "result": game.result,
        "mistakes": list(map(asdict, game.mistakes)),
    }
    players = " - ".join(name for tag, name in game.tags.items() if name and tag in _PLAYERS)
    summary = (
        f"{game.number}. {players}{': ' * bool(players)}{len(game.moves)} plies, {game.result}"
    )
    lines = ["".join(filter(str.isprintable, summary))] + [
        f"   ply {m.ply}: {m.move}{m.mark} {m.value:+.2f}; better is {m.best}, {m.best_value:+.2f}"
        for m in game.mistakes
    ]
    show(as_json, record, "\n".join(lines))


def _free_name(file: Path) -> Path:
    """In the current folder, since the file's own may be read-only."""
    names = (Path(f"{file.stem}.annotated{f'-{n}' * (n > 1)}.pdn") for n in count(1))
    return next(name for name in names if not name.exists())
