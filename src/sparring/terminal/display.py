"""Progress on standard error: a live bar on a terminal, and otherwise a line now and then."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from types import TracebackType
from typing import Any, Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from sparring.learn.monitor import Monitor
from sparring.rules.results import points_text
from sparring.runs.curves import ending_in

_SECONDS_BETWEEN_LINES = 2, 10  # at first, and later
_SECONDS_UNSEEN = 0.5


@cache
def error_console(quiet: bool = False) -> Console:
    # No markup: paths and names are the user's own text.
    return Console(
        stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


@contextmanager
def announcing_compilation(quiet: bool = False) -> Iterator[None]:
    """Say so if Numba has to compile something that it has no cache of."""
    from numba.core import event  # which takes a quarter of a second to load

    class Notice(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            _say_compiling(quiet)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:run_pass", Notice()):
        yield


@cache  # once is enough for a process
def _say_compiling(quiet: bool) -> None:
    error_console(quiet).print("Compiling. The result is cached, so this happens only once.")


class Display:
    """Shows how much of a job is done, with a few lines of detail.

    Until it is told any, a terminal shows a spinner and the seconds that have passed.
    """

    def __init__(self, quiet: bool = False) -> None:
        self._console = error_console(quiet)
        self._start = self._shown = time.monotonic()
        self._spinner = Spinner("dots")
        self._content: RenderableType | None = None
        self._live = Live(
            console=self._console, transient=True, redirect_stdout=False, get_renderable=self._draw
        )

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._live.stop()

    def note(self, text: str) -> None:
        self._console.print(text)

    def clear(self) -> None:
        """Take the bar away, so that a line can go to standard output."""
        if self._console.is_terminal:
            self._content = ""
            self._live.refresh()

    def show(self, fraction: float, *details: str) -> None:
        terminal, now = self._console.is_terminal, time.monotonic()
        if now - self._shown < (
            0.1 if terminal else _SECONDS_BETWEEN_LINES[self._shown > self._start]
        ):
            return
        self._shown, percent = now, f"{min(fraction, 1):4.0%}"
        if terminal:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(ProgressBar(total=1, completed=fraction, width=40), percent)
            self._content = Group(bar, *map(Text, details))
        else:
            self.note(" | ".join([percent, *details]))

    def _draw(self) -> RenderableType:
        if self._content is not None:
            return self._content
        seconds = time.monotonic() - self._start
        self._spinner.update(text=f"Working, {seconds:.0f} s")
        return self._spinner if seconds > _SECONDS_UNSEEN else ""


class TrainingDisplay(Display, Monitor):
    def __init__(self, quiet: bool = False, episodes: str = "games") -> None:
        super().__init__(quiet)
        self._episodes = episodes  # what they are called

    def show_iteration(
        self, fraction: float, line: Mapping[str, Any], evaluation: Mapping[str, Any]
    ) -> None:
        minutes, seconds = divmod(round(line["seconds"]), 60)
        unit, speed = next(iter(ending_in(line, "_per_second").items()))
        work = f"{minutes}:{seconds:02}  {line['games']:,} {self._episodes}  {speed:,.0f} {unit}/s"
        if losses := ending_in(line, "_loss"):
            work += f"  loss {', '.join(f'{loss:.3f} {name}' for name, loss in losses.items())}"
        self.show(fraction, work, describe_evaluation(evaluation))


@contextmanager
def watching(quiet: bool = False, episodes: str = "games") -> Iterator[Monitor]:
    """All that training shows."""
    with announcing_compilation(quiet), TrainingDisplay(quiet, episodes) as display:
        yield display


def describe_score(score: float, interval: tuple[float, float], points: bool = False) -> str:
    low, high = interval
    if points:
        return f"{points_text(score)} points ({points_text(low)} to {points_text(high)})"
    digits = int(high - low < 0.05)
    return f"{score:.1%} ({low:.{digits}%} to {high:.{digits}%})"


def describe_evaluation(evaluation: Mapping[str, Any]) -> str:
    results = {name: each for name, each in evaluation.items() if isinstance(each, dict)}
    scores = [
        f"{name} {describe_score(r['score'], r['interval'], 'points' in r)}"
        for name, r in results.items()
    ]
    measures = [
        f"{name} {each:{'.3g' if abs(each) < 0.1 else '.3f'}}"
        for name, each in evaluation.items()
        if name not in results
    ]
    texts = [f"score without search: {', '.join(scores)}"] if scores else []
    texts += [", ".join(measures)] if measures else []
    return "; ".join(texts) or "not yet measured"
