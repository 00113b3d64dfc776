"""Whether a request to train starts a run, resumes it, extends it, or has nothing to do."""

from pathlib import Path
from typing import Any

from sparring.errors import SparringError
from sparring.learn.crew import Crew
from sparring.learn.display import Display
from sparring.learn.gradients import keep_to_one_thread
from sparring.learn.run import FORMAT, GameRecord, Run, RunRecord
from sparring.learn.settings import Settings
from sparring.learn.trainer import Trainer, Workshop

MINUTES = 5.0
_BUDGET = {"minutes", "iterations"}


class Subject:
    """What a run learns: a game, or a corpus."""

    record: GameRecord
    source: Path | None = None  # the user's own file of rules

    def require_same(self, run: Run) -> None:
        """Raise if the run is of something else."""
        ours, theirs = self.record, run.record().game
        if theirs != ours:
            what = "other data or options than these" if theirs.name == ours.name else theirs.name
            raise SparringError(f"{run.folder} is a run of {what}. Choose another --out.")

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        raise NotImplementedError

    def crew(self, threads: int, display: Display) -> Crew:
        """The workers that play for it."""
        return Crew(threads, keep_to_one_thread)

    def trainer(self, settings: dict[str, Any], workshop: Workshop) -> Trainer[Any]:
        raise NotImplementedError


def plan_run(run: Run, subject: Subject, asked: dict[str, Any], threads: int) -> RunRecord | None:
    """The record that the run should have from now on, or None if it is finished."""
    if run.exists():
        subject.require_same(run)
    if not run.checkpoints():  # nothing has been learned, so nothing is fixed yet
        settings = subject.choose_settings(threads, {"minutes": MINUTES, **asked})
        return _with(RunRecord(game=subject.record, asked={}, settings={}), asked, settings)

    record, progress = run.record(), run.progress()
    game = record.game.model_copy(update={"code": subject.record.code})  # it plays alike
    record = record.model_copy(update={"format": FORMAT, "game": game})
    old = subject.choose_settings(threads, record.settings)
    new = subject.choose_settings(threads, record.asked | asked | _budget(asked, old))
    for name in sorted(asked.keys() - _BUDGET, key=lambda name: (name != "learner", name)):
        if getattr(new, name) != getattr(old, name):
            raise SparringError(
                f"{run.folder} has {name}={getattr(old, name)}, not {getattr(new, name)}. "
                "Only a run's budget can change: to start afresh, choose another --out."
            )
    if progress.has_spent(new.budget):
        return None
    if new.budget == old.budget:
        return record

    unit, end = new.budget
    changes = new.model_dump(include=_BUDGET)
    changes |= old.changes_for(new, mostly_ahead=end >= 2 * getattr(progress, unit))
    return _with(record, record.asked | asked, old.model_copy(update=changes))


def _budget(asked: dict[str, Any], old: Settings) -> dict[str, Any]:
    if asked.keys() & _BUDGET:
        return {"minutes": asked.get("minutes", old.minutes), "iterations": asked.get("iterations")}
    return {"minutes": max(old.minutes, MINUTES), "iterations": old.iterations}


def _with(record: RunRecord, asked: dict[str, Any], settings: Settings) -> RunRecord:
    values = settings.model_dump(exclude_none=True)
    given = {name: values[name] for name in asked if name not in _BUDGET}
    return record.model_copy(update={"asked": given, "settings": values})
