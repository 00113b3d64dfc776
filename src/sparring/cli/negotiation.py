"""`sparring negotiation`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from sparring.cli.shared import AsJson, Assignments, Threads, parse, show

app = Typer(help="Experiments on negotiation.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def grid(
    minutes: Annotated[float, Option(help="For each run.")] = 1,
    seeds: Annotated[int, Option(min=1, max=1000, help="Runs for each cell.")] = 3,
    out: Annotated[Path, Option(metavar="FOLDER")] = Path("runs/negotiation-grid"),
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Train every channel with every reward, print the table and plot it. It can be resumed."""
    from sparring.apps.negotiation.sweep import plot, run_grid, table
    from sparring.files import replacing, require_replaceable
    from sparring.runs.report import is_our_picture, png
    from sparring.terminal.display import watching

    picture = out.expanduser() / "grid.png"
    # A grid that has begun has a picture of its own already.
    begun = any(picture.parent.glob("*/run.toml"))
    require_replaceable(picture, lambda path: begun or is_our_picture(path))
    with watching() as monitor:
        cells = list(run_grid(out, minutes, seeds, threads, parse(assignments), monitor))
    with replacing(picture) as file:
        file.write(png(plot(cells)))
    print(f"Wrote {out / 'grid.png'}.", file=sys.stderr)
    if not as_json:
        print(table(cells))
    for cell in cells if as_json else ():
        show(as_json, asdict(cell), "")
