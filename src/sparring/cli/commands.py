"""Each command: parse, call the library, show the result."""

import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sparring.errors import SparringError

GameName = Annotated[str, Argument(metavar="GAME", help="A built-in game, or a .py file of rules.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A folder made by `sparring train`.")]
RulesFile = Annotated[
    Path | None, Option("--game", metavar="FILE", help="The rules of a run trained elsewhere.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set an option. May be repeated.")
]
Simulations = Annotated[int, Option(help="Simulations for each move; 0 is the network alone.")]
AsJson = Annotated[bool, Option("--json", help="Write JSON Lines to standard output.")]


def train(
    game: GameName,
    minutes: Annotated[float | None, Option(help="The run's total budget.  [default: 5]")] = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="[default: runs/GAME]")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    threads: Annotated[int | None, Option(help="[default: one for each core]")] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent by self-play, or resume or extend a run."""
    from sparring.learn import training
    from sparring.learn.display import describe_evaluation

    try:
        settings = _parse(assignments)
        result = training.train(game, minutes, out, seed=seed, threads=threads, settings=settings)
    except training.Interrupted as interruption:
        result = interruption.training
        print("Interrupted and saved. The same command resumes.", file=sys.stderr)
    record = {name: value for name, value in vars(result).items() if name != "game"}
    _show(
        as_json,
        record | {"run": str(result.run)},
        f"{result.games:,} games and {result.positions:,} positions in {result.seconds:.0f} s; "
        f"{describe_evaluation(result.evaluation)}\n"
        f"To play it: {_program()} play {shlex.quote(str(result.run))}",
    )


def play(
    run: RunFolder,
    seat: Annotated[int, Option(help="Your seat: 0 moves first.")] = 0,
    simulations: Simulations = 600,
    rules: RulesFile = None,
) -> None:
    """Play against a trained agent."""
    from sparring.cli.table import play_against
    from sparring.learn.agent import Agent
    from sparring.learn.display import announcing_compilation

    with announcing_compilation():
        play_against(Agent.load(run, simulations, rules), seat)


def analyze(
    run: RunFolder,
    positions: Annotated[list[str] | None, Argument(metavar="[POSITION]...")] = None,
    file: Annotated[Path | None, Option(help="Positions, one on each line.")] = None,
    simulations: Simulations = 600,
    rules: RulesFile = None,
    as_json: AsJson = False,
) -> None:
    """Give the best move, value and policy of positions; by default, of the start."""
    from sparring.cli.positions import read_positions
    from sparring.cli.table import describe_analysis
    from sparring.learn.agent import Agent
    from sparring.learn.display import Display, announcing_compilation

    with announcing_compilation(), Display() as display:
        agent = Agent.load(run, simulations, rules)
        named = [(text, agent.position(text)) for text in positions or ([] if file else [""])]
        named += read_positions(agent, file, display) if file else []
        analyses = []
        for analysis in agent.analyze_all(position for _, position in named):
            analyses.append(analysis)
            display.show(len(analyses) / len(named), "searching")
    for (text, _), analysis in zip(named, analyses, strict=True):
        summary = f"{text or 'start'}: {describe_analysis(analysis)}"
        _show(as_json, {"position": text, **vars(analysis)}, summary)


def match(
    game: GameName,
    agents: Annotated[
        list[str],
        Argument(metavar="AGENT...", help="One a seat: RUN, RUN:800, random or mcts:1000."),
    ],
    games: Annotated[int, Option(help="Rounded up to a multiple of the seats.")] = 100,
    seed: int = 0,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other, from seeded openings and from every seat."""
    from sparring.games import load_game
    from sparring.learn import arena
    from sparring.learn.display import Display, announcing_compilation, describe_score

    with announcing_compilation(), Display() as display:
        result = arena.match(
            load_game(game, **_parse(assignments)), agents, games, seed, display.show
        )
    lines = [
        f"{agent:{max(map(len, agents))}}  {describe_score(score, interval)}"
        for agent, score, interval in zip(agents, result.scores, result.intervals, strict=True)
    ]
    lines.append(f"{result.games:,} games, {result.distinct:,} of them different; 95% intervals.")
    _show(as_json, {"agents": agents, **asdict(result)}, "\n".join(lines))


def perft(
    game: GameName,
    depth: int,
    position: Annotated[str, Option(help="[default: the start]")] = "",
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Count the sequences of exactly DEPTH moves, to check a game's rules."""
    from sparring.games import load_game
    from sparring.learn.display import Display, announcing_compilation
    from sparring.rules import Position
    from sparring.rules.perft import perft as count

    with announcing_compilation(), Display() as display:
        nodes = count(
            Position.read(load_game(game, **_parse(assignments)), position), depth, display.show
        )
    _show(as_json, {"nodes": nodes}, str(nodes))


def games(as_json: AsJson = False) -> None:
    """List the built-in games."""
    from sparring.games import BUILT_IN, load_game

    for game in map(load_game, BUILT_IN):
        record = {name: getattr(game, name) for name in ("name", "seats", "options", "description")}
        options = "".join(f"  {name}={value}" for name, value in game.options.items())
        _show(
            as_json, record, f"{game.name:{max(map(len, BUILT_IN))}}  {game.description}{options}"
        )


def _parse(assignments: list[str] | None) -> dict[str, str]:
    values = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SparringError(f"--set takes KEY=VALUE, not {assignment!r}.")
        values[name.strip().replace("-", "_")] = value.strip()
    return values


def _show(as_json: bool, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record) if as_json else text)


def _program() -> str:
    """How the user can start this program again: as they did, if it is not on their path."""
    from shutil import which

    started = Path(sys.argv[0])
    if started.suffix == ".py":
        return f"{shlex.quote(sys.executable)} -m sparring"
    return "sparring" if which("sparring") == str(started) else shlex.quote(sys.argv[0])
