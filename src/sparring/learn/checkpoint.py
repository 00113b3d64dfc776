"""What the checkpoints of all learners hold."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import save

from sparring.errors import SparringError
from sparring.files import replacing
from sparring.learn.damage import reading
from sparring.learn.run import Run
from sparring.nets.weights import Weights

OPTIMIZER = "optimizer.safetensors"
_PROGRESS = "progress.json"


class Progress(BaseModel):
    """How far a run has come."""

    iteration: int = 0
    seconds: float = 0.0
    games: int = 0
    positions: int = 0
    steps: int = 0
    evaluation: dict[str, Any] = {}  # the latest
    evaluating: float = 0.0  # seconds that it took
    evaluated_at: float = 0.0
    precision: str | None = None  # of self-play's evaluator, once chosen
    encoding: str = ""  # of the stored states: see `Survey`
    baseline: list[float] = []  # a moving average of each seat's result

    # The learning rate's current schedule, which starts over when the budget changes.
    budget: tuple[str, float] = ("seconds", 0.0)  # the unit, "seconds" or "iteration", and the end
    schedule_start: float = 0.0  # in that unit
    schedule_steps: int = 0
    finished: bool = False

    def has_spent(self, budget: tuple[str, float]) -> bool:
        unit, end = budget
        # A timed run finishes a moment early, to leave time for saving.
        return getattr(self, unit) >= end or (
            self.finished and self.budget[0] == unit and end <= self.budget[1]
        )

    @staticmethod
    def of(run: Run) -> Progress:
        if not run.checkpoints():
            return Progress()
        with reading(path := run.current(_PROGRESS) / _PROGRESS):
            return Progress.model_validate_json(path.read_bytes())

    def save(self, folder: Path) -> None:
        with replacing(folder / _PROGRESS) as file:
            file.write(self.model_dump_json(indent=2).encode())


def write_weights(path: Path, weights: Weights) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise SparringError("The weights became NaN or infinite. Is learning_rate too high?")
    with replacing(path) as file:
        file.write(save(weights))
