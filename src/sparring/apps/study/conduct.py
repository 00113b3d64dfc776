"""Carrying out a study: each run is trained and then examined, within one budget."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from sparring.apps.study.conclusions import Study, conclude
from sparring.apps.study.examination import SeedReport, examine
from sparring.apps.study.outline import (
    MAX_RUNS,
    Outline,
    read_outline,
    variant_folder,
    writing_study,
)
from sparring.apps.study.variant import Variant
from sparring.errors import SparringError, unknown
from sparring.files import replacing
from sparring.games.loading import file_name, load_game
from sparring.learn.head_start import find_start
from sparring.learn.monitor import Monitor
from sparring.learn.training import Start, options_of, split_options, train_game
from sparring.play.deadlines import Deadline
from sparring.rules import Game
from sparring.runs.folder import Run

type OnProgress = Callable[[float, str], None]  # the share that is done, and what is going on

_TRAINING, _EXAMINING = 0.62, 0.3  # of a run's time. The rest is for loading and saving.
_LEAST_TRAINING = 1  # second


class _Examined(BaseModel):
    """What is kept beside a run, so that a study that resumes need not play its games again."""

    state: str  # of the run, and of what was asked of it
    seconds: float
    report: SeedReport


class _Job(NamedTuple):
    game: Game
    run: Run
    seed: int
    label: str
    earlier: Run | None  # the same seed's run of the variant before


def conduct_study(
    source: Game | str | Path,
    out: str | Path | None,
    asked: Mapping[str, Any],
    settings: Mapping[str, Any],
    threads: int | None = None,
    on_progress: OnProgress = lambda fraction, text: None,
) -> Study:
    """`asked` has those of an `Outline`'s minutes, seeds, seed and vary that the user gave."""
    defaults = options_of(source)
    options, training = split_options(defaults, settings)
    _require_sound(asked.get("vary", {}), defaults, options, training)
    base = _game_with(source, options)
    folder = Path(out if out is not None else Path("runs", f"{file_name(base)}-study")).expanduser()
    outline = read_outline(folder, base.name)
    options = outline.options | {name: base.options[name] for name in options}
    vary = {name: values for name, values in outline.vary.items() if name not in settings}
    outline = outline.model_copy(update={"vary": vary, **asked, "options": options})
    seeds = outline.seed_count()
    games = _games_of(source, outline)
    outline.vary = {  # as the game takes them
        name: list(dict.fromkeys(game.options[name] for game in games)) for name in outline.vary
    }
    jobs = _jobs(folder, games, defaults, outline, seeds)
    conductor = _Conductor(60 * outline.minutes / len(jobs), training, threads, on_progress)
    with writing_study(folder, outline):
        reports = conductor.run(jobs)
        variants = [
            Variant(game, _varied(game, outline), reports[n * seeds : (n + 1) * seeds])
            for n, game in enumerate(games)
        ]
        return conclude(variants, outline.minutes, folder)


def _require_sound(
    vary: Mapping[str, Sequence[Any]],
    defaults: Mapping[str, Any],
    options: Mapping[str, Any],
    training: Mapping[str, Any],
) -> None:
    for name in training.keys() & {"minutes", "seed"}:
        raise SparringError(f"A study gives each run its {name}. Use --{name} for the whole.")
    for name, values in vary.items():
        if not defaults:
            raise SparringError(
                f"There is no option {name!r} to vary. Make `game` a function in the rules file: "
                "its parameters are the options."
            )
        if name not in defaults:
            raise unknown("option", name, defaults)
        if name in options or not values:
            raise SparringError(f"To vary {name}, give it one value or more, and no --set.")


def _game_with(source: Game | str | Path, options: Mapping[str, Any]) -> Game:
    return source if isinstance(source, Game) else load_game(source, **options)


def _games_of(source: Game | str | Path, outline: Outline) -> list[Game]:
    """Each once, however its values were spelt."""
    games = (_game_with(source, outline.options | each) for each in outline.variations())
    return list({tuple(game.options.items()): game for game in games}.values())


