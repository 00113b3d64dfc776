"""The commands about a game's rules."""

from dataclasses import asdict
from textwrap import shorten
from typing import Annotated

from typer import Argument, Option

from sparring.cli.shared import (
    AsJson,
    Assignments,
    GameName,
    Threads,
    parse,
    program,
    quoted,
    show,
)


def perft(
    game: GameName,
    depth: int,
    position: Annotated[str, Option(help="[default: the start]")] = "",
    assignments: Assignments = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Count the sequences of exactly DEPTH moves, to check a game's rules."""
    from sparring.games.loading import load_game
    from sparring.rules import Position
    from sparring.rules.perft import perft as count
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation(), Display() as display:
        nodes = count(
            Position.read(load_game(game, **parse(assignments)), position), depth, display.show
        )
    show(as_json, {"nodes": nodes}, str(nodes))


def games(as_json: AsJson = False) -> None:
    """List the built-in games."""
    from sparring.games.loading import BUILT_IN, load_game

    for game in map(load_game, BUILT_IN):
        record = {name: getattr(game, name) for name in ("name", "seats", "options", "description")}
        options = "".join(f"  {name}={value}" for name, value in game.options.items())
        show(as_json, record, f"{game.name:{max(map(len, BUILT_IN))}}  {game.description}{options}")


def new(
    name: Annotated[str, Argument(help="The game's name, and its file's.")],
    template: Annotated[
        str, Option(metavar="board|cards|dice", help="The kind of game.")
    ] = "board",
) -> None:
    """Write NAME.py: a small, working game to turn into your own."""
    from sparring.games.loading import new_game

    file = quoted(new_game(name, template))
    print(f"Wrote {file}. Edit it, and then:")
    print(f"  {program()} check {file}\n  {program()} train {file} --minutes 1")


def check(
    game: GameName,
    plies: Annotated[
        int, Option(min=1, max=1_000_000, help="As plain Python; 100 times as many compiled.")
    ] = 4000,
    assignments: Assignments = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Play random games, plain and compiled, and explain any mistake in the rules."""
    from sparring.games.loading import load_game
    from sparring.learn.preflight import check as examine
    from sparring.rules.compiled import rules_of
    from sparring.rules.pace import describe_running
    from sparring.rules.results import points_text
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation(), Display():
        loaded = load_game(game, **parse(assignments))
        report = examine(loaded, plies)
    played = f"{report.games:,} games ({report.plies:,} plies)"
    summary = f"No mistake found in {loaded.name}"
    if report.uncompiled:
        summary += f", in {played} and {report.compiled_games:,} more through the engine."
    else:
        summary += f". Plain and compiled rules agree in {played}, "
        summary += f"and {report.compiled_games:,} more ran compiled."
    if report.points:
        low, high = points_text(report.results.low), points_text(report.results.high)
        summary += (
            f"\nIts results are points, which each seat maximises: so far within {low} to {high}."
        )
    if untested := ", ".join(map(str, report.untested_symmetries)):
        summary += f"\nThese symmetries could not be tested from the start position: {untested}."
    for rule, seat, lines in report.lapses:
        first, second = (repr(shorten(line, 200)) for line in lines)
        summary += f"\n`{rule}` forgets what seat {seat} has seen: "
        summary += f"it is the same after {first} as after {second}."
        if rule == "observe" and loaded.settings.get("memory", True):
            summary += " Mirror descent gives its network a memory of earlier turns."
    if report.uncompiled:
        summary += f"\n{describe_running(rules_of(loaded))} To compile them:"
        summary += "".join(f"\n  {obstacle}" for obstacle in report.obstacles)
    obstacles = [obstacle._asdict() for obstacle in report.obstacles]
    show(as_json, asdict(report) | {"obstacles": obstacles}, summary)
