"""Learning from Deal or No Deal dialogues, in a run like any other."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sparring.apps.dialogue.dataset import (
    DialogueSettings,
    choice_of,
    read_deals,
)
from sparring.apps.dialogue.deals import Deal
from sparring.apps.dialogue.supervised import NAME, DialogueLearner
from sparring.learn.learner import Context, Learner
from sparring.learn.loop import fit
from sparring.learn.monitor import SILENT, Monitor
from sparring.learn.plan import Task
from sparring.learn.settings import Settings
from sparring.machine import thread_count
from sparring.runs.folder import Run
from sparring.runs.progress import Progress
from sparring.runs.record import GameRecord


def train_dialogue(
    file: str | Path,
    valid: str | Path,
    minutes: float | None = None,
    out: str | Path = Path("runs", NAME),
    *,
    seed: int | None = None,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    monitor: Monitor = SILENT,
) -> Progress:
    """As `sparring.train`, but Ctrl-C saves and returns. `evaluation` has the `perplexity`."""
    flags = {name: v for name, v in {"minutes": minutes, "seed": seed}.items() if v is not None}
    task, run = _Dialogues(read_deals(file), read_deals(valid)), Run(out)
    fit(task, run, {**(settings or {}), **flags}, thread_count(threads), monitor)
    return run.progress()


class _Dialogues(Task):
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

    def learner(self, settings: DialogueSettings, context: Context) -> Learner[Any]:
        return DialogueLearner(self.training, self.valid, settings, context)
