"""Progress on standard error: a live bar on a terminal, and otherwise a line now and then."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Self

from numba.core import event
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sparring.learn.curves import ending_in

_SECONDS_BETWEEN_LINES = 10


def error_console(quiet: bool = False) -> Console:
    # No markup: paths and names are the user's own text.
    return Console(
        stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    given = False  # once is enough for a process

    def on_start(self, _: Any) -> None:
        if not _CompilationNotice.given:
            _CompilationNotice.given = True
            error_console().print("Compiling. The result is cached, so this happens only once.")

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def announcing_compilation(quiet: bool = False) -> Iterator[None]:
    """Say so if Numba has to compile something that it has no cache of."""
    if quiet:
        yield
        return
    with event.install_listener("numba:run_pass", _CompilationNotice()):
        yield


class Display:
    """Shows how much of a job is done, with a few lines of detail."""

    def __init__(self, quiet: bool = False) -> None:
        self._console = error_console(quiet)
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._shown = time.monotonic()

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
            self._live.update("", refresh=True)

    def show(self, fraction: float, *details: str) -> None:
        terminal, now = self._console.is_terminal, time.monotonic()
        if now - self._shown < (0.1 if terminal else _SECONDS_BETWEEN_LINES):
            return
        self._shown, percent = now, f"{min(fraction, 1):4.0%}"
        if terminal:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(ProgressBar(total=1, completed=fraction, width=40), percent)
            self._live.update(Group(bar, *map(Text, details)), refresh=True)
        else:
            self.note(" | ".join([percent, *details]))


class TrainingDisplay(Display):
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


def describe_score(score: float, interval: tuple[float, float]) -> str:
    return f"{score:.1%} ({interval[0]:.0%} to {interval[1]:.0%})"


def describe_evaluation(evaluation: Mapping[str, Any]) -> str:
    if any(isinstance(figure, float) for figure in evaluation.values()):
        return ", ".join(f"{name} {figure:.3f}" for name, figure in evaluation.items())
    scores = (
        f"{name} {describe_score(r['score'], r['interval'])}" for name, r in evaluation.items()
    )
    return f"score without search: {', '.join(scores) or 'not yet measured'}"
