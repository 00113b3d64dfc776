"""When a run does what: by the clock or, with `iterations`, by the work done."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from sparring.learn.settings import Settings
from sparring.play.deadlines import Deadline
from sparring.runs.progress import Progress

_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.7  # the learning rate falls in a line over this much of the schedule's end
_SHORTEST_ITERATION, _LONGEST_ITERATION = 0.2, 5.0  # seconds
_SAVE_SECONDS = 20
TURNOVERS = 15  # how often the games in flight are replaced in a run, at the least
_EVALUATION_SHARE = 0.02  # of the time
_LAST_EVALUATION = 0.05  # its most, as a share of the budget; an earlier one has a quarter of that
_LAST_EVALUATION_SECONDS = 0.25, 20.0  # the least and the most that this comes to
_EVALUATIONS = 10  # in a run of fixed work


class Schedule:
    """Keeps `progress` up to date. With fixed work, only saving depends on the clock."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self._timed = settings.iterations is None
        if progress.budget != settings.budget:
            progress.budget, progress.finished = settings.budget, False
            progress.schedule_start = getattr(progress, settings.budget[0])
            progress.schedule_steps = 0
        self._saving = 0.0  # seconds that the last save took
        self._is_done = False
        self.start(Event())

    def start(self, interrupted: Event) -> None:
        """Start the clock, from where the run's own left off."""
        self._interrupted = interrupted
        self._origin = time.monotonic() - self._progress.seconds
        self._saved_at = self._progress.seconds

    def fraction(self) -> float:
        """How much of the whole budget is spent."""
        return self._spent() / self._progress.budget[1]

    def is_over(self) -> bool:
        """Whether to cut the iteration short. Fixed work never is, so that it can be repeated."""
        return self._timed and (self._interrupted.is_set() or self._seconds_left() <= 0)

    def is_ending(self) -> bool:
        """Whether this iteration is the last of a timed run."""
        return self._timed and self._is_spent()

    def affordable(self, seconds_each: float, most: int) -> int:
        """How many games to have under way, so that they end often in what there is of the run.

        Before anything has been timed, `seconds_each` is infinite.
        """
        if not self._timed:
            return most
        budget = self._progress.budget[1] - self._progress.schedule_start
        seconds = min(budget / TURNOVERS, 0.5 + self._now() / 2)
        return int(min(seconds / seconds_each, most))

    def end(self) -> Deadline:
        """For work that is worth nothing unless it is completed."""
        grace = _LAST_EVALUATION / 2 * self._progress.budget[1]
        return (
            Deadline(self._seconds_left() + grace, self._interrupted) if self._timed else Deadline()
        )

    def is_well_under_way(self) -> bool:
        return self._through() > 0.2

    def new_iteration(self) -> Callable[[int], bool]:
        """Start one. The function says, given the moves played in it, whether to stop playing."""
        if not self._timed:
            return lambda moves: moves >= self._settings.moves
        deadline = self.deadline()
        return lambda moves: deadline()

    def deadline(self, shortest: float = 0, longest: float = math.inf) -> Deadline:
        """For an iteration that starts now. The network changes fastest at first."""
        if not self._timed:
            return Deadline()
        left = self._seconds_left()
        usual = min(0.25 + self._now() / 80, _LONGEST_ITERATION, left / 3, longest)
        return Deadline(max(usual, min(shortest, left)), self._interrupted)

    def remaining(self) -> float:
        """The share of the learning rate's schedule that is still ahead."""
        return max(0.0, 1 - self._through())

    def next_rate(self) -> float:
        """Count a gradient step, and return its learning rate."""
        self._progress.steps += 1
        self._progress.schedule_steps += 1
        warmth = self._progress.schedule_steps / _WARM_UP_STEPS
        decay = max(0.02, self.remaining() / _DECAY_SHARE)
        return self._settings.learning_rate * min(1, warmth, decay)

    def finish(self) -> None:
        """With this iteration, since nothing is left to learn."""
        self._is_done = True

    def end_iteration(self) -> None:
        progress = self._progress
        progress.iteration, progress.seconds = progress.iteration + 1, self._now()
        progress.finished = self._is_done or self._is_spent()

    def is_time_to_evaluate(self) -> bool:
        progress = self._progress
        if progress.finished or not self._timed:
            every = max(1, int(progress.budget[1]) // _EVALUATIONS)
            return progress.finished or (progress.iteration - 1) % every == 0
        due = progress.evaluated_at + progress.evaluating / _EVALUATION_SHARE
        room = self._seconds_left() > 4 * progress.evaluating  # or it would delay the last one
        return progress.seconds >= due and room and not self._interrupted.is_set()

    @contextmanager
    def evaluating(self) -> Iterator[Deadline]:
        progress, start = self._progress, self._now()
        least, most = _LAST_EVALUATION_SECONDS
        seconds = min(max(_LAST_EVALUATION * progress.budget[1], least), most)
        seconds /= 1 if progress.finished else 4
        yield Deadline(seconds, self._interrupted) if self._timed else Deadline()
        progress.seconds = progress.evaluated_at = self._now()
        progress.evaluating = progress.seconds - start

    def is_time_to_save(self) -> bool:
        return self._now() - self._saved_at >= _SAVE_SECONDS

    @contextmanager
    def saving(self) -> Iterator[None]:
        self._saved_at = self._now()
        yield
        self._saving = self._now() - self._saved_at

    def _is_spent(self) -> bool:
        return self._seconds_left() < _SHORTEST_ITERATION if self._timed else self.fraction() >= 1

    def _now(self) -> float:
        return time.monotonic() - self._origin

    def _spent(self) -> float:
        return self._now() if self._timed else self._progress.iteration

    def _through(self) -> float:
        """How much of the learning rate's schedule is behind us."""
        start, end = self._progress.schedule_start, self._progress.budget[1]
        return (self._spent() - start) / (end - start)

    def _seconds_left(self) -> float:
        """Before the last evaluation and save have to start."""
        return self._progress.budget[1] - self._now() - self._progress.evaluating - self._saving
