"""How far a run has come: the content of a checkpoint's progress.json."""

from typing import Any

from pydantic import BaseModel


class Progress(BaseModel):
    iteration: int = 0
    seconds: float = 0.0
    games: int = 0
    positions: int = 0
    steps: int = 0
    unlearned: int = 0  # stored examples whose gradient steps are still to be taken
    evaluation: dict[str, Any] = {}  # the latest
    evaluating: float = 0.0  # seconds that it took
    evaluated_at: float = 0.0
    precision: str | None = None  # of self-play's evaluator, once chosen
    encoding: str = ""  # of the stored states: see `Survey`
    games_a_node: float = 0.0  # in the last sampled tree
    baseline: list[float] = []  # a moving average of each seat's result

    # The learning rate's current schedule, which starts over when the budget changes.
    budget: tuple[str, float] = ("seconds", 0.0)  # the unit, "seconds" or "iteration", and the end
    schedule_start: float = 0.0  # in that unit
    schedule_steps: int = 0
    finished: bool = False
    incumbent: str | None = None  # the finished checkpoint that plays while the run is extended

    def has_spent(self, budget: tuple[str, float]) -> bool:
        unit, end = budget
        # A timed run finishes a moment early, to leave time for saving.
        return getattr(self, unit) >= end or (
            self.finished and self.budget[0] == unit and end <= self.budget[1]
        )
