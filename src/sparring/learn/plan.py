"""Whether a request to train starts a run, resumes it, extends it, or has nothing to do."""

from typing import Any

from sparring.errors import SparringError, unknown
from sparring.learn.alphazero.settings import AlphaZeroSettings
from sparring.learn.checkpoint import Progress
from sparring.learn.ppo.settings import PpoSettings
from sparring.learn.run import GameRecord, Run, RunRecord
from sparring.learn.settings import Settings
from sparring.rules import Game
from sparring.search import obstacle

MINUTES = 5.0
_BUDGET = {"minutes", "iterations"}
SETTINGS: dict[str, type[Settings]] = {"alphazero": AlphaZeroSettings, "ppo": PpoSettings}


def choose_settings(game: Game, threads: int, asked: dict[str, Any]) -> Settings:
    usual = game.settings.get("learner", "ppo" if obstacle(game) else "alphazero")
    if (learner := str(asked.get("learner", usual)).lower()) not in SETTINGS:
        raise unknown("learner", learner, SETTINGS)
    return SETTINGS[learner].choose(game, threads, asked | {"learner": learner})


def plan_run(run: Run, game: Game, asked: dict[str, Any], threads: int) -> RunRecord | None:
    """The record that the run should have from now on, or None if it is finished."""
    if run.exists():
        run.game(game)  # refuses another game
    if not run.checkpoints():  # nothing has been learned, so nothing is fixed yet
        settings = choose_settings(game, threads, {"minutes": MINUTES, **asked})
        return _with(RunRecord(game=GameRecord.of(game), asked={}, settings={}), asked, settings)

    record, progress = run.record(), Progress.of(run)
    old = choose_settings(game, threads, record.settings)
    new = choose_settings(game, threads, record.asked | asked | _budget(asked, old))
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
