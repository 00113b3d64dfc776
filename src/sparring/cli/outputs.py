"""The commands that write out what a run holds."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sparring.cli.shared import AsJson, RulesFile, RunFolder, Threads, show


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
    run: RunFolder,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="[default: the run's]")] = None,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Write a run's curves as report.html and report.png; for negotiation, test its messages."""
    from sparring.runs.folder import Run
    from sparring.runs.report import Section, write_report
    from sparring.terminal.display import Display, announcing_compilation, describe_evaluation

    folder, extra = Run(run), list[Section]()
    game, record = folder.record().game, {"evaluation": folder.progress().evaluation}
    with announcing_compilation(), Display():
        if game.built_in and game.name == "negotiation":
            from sparring.apps.negotiation.evidence import gather_evidence, sections
            from sparring.learn.agent import Agent
            from sparring.play.network import NetworkPlayer

            player = Agent.load(run).player
            assert isinstance(player, NetworkPlayer)
            evidence = gather_evidence(player)
            extra, record = sections(evidence), record | asdict(evidence)
        files = list(map(str, write_report(folder, out or folder.folder, extra)))
    lines = [describe_evaluation(record["evaluation"]), *(section.text for section in extra[:1])]
    show(as_json, record | {"files": files}, "\n".join([*lines, f"Wrote {' and '.join(files)}."]))
