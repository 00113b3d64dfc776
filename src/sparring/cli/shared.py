"""The arguments and the output that several commands have."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from sparring.errors import SparringError


def _choose_threads(context: Context, count: int | None) -> int | None:
    """For all that the command does, so that it need not pass the number on."""
    if count is not None:
        from sparring.machine import choose_threads

        choose_threads(count)
        context.call_on_close(lambda: choose_threads(None))
        os.environ["OMP_NUM_THREADS"] = str(count)  # which torch reads as it loads
    return count


Threads = Annotated[
    int | None, Option(callback=_choose_threads, help="[default: one for each core]")
]
GameName = Annotated[
    str, Argument(metavar="GAME", help="A built-in game, a .py file of rules, or openspiel:NAME.")
]
RunFolder = Annotated[
    Path,
    Argument(metavar="RUN", help="A folder made by `sparring train`; RUN@N is a past network."),
]
RulesFile = Annotated[
    Path | None, Option("--game", metavar="FILE", help="The rules of a run trained elsewhere.")
]
ShipsFile = Annotated[
    Path | None, Option("--ships", metavar="FILE", help="Your own Armada ships, as CSV.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set an option. May be repeated.")
]
Simulations = Annotated[
    int | None,
    Option(help="For each move; 0 is the network alone.  [default: 600; 64 for uncompiled rules]"),
]
Minutes = Annotated[float | None, Option(help="The run's total budget.  [default: 5]")]
Seed = Annotated[int | None, Option(help="[default: 0]")]
AsJson = Annotated[bool, Option("--json", help="Write JSON Lines to standard output.")]


def parse(assignments: list[str] | None) -> dict[str, Any]:
    """`KEY.INNER=VALUE` gives a dictionary for KEY."""
    values: dict[str, Any] = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SparringError(f"--set takes KEY=VALUE, not {assignment!r}.")
        name, _, inner = name.strip().replace("-", "_").partition(".")
        if name in values and isinstance(values[name], dict) != bool(inner):
            raise SparringError(f"Set {name} as a whole, or {name}.NAME for each part; not both.")
        values[name] = {**values.get(name, {}), inner: value.strip()} if inner else value.strip()
    return values


def show(as_json: bool, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record) if as_json else text)


def quoted(word: str | Path) -> str:
    """For the user's shell. Those of Windows take only double quotes, which no path there holds."""
    if sys.platform == "win32":
        return str(word) if re.fullmatch(r"[\w.:/\\-]+", str(word)) else f'"{word}"'
    return shlex.quote(str(word))


def program() -> str:
    """How the user can start this program again: as they did, if it is not on their path."""
    from shutil import which

    started = Path(sys.argv[0])
    if started.suffix == ".py":
        return f"{quoted(sys.executable)} -m sparring"
    found = which("sparring")
    on_path = found and Path(found).with_suffix("") == started.with_suffix("")  # .exe, or not
    return "sparring" if on_path else quoted(sys.argv[0])
