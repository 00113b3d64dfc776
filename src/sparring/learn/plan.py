"""Whether a request to train starts a run, resumes it, extends it, or has nothing to do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sparring.errors import SparringError
from sparring.learn.gradients import keep_to_one_thread
from sparring.learn.learner import Context, Learner
from sparring.learn.monitor import Monitor
from sparring.learn.settings import Settings
from sparring.learn.workers import WorkerPool
from sparring.runs.folder import Run
from sparring.runs.record import FORMAT, GameRecord, RunRecord

MINUTES = 5.0
_BUDGET = {"minutes", "iterations"}


class Task:
    """What a run learns: a game, or a corpus."""

    record: GameRecord
    files: Mapping[str, Path] = {}  # the user's own code: see `RunRecord.noted`

    def require_same(self, run: Run) -> None:
        """Raise if the run is of something else."""
        ours, theirs = self.record, run.record().game
        if theirs != ours:
            what = "other data or options than these" if theirs.name == ours.name else theirs.name
            raise SparringError(f"{run.folder} is a run of {what}. Choose another --out.")

    def origins(self) -> dict[str, str]:
        """See `RunRecord`."""
        return {}

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        raise NotImplementedError

    def worker_pool(self, threads: int, monitor: Monitor) -> WorkerPool:
        """The workers that play for it."""
        return WorkerPool(threads, keep_to_one_thread)

    def learner(self, settings: Any, context: Context) -> Learner[Any]:
        raise NotImplementedError


class RunPlan(NamedTuple):
    record: RunRecord
    settings: Settings


def plan_run(run: Run, task: Task, asked: dict[str, Any], threads: int) -> RunPlan | None:
    """What the run is to be from now on, or None if it is finished."""
    if run.exists():
        task.require_same(run)
    if not run.checkpoints():  # nothing has been learned, so nothing is fixed yet
        settings = task.choose_settings(threads, {"minutes": MINUTES, **asked})
        return _with(
            RunRecord(game=task.record, asked={}, settings={}, origins=task.origins()),
            asked,
            settings,
        )

    record, progress = run.record(), run.progress()
    game = record.game.model_copy(update={"code": task.record.code})  # it plays alike
    record = record.model_copy(update={"format": FORMAT, "game": game})
    old = task.choose_settings(threads, record.settings)
    # Their defaults may have changed since the run began, or be others for a larger budget.
    kept = {
        name: value
        for name, value in record.settings.items()
        if name in ("learner", "network", "memory")
    }
    new = task.choose_settings(threads, kept | record.asked | asked | _budget(asked, old))
    for name in sorted(asked.keys() - _BUDGET, key=lambda name: (name != "learner", name)):
        if getattr(new, name) != getattr(old, name):
            raise SparringError(
                f"{run.folder} has {name}={getattr(old, name)}, not {getattr(new, name)}. "
                "Only a run's budget can change: to start afresh, choose another --out."
            )
    if progress.has_spent(new.budget):
        return None
    if new.budget == old.budget:
        return RunPlan(record, old)

    unit, end = new.budget
    changes = new.model_dump(include=_BUDGET)
    changes |= old.changes_for(new, mostly_ahead=end >= 2 * getattr(progress, unit))
    return _with(record, record.asked | asked, old.model_copy(update=changes))


def _budget(asked: dict[str, Any], old: Settings) -> dict[str, Any]:
    if asked.keys() & _BUDGET:
        return {"minutes": asked.get("minutes", old.minutes), "iterations": asked.get("iterations")}
    return {"minutes": max(old.minutes, MINUTES), "iterations": old.iterations}


def _with(record: RunRecord, asked: dict[str, Any], settings: Settings) -> RunPlan:
    values = settings.model_dump(exclude_none=True)
    given = {name: values[name] for name in asked if name not in _BUDGET}
    return RunPlan(record.model_copy(update={"asked": given, "settings": values}), settings)
