"""The games of the folder that the server runs in. Each is a file among the user's own data."""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

from fastapi import HTTPException
from platformdirs import user_data_path

from sparring.errors import SparringError
from sparring.web.catalogue import Catalogue
from sparring.web.saved import FORMAT, NewGame, SavedGame, Screen
from sparring.web.sitting import Sitting

MAX_GAMES = 1000  # past it, the oldest that is finished is deleted


class Shelf:
    def __init__(self, catalogue: Catalogue) -> None:
        here = hashlib.sha256(bytes(Path.cwd())).hexdigest()[:16]
        self._folder = user_data_path("sparring") / "games" / here
        self._catalogue, self._lock = catalogue, Lock()
        self._screens: dict[str, tuple[Sitting, Screen]] = {}  # by token
        for sitting in self._read():
            self._put(sitting)

    def __contains__(self, token: object) -> bool:
        return token in self._screens

    def screens(self) -> list[tuple[Sitting, Screen]]:
        """The last to have changed comes first."""
        return sorted(self._screens.values(), key=lambda each: each[0].saved.changed)[::-1]

    def find(self, token: str) -> tuple[Sitting, Screen]:
        if not (found := self._screens.get(token)):
            raise HTTPException(404, "There is no such game here. It may have been deleted.")
        return found

    def begin(self, choices: NewGame) -> Screen:
        game = self._catalogue.game(choices)
        seats = [choices.seats_of("here"), *([seat] for seat in choices.seats_of("link"))]
        screens = [Screen(seats=each) for each in seats]
        saved = SavedGame(
            choices=choices, name=game.name, options=dict(game.options), screens=screens
        )
        name = hashlib.sha256(screens[0].token.encode()).hexdigest()[:24]
        sitting = Sitting(saved, self._folder / f"{name}.json", self._catalogue)
        sitting.scene(screens[0])  # so that a game which cannot be played is not kept
        with self._lock:
            self._make_room()
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            sitting.save()
            self._put(sitting)
        return screens[0]

    def delete(self, sitting: Sitting) -> None:
        sitting.delete()
        for screen in sitting.saved.screens:
            self._screens.pop(screen.token, None)

    def _put(self, sitting: Sitting) -> None:
        self._screens |= {screen.token: (sitting, screen) for screen in sitting.saved.screens}

    def _make_room(self) -> None:
        sittings = list(dict.fromkeys(sitting for sitting, _ in self.screens()))
        if len(sittings) < MAX_GAMES:
            return
        if not (finished := [each for each in sittings if each.saved.finished]):
            raise SparringError(f"{MAX_GAMES:,} games are in progress. Finish or delete one first.")
        self.delete(finished[-1])

    def _read(self) -> Iterator[Sitting]:
        """A file that cannot be read is left as it is."""
        for file in self._folder.glob("*.json"):
            try:
                saved = SavedGame.model_validate_json(file.read_bytes())
            except OSError, ValueError:
                saved = None
            if saved and saved.format <= FORMAT:
                yield Sitting(saved, file, self._catalogue)
            else:
                logging.getLogger("sparring").warning(f"{file} is damaged, or of a newer version.")
