"""The commands in which agents play."""

import io
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparring.cli.shared import (
    AsJson,
    Assignments,
    GameName,
    RulesFile,
    RunFolder,
    Simulations,
    Threads,
    parse,
    show,
)

_SAVING = "Arrays go to an .npz, Go to an .sgf, and lines of moves to any other. May be repeated."


def play(
    run: RunFolder,
    seat: Annotated[int, Option(help="Your seat: 0 moves first.")] = 0,
    simulations: Simulations = None,
    save: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Add the game to this file; checkers as PDN, Go to an .sgf as SGF."
        ),
    ] = None,
    seed: Annotated[
        int | None, Option(help="Repeats the luck, and the agent's mixed moves.")
    ] = None,
    rules: RulesFile = None,
    threads: Threads = None,
) -> None:
    """Play against a trained agent."""
    from sparring.cli.opponent import play_against
    from sparring.learn.agent import Agent
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation():
        with Display():
            agent = Agent.load(run, simulations, rules)
        play_against(agent, seat, save, seed)


def analyze(
    run: RunFolder,
    positions: Annotated[list[str] | None, Argument(metavar="[POSITION]...")] = None,
    file: Annotated[Path | None, Option(help="Positions, one on each line.")] = None,
    simulations: Simulations = None,
    rules: RulesFile = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Give the best move, value and policy of positions; by default, of the start."""
    from sparring.cli.listing import read_positions
    from sparring.cli.opponent import describe_analysis
    from sparring.learn.agent import Agent
    from sparring.rules import Position
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation(), Display() as display:
        agent = Agent.load(run, simulations, rules)
        texts = positions or ([] if file else [""])
        named = [(text, agent.checked(Position.read(agent.game, text), text)) for text in texts]
        named += read_positions(agent, file, display) if file else []
        analyses = []
        for analysis in agent.analyze_all(position for _, position in named):
            analyses.append(analysis)
            display.show(len(analyses) / len(named), "searching")
    for (text, _), analysis in zip(named, analyses, strict=True):
        summary = f"{text or 'start'}: {describe_analysis(analysis)}"
        show(as_json, {"position": text, **vars(analysis)}, summary)


def match(
    game: GameName,
    agents: Annotated[
        list[str],
        Argument(
            metavar="AGENT...",
            help="RUN, RUN:800, RUN@N, FILE.py:NAME, gtp:COMMAND, uci:COMMAND, random, mcts:1000, "
            "or one of the game's.",
        ),
    ],
    games: Annotated[int, Option(help="For each pairing of the agents.")] = 100,
    seed: int = 0,
    save: Annotated[list[Path] | None, Option(metavar="FILE", help=_SAVING)] = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other, from seeded openings and from every seat."""
    from sparring.games.loading import load_game
    from sparring.learn import arena
    from sparring.rules.results import points_text
    from sparring.terminal.display import Display, announcing_compilation, describe_score

    with announcing_compilation(), Display() as display:
        loaded = load_game(game, **parse(assignments))
        result = arena.match(loaded, agents, games, seed, display.show, save=save or ())
    lines = [
        f"{agent:{max(map(len, agents))}}  {describe_score(score, interval, result.points)}"
        for agent, score, interval in zip(agents, result.scores, result.intervals, strict=True)
    ]
    if result.elo and result.elo_intervals:
        ratings = zip(lines, result.elo, result.elo_intervals, strict=True)
        lines = [
            f"{line:{max(map(len, lines))}}  Elo {elo:+5.0f} ({low:+.0f} to {high:+.0f})"
            for line, elo, (low, high) in ratings
        ]
    seats = ", ".join(map(points_text if result.points else "{:.1%}".format, result.seat_scores))
    lines.append(f"By seat: {seats}. A game has {result.mean_length:.1f} moves on average.")
    for name, means in result.measures.items():
        lines.append(f"{name}, in each agent's games: {', '.join(f'{m:.4g}' for m in means)}")
    lines.append(f"{result.games:,} games, {result.distinct:,} of them different; 95% intervals.")
    show(as_json, {"agents": agents, **asdict(result)}, "\n".join(lines))


def record(
    run: RunFolder,
    games: int = 100,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out", "--save", metavar="FILE", help=f"{_SAVING}  [default: GAME-games.txt and .npz]"
        ),
    ] = None,
    simulations: Simulations = None,
    seed: int = 0,
    rules: RulesFile = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Save games of a trained agent against itself, as lines of moves and as arrays."""
    from sparring.games.loading import file_name
    from sparring.learn import arena
    from sparring.learn.agent import Agent
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation(), Display() as display:
        agent = Agent.load(run, simulations, rules)
        files = out or _new_files(file_name(agent.game))
        moves = arena.record(agent, files, games, seed, display.show)
    names = list(map(str, files))
    summary = f"Wrote {games:,} games of {moves:,} moves in all to {' and '.join(names)}."
    show(as_json, {"games": games, "moves": moves, "files": names}, summary)


def engine(
    run: RunFolder,
    simulations: Simulations = None,
    rules: RulesFile = None,
    threads: Threads = None,
) -> None:
    """Be an engine for a board or a tournament program: speak GTP or UCI, as suits the game."""
    from sparring.apps.engine.serving import serve_engine
    from sparring.learn.agent import Agent
    from sparring.terminal.display import announcing_compilation

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    protocol = sys.stdout
    with redirect_stdout(sys.stderr), announcing_compilation():  # a rules file may print
        serve_engine(Agent.load(run, simulations, rules), sys.stdin, protocol)


def _new_files(game: str) -> list[Path]:
    stems = (f"{game}-games" + (f"-{number}" if number > 1 else "") for number in count(1))
    pairs = ([Path(f"{stem}.txt"), Path(f"{stem}.npz")] for stem in stems)
    return next(pair for pair in pairs if not any(path.exists() for path in pair))
