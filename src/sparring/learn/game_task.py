"""Learning a game: which learner, which model, which workers, and what it starts from."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sparring.errors import SparringError
from sparring.games.loading import load_function
from sparring.learn.choosing import choose_learner, needs_memory
from sparring.learn.connecting import ray_pool
from sparring.learn.head_start import HeadStart
from sparring.learn.learner import Context, Learner
from sparring.learn.monitor import Monitor
from sparring.learn.plan import Task
from sparring.learn.processes import ProcessPool
from sparring.learn.registry import find_learner
from sparring.learn.settings import Settings
from sparring.learn.sizing import OWN, GameSettings
from sparring.learn.workers import WorkerPool
from sparring.nets.custom import UsersModel
from sparring.nets.model import Model
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.pace import describe_running
from sparring.runs.folder import Run
from sparring.runs.record import GameRecord, learned_game

_ADVICE = " `sparring check` says how."


class GameTask(Task):
    def __init__(
        self,
        game: Game,
        network: Callable[..., Any] | Path | None = None,
        start: HeadStart | None = None,
        ray: str | None = None,
        device: str = "cpu",
    ) -> None:
        """`network` makes the user's own module, or is the file that defines such a function."""
        self.game, self.record = game, GameRecord.of(game)
        self._network, self._start, self._ray, self._device = network, start, ray, device
        self._learned = game  # as the learner takes it, once `choose_settings` has named that
        self._plays_games = True
        self._own_models: dict[Game, Model] = {}
        files = {"rules": game.source, "networks": network}
        self.files = {kind: file for kind, file in files.items() if isinstance(file, Path)}

    def require_same(self, run: Run) -> None:
        run.game(self.game)

    def origins(self) -> dict[str, str]:
        """Only the last part of a path, since a run may be given to others."""
        origins = {"from": Path(self._start.source).name} if self._start else {}
        if self._network is not None:
            name = getattr(self._network, "name", None) or getattr(self._network, "__name__", OWN)
            origins["network"] = f"{name} of {self._own_model.cost.weights:,} weights"
        return origins

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        inherited: Mapping[str, Any] = self._start.settings if self._start else {}
        teaching = {"solve": False} if self._start else {}  # a table has no use for a start
        needed = {"learner": inherited["learner"]} if "learner" in inherited else {}
        name = choose_learner(self.game, {**teaching, **needed, **asked})
        kind = find_learner(name).settings_class
        inherited = {key: value for key, value in inherited.items() if key in kind.model_fields}
        asked = {**inherited, **asked, "learner": name}
        self._learned = learned_game(self.game, {"learner": name})
        self._plays_games = issubclass(kind, GameSettings)
        if "memory" in kind.model_fields:
            asked["memory"] = needs_memory(self._learned, name, asked)
            self._learned = learned_game(self.game, asked)
        own = self._own_model if asked.get("network") == OWN else None
        return kind.choose(self._learned, threads, asked, self._device != "cpu", own)

    def worker_pool(self, threads: int, monitor: Monitor) -> WorkerPool:
        rules = rules_of(self._learned)
        monitor.note(describe_running(rules) + _ADVICE * bool(rules.python))
        if self._ray is not None:
            monitor.note("Starting the workers on Ray.")
            return ray_pool(self._ray, self._learned, threads, monitor.note)
        if rules.python - {"measure"} and self._plays_games:
            try:
                return ProcessPool(threads, self._learned)
            except SparringError as error:
                monitor.note(f"{error}. So they run on one core.")
        # While one of a core's two threads waits for the GPU, the other searches.
        return super().worker_pool(threads * (1 if self._device == "cpu" else 2), monitor)

    def learner(self, settings: Settings, context: Context) -> Learner[Any]:
        if not isinstance(settings, GameSettings):  # so it has no network
            return find_learner(settings.learner)(self._learned, settings, context)
        own = self._own_model if settings.network == OWN else None
        model = settings.model(self._learned, own)
        learner = find_learner(settings.learner)(model, settings, context, self._device)
        if self._start:
            self._start.give_to(learner)
        return learner

    @property
    def _own_model(self) -> Model:
        if self._learned not in self._own_models:
            self._own_models[self._learned] = UsersModel(self._learned, self._network_function())
        return self._own_models[self._learned]

    def _network_function(self) -> Callable[..., Any]:
        if self._network is None:
            raise SparringError(
                "Training a network of one's own needs its code, which a run does not hold. "
                "Give it with --set network=FILE.py, or network= in Python."
            )
        if isinstance(self._network, Path):
            return load_function(self._network, "network")
        return self._network
