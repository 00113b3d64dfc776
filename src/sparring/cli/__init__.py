"""The `sparring` command. Each command imports what it needs when it runs, so help is instant."""

import io
import os
import sys

import typer

from sparring.cli import (
    agents,
    armada,
    authoring,
    checkers,
    designing,
    dialogue,
    learning,
    negotiation,
    outputs,
    serve,
)
from sparring.errors import SparringError

app = typer.Typer(
    help="Teach a computer a turn-based game by self-play, in minutes, on a CPU.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    learning.train,
    learning.solve,
    learning.exploit,
    designing.study,
    agents.play,
    agents.analyze,
    agents.match,
    agents.record,
    agents.engine,
    checkers.review,
    outputs.report,
    outputs.export,
    serve.serve,
    authoring.games,
    authoring.new,
    authoring.check,
    authoring.perft,
):
    app.command()(command)
app.add_typer(armada.app, name="armada")
app.add_typer(dialogue.app, name="dialogue")
app.add_typer(negotiation.app, name="negotiation")


def main() -> None:
    # NumPy's BLAS would start a thread for each core, and nothing here multiplies matrices with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A name or a drawing that the terminal cannot show must not end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="sparring")
    except (SparringError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
