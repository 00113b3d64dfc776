"""The commands that make or use a trained agent."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparring.cli.shared import (
    AsJson,
    Assignments,
    GameName,
    Minutes,
    RulesFile,
    RunFolder,
    Seed,
    Simulations,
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
    from sparring.learn.display import Display, describe_evaluation

    with Display():
        from sparring.learn import training
    try:
        settings = parse(assignments)
        result = training.train(
            game,
            minutes,
            out,
            seed=seed,
            threads=threads,
            ray=ray,
            device=device,
            settings=settings,
        )
    except training.Interrupted as interruption:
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


def play(
    run: RunFolder,
    seat: Annotated[int, Option(help="Your seat: 0 moves first.")] = 0,
    simulations: Simulations = 600,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Add the game to this file; checkers as PDN.")
    ] = None,
    rules: RulesFile = None,
) -> None:
    """Play against a trained agent."""
    from sparring.cli.table import play_against
    from sparring.learn.agent import Agent
    from sparring.learn.display import Display, announcing_compilation

    with announcing_compilation():
        with Display():
            agent = Agent.load(run, simulations, rules)
        play_against(agent, seat, save)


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
    from sparring.rules import Position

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
        Argument(metavar="AGENT...", help="RUN, RUN:800, random, mcts:1000, or one of the game's."),
    ],
    games: Annotated[int, Option(help="For each pairing of the agents.")] = 100,
    seed: int = 0,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Play agents against each other, from seeded openings and from every seat."""
    from sparring.games.loading import load_game
    from sparring.learn import arena
    from sparring.learn.display import Display, announcing_compilation, describe_score

    with announcing_compilation(), Display() as display:
        result = arena.match(
            load_game(game, **parse(assignments)), agents, games, seed, display.show
        )
    lines = [
        f"{agent:{max(map(len, agents))}}  {describe_score(score, interval)}"
        for agent, score, interval in zip(agents, result.scores, result.intervals, strict=True)
    ]
    if result.elo and result.elo_intervals:
        ratings = zip(lines, result.elo, result.elo_intervals, strict=True)
        lines = [
            f"{line:{max(map(len, lines))}}  Elo {elo:+5.0f} ({low:+.0f} to {high:+.0f})"
            for line, elo, (low, high) in ratings
        ]
    for name, means in result.measures.items():
        lines.append(f"{name}, in each agent's games: {', '.join(f'{m:.4g}' for m in means)}")
    lines.append(f"{result.games:,} games, {result.distinct:,} of them different; 95% intervals.")
    show(as_json, {"agents": agents, **asdict(result)}, "\n".join(lines))


def export(
    run: RunFolder,
    file: Annotated[Path, Argument(metavar="FILE.onnx")],
    seat: Annotated[int | None, Option(help="Whose, if each seat has a network.")] = None,
    rules: RulesFile = None,
) -> None:
    """Write a run's network as an ONNX file."""
    from sparring.learn.display import Display, announcing_compilation
    from sparring.learn.export import export as write

    with announcing_compilation(), Display():
        write(run, file, rules, seat)
    print(f"Wrote {file}.")


def report(
    run: RunFolder,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="[default: the run's]")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a run's curves as report.html and report.png; for negotiation, test its messages."""
    from sparring.learn.display import Display, announcing_compilation, describe_evaluation
    from sparring.learn.report import Section, write_report
    from sparring.learn.run import Run

    folder, extra = Run(run), list[Section]()
    game, record = folder.record().game, {"evaluation": folder.progress().evaluation}
    with announcing_compilation(), Display():
        if game.built_in and game.name == "negotiation":
            from sparring.apps.negotiation.evidence import gather_evidence, sections
            from sparring.learn.ppo.agent import PolicyAgent

            evidence = gather_evidence(PolicyAgent.of(folder, folder.game()).policy)
            extra, record = sections(evidence), record | asdict(evidence)
        files = list(map(str, write_report(folder, out or folder.folder, extra)))
    lines = [describe_evaluation(record["evaluation"]), *(section.text for section in extra[:1])]
    show(as_json, record | {"files": files}, "\n".join([*lines, f"Wrote {' and '.join(files)}."]))