def _varied(game: Game, outline: Outline) -> dict[str, Any]:
    return {name: game.options[name] for name in outline.vary}


def _jobs(
    folder: Path, games: Sequence[Game], defaults: Mapping[str, Any], outline: Outline, seeds: int
) -> list[_Job]:
    jobs: list[_Job] = []
    for game in games:
        changed = [name for name, value in defaults.items() if game.options[name] != value]
        home = folder / "runs" / variant_folder(game.options, changed)
        values = "".join(f"{name}={value}, " for name, value in _varied(game, outline).items())
        for number in range(seeds):
            earlier = jobs[-seeds].run if len(jobs) >= seeds else None
            seed, label = MAX_RUNS * outline.seed + number, f"{values}seed {number + 1} of {seeds}"
            jobs.append(_Job(game, Run(home / f"seed-{seed}"), seed, label, earlier))
    return jobs


@dataclass
class _Conductor(Monitor):
    seconds: float  # for each run
    settings: Mapping[str, Any]
    threads: int | None
    on_progress: OnProgress

    def run(self, jobs: Sequence[_Job]) -> list[SeedReport]:
        """A run that takes too long, as by compiling, leaves less for those after it."""
        reports = [self._kept_report(job) for job in jobs]
        waiting = [number for number, report in enumerate(reports) if report is None]
        deadline = Deadline(self.seconds * len(waiting))
        for left, number in zip(range(len(waiting), 0, -1), waiting, strict=True):
            self._place = len(jobs) - left, len(jobs), jobs[number].label
            seconds = min(deadline.seconds_left() / left, self.seconds)
            reports[number] = self._complete(jobs[number], max(seconds, self.seconds / 2))
        return [report for report in reports if report]

    def show_iteration(
        self, fraction: float, line: Mapping[str, Any], evaluation: Mapping[str, Any]
    ) -> None:
        self._show(_TRAINING * fraction, "Training")

    def _show(self, fraction: float, doing: str) -> None:
        done, count, label = self._place
        self.on_progress((done + fraction) / count, f"{doing}: {label}")

    def _complete(self, job: _Job, seconds: float) -> SeedReport:
        minutes = max(_TRAINING * seconds, _LEAST_TRAINING) / 60
        asked = {**self.settings, "minutes": minutes, "seed": job.seed}
        train_game(
            job.game,
            job.run.folder,
            asked,
            start=_start_for(job),
            threads=self.threads,
            monitor=self,
        )
        self._show(_TRAINING, "Playing")
        playing = math.inf if "iterations" in asked else _EXAMINING * seconds
        report = examine(job.run, job.game, job.seed, playing, self.threads)
        examined = _Examined(state=self._state(job.run), seconds=self.seconds, report=report)
        with replacing(_report_file(job.run)) as file:
            file.write(examined.model_dump_json().encode())
        return report

    def _kept_report(self, job: _Job) -> SeedReport | None:
        if not job.run.exists():
            return None
        try:
            job.run.game(job.game)
        except SparringError as error:
            raise type(error)(f"{error} For a new study, choose another --out.") from None
        with suppress(FileNotFoundError, ValidationError):
            kept = _Examined.model_validate_json(_report_file(job.run).read_bytes())
            if kept.state == self._state(job.run) and kept.seconds >= self.seconds:
                return kept.report
        return None

    def _state(self, run: Run) -> str:
        newest = [path.name for path in run.checkpoints()[-1:]]
        return repr(
            (run.record().id, newest, sorted((n, str(v)) for n, v in self.settings.items()))
        )


def _report_file(run: Run) -> Path:
    return run.folder.with_suffix(".json")


def _start_for(job: _Job) -> Start | None:
    """The earlier variant's network, if it fits."""
    if job.earlier:
        with suppress(SparringError):
            head_start = find_start(job.game, job.earlier.folder)
            return lambda game: head_start
    return None
