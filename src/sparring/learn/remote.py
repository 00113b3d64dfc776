"""What a worker in another process does, on this machine or on Ray, and how it is sent jobs.

These pickles pass between processes of one run, and are never stored.
"""

import io
import pickle
from collections.abc import Callable
from typing import Any

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.packing import unpack_game
from sparring.rules.playthroughs import find_difference


class RemoteWorker:
    """It keeps nothing but the rules, so any can replace another."""

    def learn_rules(self, packed: bytes, playthroughs: Batch | None = None) -> None:
        self._game = unpack_game(packed)
        rules = rules_of(self._game)
        if playthroughs and find_difference(rules, playthroughs):
            raise SparringError("The rules behave differently there.")

    def run(self, job: bytes, *arguments: Any) -> Any:
        return _JobUnpickler(io.BytesIO(job), self._game).load()(*arguments)


def pack_job(job: Callable[..., Any], game: Game) -> bytes:
    file = io.BytesIO()
    _JobPickler(file, game).dump(job)
    return file.getvalue()


class _JobPickler(pickle.Pickler):
    """Leaves out the game and its machine code, which each worker has already."""

    def __init__(self, file: io.BytesIO, game: Game) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._known = {id(game): "game", id(rules_of(game)): "rules"}

    def persistent_id(self, value: Any) -> str | None:
        return self._known.get(id(value))


class _JobUnpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, game: Game) -> None:
        super().__init__(file)
        self._game = game

    def persistent_load(self, name: Any) -> Any:
        return self._game if name == "game" else rules_of(self._game)
