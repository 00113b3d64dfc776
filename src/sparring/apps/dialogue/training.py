"""Learning from Deal or No Deal dialogues, in a run like any other."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sparring.apps.dialogue.deals import Deal
from sparring.apps.dialogue.lessons import (
    DialogueSettings,
    choice_of,
    read_deals,
)
from sparring.apps.dialogue.trainer import NAME, DialogueTrainer
from sparring.learn.course import conduct
from sparring.learn.display import TrainingDisplay, announcing_compilation
from sparring.learn.plan import Subject
from sparring.learn.progress import Progress
from sparring.learn.run import GameRecord, Run
from sparring.learn.settings import Settings
from sparring.learn.trainer import Trainer, Workshop
from sparring.machine import thread_count


def train_dialogue(
    file: str | Path,
    valid: str | Path,
    minutes: float | None = None,
    out: str | Path = Path("runs", NAME),
    *,
    seed: int | None = None,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Progress:
    """As `sparring.train`, but Ctrl-C saves and returns. `evaluation` has the `perplexity`."""
    flags = {name: v for name, v in {"minutes": minutes, "seed": seed}.items() if v is not None}
    with announcing_compilation(quiet), TrainingDisplay(quiet, "dialogues") as display:
        subject, run = _Dialogues(read_deals(file), read_deals(valid)), Run(out)
        conduct(subject, run, {**(settings or {}), **flags}, thread_count(threads), display)
    return run.progress()


class _Dialogues(Subject):
    def __init__(self, training: list[Deal], valid: list[Deal]) -> None:
        self.training, self.valid = training, valid
        digest = hashlib.sha256()
        for deal in training:
            digest.update(f"{[*deal.hand]} {deal.dialogue} {choice_of(deal)}\n".encode())
        self.record = GameRecord(
            name=NAME, built_in=False, fingerprint=digest.hexdigest()[:16], options={}
        )

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        return DialogueSettings.read({"learner": NAME, **asked})

    def trainer(self, settings: dict[str, Any], workshop: Workshop) -> Trainer[Any]:
        return DialogueTrainer(self.training, self.valid, DialogueSettings.read(settings), workshop)
