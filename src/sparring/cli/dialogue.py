"""`sparring dialogue`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sparring.cli.shared import (
    AsJson,
    Assignments,
    Minutes,
    RunFolder,
    Seed,
    Threads,
    parse,
    program,
    quoted,
    show,
)

app = Typer(
    help="Dialogue corpora, and a negotiator that talks.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(metavar="FILE")]


@app.command()
def stats(
    file: File,
    format: Annotated[
        str | None,
        Option(help="parlai, fbdialog, conversations or dealornodeal.  [default: guess]"),
    ] = None,
    batch_size: Annotated[int, Option(min=1)] = 50,
    threads: Threads = None,
    as_json: AsJson = False,
) -> None:
    """Count a corpus, and show what sorting its batches by length would save."""
    from sparring.apps.dialogue.corpus import Corpus
    from sparring.apps.dialogue.stats import corpus_stats
    from sparring.terminal.display import Display

    with Display():
        found = corpus_stats(Corpus(file, format), batch_size)
    tallest = max(found.histogram.values())
    lines = [
        f"{found.episodes:,} episodes and {found.examples:,} examples ({found.format}).",
        "Examples by the words in their text:",
        *(
            f"{words:>10} {n:9,}  {'█' * round(40 * n / tallest)}"
            for words, n in found.histogram.items()
        ),
        f"Padding at random: {found.padding:.0%}; sorted, {found.sorted_padding:.0%}.",
    ]
    show(as_json, asdict(found), "\n".join(lines))


@app.command()
def train(
    file: File,
    valid: Annotated[Path, Option(metavar="FILE", help="Dialogues to measure perplexity on.")],
    minutes: Minutes = None,
    out: Annotated[Path, Option(metavar="RUN")] = Path("runs/dialogue"),
    seed: Seed = None,
    threads: Threads = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
) -> None:
    """Learn to negotiate from Deal or No Deal dialogues, or resume or extend a run."""
    from sparring.apps.dialogue.corpus_task import train_dialogue
    from sparring.learn.interrupts import describe_stop
    from sparring.terminal.display import describe_evaluation, watching

    settings = parse(assignments)
    with watching(episodes="dialogues") as monitor:
        done = train_dialogue(
            file, valid, minutes, out, seed=seed, settings=settings, monitor=monitor
        )
    if not done.finished:
        print(describe_stop(done), file=sys.stderr)
    show(
        as_json,
        {"run": str(out), **done.evaluation, "seconds": done.seconds, "finished": done.finished},
        f"{done.games:,} dialogues, {done.seconds:.0f} s; {describe_evaluation(done.evaluation)}\n"
        f"To talk to it: {program()} dialogue chat {quoted(out)}",
    )


@app.command()
def chat(
    run: RunFolder,
    rollouts: Annotated[bool, Option(help="Whether it plans its replies.")] = True,
    seed: Annotated[int | None, Option(min=0, help="Chooses the items and their values.")] = None,
    threads: Threads = None,
) -> None:
    """Negotiate with a trained model, in English."""
    from sparring.terminal.display import Display

    with Display():
        from sparring.apps.dialogue.negotiator import Speaker
        from sparring.cli.chat import chat_with

        speaker = Speaker.load(run)
    chat_with(speaker, rollouts, seed)
