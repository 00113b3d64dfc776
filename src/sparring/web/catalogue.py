"""The runs that the server may read, and the agents that can be played."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from threading import Lock

from fastapi import HTTPException

from sparring.apps.prompt_agent import PromptAgent
from sparring.errors import unknown
from sparring.games.loading import BUILT_IN, load_game
from sparring.learn.agent import Agent
from sparring.rules import Game
from sparring.runs.folder import STUDY_PAGE, STUDY_RECORD, Run
from sparring.web.saved import NewGame

_FOLDER, _DEEPEST = Path("runs"), 3


class Catalogue:
    """The runs and studies given or, without any, whichever are under runs/ at the time."""

    def __init__(self, given: Sequence[Path], rules: Path | None = None) -> None:
        self._given, self._rules = [folder.expanduser() for folder in given], rules
        self._lock, self._load = Lock(), lru_cache(maxsize=16)(self._load_anew)
        for folder in filterfalse(_is_study, self._given):
            Run(folder).record()

    def runs(self) -> dict[str, Run]:
        runs = {name: Run(folder) for name, folder in self._folders().items()}
        return {
            name: run
            for name, run in runs.items()
            if run.exists() or (self._given and not _is_study(run.folder))
        }

    def studies(self) -> dict[str, Path]:
        """The page of each that has one."""
        folders = self._folders().items()
        pages = {name: folder / STUDY_PAGE for name, folder in folders if _is_study(folder)}
        return {name: page for name, page in pages.items() if page.is_file()}

    def _folders(self) -> dict[str, Path]:
        found = (path for depth in range(1, _DEEPEST + 1) for path in _FOLDER.glob("*/" * depth))
        folders = self._given or sorted(found)
        return {str(folder).encode(errors="replace").decode(): folder for folder in folders}

    def run(self, name: str) -> Run:
        """A request's name for a run is only ever looked up, and never opened as a path."""
        if not (run := self.runs().get(name)):
            raise HTTPException(404, f"There is no run {name[:200]!r} here.")
        return run

    def game(self, choices: NewGame) -> Game:
        if choices.run is not None:
            return self._agent(choices.run).game
        if choices.game not in BUILT_IN:
            raise unknown("game", choices.game[:200], BUILT_IN)
        return load_game(choices.game)

    def opponent(self, choices: NewGame) -> Agent:
        agent = Agent(self.game(choices)) if choices.run is None else self._agent(choices.run)
        if choices.simulations is None:
            return PromptAgent(agent)
        return agent.with_simulations(choices.simulations)

    def _agent(self, name: str) -> Agent:
        """With the run's newest network."""
        run = self.run(name)
        with self._lock:  # loading a user's rules changes the interpreter's list of modules
            return self._load(run.folder, run.record().id, tuple(run.checkpoints()[-1:]))

    def _load_anew(self, folder: Path, *_version: object) -> Agent:
        built_in = Run(folder).record().game.built_in
        return Agent.load(folder, game=None if built_in else self._rules)


def _is_study(folder: Path) -> bool:
    return (folder / STUDY_RECORD).is_file()
