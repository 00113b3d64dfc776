"""The commands that write out what a run holds."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sparring.cli.shared import AsJson, RulesFile, RunFolder, Threads, show

if TYPE_CHECKING:
    from sparring.runs.report import Section


def export(
    run: RunFolder,
    file: Annotated[Path, Argument(metavar="FILE.onnx")],
    seat: Annotated[int | None, Option(help="Whose, if each seat has a network.")] = None,
    rules: RulesFile = None,
    threads: Threads = None,
) -> None:
    """Write a run's network as an ONNX file."""
    from sparring.runs.export import export as write
    from sparring.terminal.display import Display, announcing_compilation

    with announcing_compilation(), Display():
        write(run, file, rules, seat)
    print(f"Wrote {file}.")


def report(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Folders made by `sparring train`.")
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="[default: the run's; for several, the current one]"),
    ] = None,
    rules: RulesFile = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Write a run's curves and Elo as report.html and report.png, or compare several runs.

    For a run of negotiation, also test its messages.
    """
    if len(runs) == 1:
        _report_run(runs[0], out, rules, as_json)
    else:
        _compare_runs(runs, out or Path(), as_json)


def _report_run(path: Path, out: Path | None, rules: Path | None, as_json: bool) -> None:
    from sparring.runs.folder import Run
    from sparring.runs.report import report_files, write_report
    from sparring.runs.strength import measure_strength
    from sparring.runs.summaries import describe_strength
    from sparring.terminal.display import Display, announcing_compilation, describe_evaluation

    run = Run(path)
    game, evaluation = run.record().game, run.progress().evaluation
    folder = out or run.folder
    report_files(folder)  # refuse now, and not after the games
    with announcing_compilation(), Display() as display:
        strength = measure_strength(run, display.show, rules)
        is_negotiation = game.built_in and game.name == "negotiation"
        evidence, sections = _test_messages(path) if is_negotiation else ({}, [])
        files = list(map(str, write_report(run, folder, strength, sections)))
    record = {"evaluation": evaluation, **evidence, **strength.as_json(), "files": files}
    lines = [describe_evaluation(evaluation), *(section.text for section in sections[:1])]
    show(as_json, record, "\n".join([*lines, describe_strength(strength), _wrote(files)]))


def _test_messages(run: Path) -> tuple[dict[str, Any], list[Section]]:
    from sparring.apps.negotiation.evidence import gather_evidence, sections
    from sparring.learn.agent import Agent
    from sparring.play.network import NetworkPlayer

    player = Agent.load(run).player
    assert isinstance(player, NetworkPlayer)
    evidence = gather_evidence(player)
    return asdict(evidence), sections(evidence)


def _compare_runs(paths: list[Path], folder: Path, as_json: bool) -> None:
    from sparring.runs.comparison import compare
    from sparring.runs.folder import Run
    from sparring.runs.report import write_comparison
    from sparring.runs.summaries import describe_comparison
    from sparring.terminal.display import Display

    with Display():
        comparison = compare([Run(path) for path in paths])
        files = list(map(str, write_comparison(comparison, folder)))
    if as_json:
        for group in comparison.groups:
            print(json.dumps(group.as_json() | {"notes": comparison.notes, "files": files}))
    else:
        print(describe_comparison(comparison), _wrote(files), sep="\n")


def _wrote(files: list[str]) -> str:
    return f"Wrote {' and '.join(files)}."
