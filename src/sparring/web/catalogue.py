"""The runs that the server may read, and the agents that can be played."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock

from fastapi import HTTPException

from sparring.learn.agent import Agent
from sparring.runs.folder import Run

_FOLDER, _DEEPEST = Path("runs"), 3


class Catalogue:
    """The runs given or, without any, whichever are under runs/ at the time."""

    def __init__(self, given: Sequence[Path], rules: Path | None = None) -> None:
        self._given, self._rules = [Run(folder) for folder in given], rules
        self._lock, self._load = Lock(), lru_cache(maxsize=16)(self._load_anew)
        for run in self._given:
            run.record()

    def runs(self) -> dict[str, Run]:
        found = (
            Run(path) for depth in range(_DEEPEST) for path in _FOLDER.glob("*/" * depth + "*")
        )
        runs = self._given or sorted(filter(Run.exists, found), key=lambda run: run.folder)
        return {str(run.folder).encode(errors="replace").decode(): run for run in runs}

    def run(self, name: str) -> Run:
        """A request's name for a run is only ever looked up, and never opened as a path."""
        if not (run := self.runs().get(name)):
            raise HTTPException(404, f"There is no run {name[:200]!r} here.")
        return run

    def agent(self, name: str, simulations: int) -> Agent:
        """With the run's newest network."""
        run = self.run(name)
        with self._lock:  # loading a user's rules changes the interpreter's list of modules
            agent = self._load(run.folder, run.record().id, tuple(run.checkpoints()[-1:]))
        return agent.with_simulations(simulations)

    def _load_anew(self, folder: Path, *_version: object) -> Agent:
        built_in = Run(folder).record().game.built_in
        return Agent.load(folder, game=None if built_in else self._rules)
