"""The loop that trains any learner: restore, then iterate, evaluate, log and save."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any

from sparring.errors import RulesError, SparringError
from sparring.learn.gradients import single_threaded_torch
from sparring.learn.interrupts import deferring_interrupt
from sparring.learn.learner import Context, Learner
from sparring.learn.monitor import Monitor
from sparring.learn.plan import Task, plan_run
from sparring.learn.schedule import Schedule
from sparring.runs.checkpoint import NETWORK, is_essential
from sparring.runs.folder import Run
from sparring.runs.integrity import is_whole, reading, sealed_names
from sparring.runs.tensorboard import tensorboard_log

_TOTALS = {"iteration", "seconds", "games", "positions", "steps"}


def fit(task: Task, run: Run, asked: dict[str, Any], threads: int, monitor: Monitor) -> bool:
    """Start, resume or extend the run. Returns whether Ctrl-C stopped it."""
    if plan_run(run, task, asked, threads) is None and not run.damaged():
        monitor.note(f"{run.folder} is already finished. A larger budget extends it.")
        return False
    with (
        run.writing(),
        single_threaded_torch(threads) as pool,
        task.worker_pool(threads, monitor) as workers,
    ):
        run.set_damaged_aside()
        # Again, because another process may have trained it until we had the lock.
        if not (plan := plan_run(run, task, asked, workers.size)):
            return False
        record, settings = plan
        progress = run.progress()
        if progress.finished:  # and so it is being extended
            progress.incumbent = run.checkpoints()[-1].name
        schedule = Schedule(settings, progress)
        context = Context(run, progress, schedule, threads, pool, workers, monitor)
        learner = task.learner(settings, context)
        _restore(learner)
        learner.warm_up()
        with _explaining_failure(run), deferring_interrupt() as interrupted:
            for kind, file in task.files.items():
                record.note(kind, file)
            run.write_record(record)
            monitor.note(_summary(task, learner))
            _train(learner, interrupted, keep_history=record.is_of_a_game)
        return interrupted.is_set()


def _train(learner: Learner[Any], interrupted: Event, keep_history: bool) -> None:
    run, progress, schedule = learner.run, learner.progress, learner.schedule
    with tensorboard_log(run.folder, run.rewind(progress.iteration)) as log:
        schedule.start(interrupted)
        learner.begin()
        last = False
        while not last:
            with _saving_if_the_rules_fail(learner):
                line = _iterate(learner)
            run.append_metrics(line)
            log(line)
            learner.monitor.show_iteration(schedule.fraction(), line, progress.evaluation)
            if progress.finished and not progress.steps:
                raise SparringError(
                    f"Nothing was learned: in {progress.seconds:.1f} s, {progress.positions:,} "
                    f"moves were played and {progress.games:,} games finished. "
                    "Give a larger budget."
                )
            last = progress.finished or interrupted.is_set()
            if keep_history:
                run.history.offer(progress.iteration, learner.state()[NETWORK], progress.finished)
            if last or schedule.is_time_to_save() or not run.checkpoints():
                _save(learner)


def _iterate(learner: Learner[Any]) -> dict[str, Any]:
    """Returns the iteration's line of the metrics."""
    progress, schedule, evaluation = learner.progress, learner.schedule, None
    learner.seconds = {}
    own = learner.iterate()
    schedule.end_iteration()
    with learner.timing("evaluation"):
        if schedule.is_time_to_evaluate():
            with schedule.evaluating() as deadline:
                evaluation = progress.evaluation = learner.evaluate(deadline)
    totals = progress.model_dump(include=_TOTALS)
    return {**totals, **own, "seconds_in": learner.seconds, "evaluation": evaluation}


def _restore(learner: Learner[Any]) -> None:
    for folder in learner.run.checkpoints()[-1:]:
        for name, stored in learner.state().items():
            if is_essential(name) or is_whole(folder / name):
                with reading(folder / name):
                    stored.load(folder / name)
            elif name in sealed_names(folder):
                learner.monitor.note(f"{folder / name} is missing or damaged: going on without.")


def _save(learner: Learner[Any]) -> None:
    """A network that has learned nothing is not saved, so that nobody takes it for trained."""
    progress = learner.progress
    if not progress.steps:
        return
    if progress.finished:
        progress.incumbent = None
    with learner.schedule.saving(), learner.run.new_checkpoint(progress) as folder:
        for name, stored in learner.state().items():
            stored.save(folder / name)


@contextmanager
def _saving_if_the_rules_fail(learner: Learner[Any]) -> Iterator[None]:
    progress, logged = learner.progress, learner.progress.iteration
    try:
        yield
    except RulesError as error:
        if not progress.steps:
            raise
        progress.iteration, progress.finished = logged, False
        _save(learner)
        raise RulesError(
            f"{error}\nThe run is saved. Once the rules are mended, the same command resumes it."
        ) from error


@contextmanager
def _explaining_failure(run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kept = " Its last checkpoint is whole." * bool(run.checkpoints())
        raise SparringError(
            f"Cannot write to {run.folder}: {error.strerror or error}.{kept} "
            "The same command resumes."
        ) from error


def _summary(task: Task, learner: Learner[Any]) -> str:
    settings, workers = learner.settings, learner.workers
    verb = "Resuming" if learner.progress.iteration else "Training"
    budget = (
        f"{settings.iterations} iterations"
        if settings.iterations
        else f"{settings.minutes:.4g} min"
    )
    threads = "1 thread" if learner.threads == 1 else f"{learner.threads} threads"
    if not workers.in_process:
        threads += f" and {workers.size} {workers.kind}"
    memory = f", about {learner.memory_needed / 1e9:.1f} GB" if learner.memory_needed else ""
    return f"{verb} {task.record.name} in {learner.run.folder}: {budget}, {threads}{memory}."
