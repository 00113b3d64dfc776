"""Everything that training needs to go on exactly where it stopped."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel
from safetensors.numpy import save

from sparring.data import ReplayBuffer
from sparring.data.archive import open_archive, save_archive
from sparring.errors import SparringError
from sparring.files import replacing
from sparring.learn.learner import Learner
from sparring.learn.run import NETWORK, Run, read_weights, reading
from sparring.learn.workers import SelfPlay

_OPTIMIZER = "optimizer.safetensors"
_REPLAY = "replay.npz"
_GAMES = "games.npz"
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
        if not (checkpoints := run.checkpoints()):
            return Progress()
        with reading(checkpoints[-1] / _PROGRESS):
            return Progress.model_validate_json((checkpoints[-1] / _PROGRESS).read_bytes())


def save_checkpoint(
    run: Run, progress: Progress, learner: Learner, replay: ReplayBuffer, self_play: SelfPlay
) -> None:
    weights = learner.network.weights()
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise SparringError("The weights became NaN or infinite. Is learning_rate too high?")
    files = {
        NETWORK: save(weights),
        _OPTIMIZER: save(learner.optimizer.state()),
        _PROGRESS: progress.model_dump_json(indent=2).encode(),
    }
    with run.new_checkpoint() as folder:
        for name, content in files.items():
            with replacing(folder / name) as file:
                file.write(content)
        replay.save(folder / _REPLAY)
        save_archive(
            folder / _GAMES, "SelfPlay", {"table": self_play.table, "pending": self_play.pending}
        )


def load_learner(folder: Path, seats: int) -> Learner:
    with reading(folder):
        return Learner.restore(
            read_weights(folder / NETWORK), read_weights(folder / _OPTIMIZER), seats
        )


def load_replay(folder: Path, capacity: int) -> ReplayBuffer:
    with reading(folder / _REPLAY):
        saved = ReplayBuffer.load(folder / _REPLAY)
    if saved.capacity == capacity:
        return saved
    resized = ReplayBuffer(capacity)
    resized.add(saved.all())
    return resized


def load_games(folder: Path, self_play: SelfPlay) -> None:
    with reading(folder / _GAMES), open_archive(folder / _GAMES, "SelfPlay") as content:
        self_play.resume(content["table"](), content["pending"]())
