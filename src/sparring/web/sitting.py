"""One game in the browser. It is held here, so that a page gets only what its seats may know."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from threading import RLock

from fastapi import HTTPException

from sparring.apps.pdn import GAME_TYPES
from sparring.apps.table import Table
from sparring.errors import SparringError
from sparring.files import replacing
from sparring.rules.results import points_text
from sparring.rules.sides import sides_of
from sparring.web.catalogue import Catalogue
from sparring.web.saved import SavedGame, Screen
from sparring.web.scene import Json, choices_of, log_of, picture_of

_MOST_BROWSERS = 20  # that a screen remembers


class Sitting:
    def __init__(self, saved: SavedGame, file: Path, catalogue: Catalogue) -> None:
        self.saved, self.lock = saved, RLock()
        self._file, self._catalogue, self._is_deleted = file, catalogue, False
        self._last_request: object = None

    @cached_property
    def table(self) -> Table:
        """Only within `lock`. The moves are played again when the game is first opened."""
        saved = self.saved
        table = Table(
            self._catalogue.opponent(saved.choices), saved.choices.seats_of("here", "link")
        )
        if table.game.name != saved.name or not saved.options.items() <= table.game.options.items():
            raise SparringError(
                f"{saved.choices.run} is now a run of another game: {table.game!r}."
            )
        try:
            for actions in saved.turns:
                table.add_actions(actions)
        except SparringError as error:
            raise SparringError(f"The rules of {saved.name} have changed. {error}") from error
        return table

    @property
    def is_on_one_screen(self) -> bool:
        """Otherwise hints and taking back would be at someone else's expense."""
        return sum(bool(screen.seats) for screen in self.saved.screens) < 2

    @property
    def stamp(self) -> str:
        """Changes whenever a scene may have."""
        return f"{self.saved.version}.{sum(bool(each.browsers) for each in self.saved.screens)}"

    def note_visit(self, screen: Screen, browser: str) -> None:
        if browser not in screen.browsers:
            with self.lock:
                screen.browsers = [*screen.browsers, browser][-_MOST_BROWSERS:]
                self.save()

    def play(self, screen: Screen, version: int, move: str | list[int]) -> None:
        """A page sends its move again if the answer was lost, which must do no harm."""
        if self._last_request == (screen.token, version, move):
            return
        with self._changing(version) as table:
            position = table.position
            if not position.over and position.mover not in screen.seats:
                raise SparringError("It is not your turn.")
            table.play(move if isinstance(move, str) else position.text_of_parts(move))
            self._last_request = screen.token, version, move

    def advance(self, version: int) -> None:
        """Every page of the game asks for this, and only the first is heeded."""
        with self.lock:
            if version == self.saved.version:
                with self._changing(version) as table:
                    table.advance()

    def undo(self, screen: Screen, version: int) -> None:
        with self._changing(version) as table:
            if not self._may_undo(screen):
                raise SparringError("A move cannot be taken back from another person.")
            table.undo()
            kept = self.saved.outlook.items()
            self.saved.outlook = {n: value for n, value in kept if n <= len(table.turns)}

    def record(self) -> str:
        with self.lock:
            if self.table.game.hidden and not self.table.position.over:
                raise SparringError("The moves stay hidden until the game is over.")
            return self.table.record()

    def scene(self, screen: Screen, seat: int | None = None, step: int | None = None) -> Json:
        """As `seat` sees it, if the screen has several. A finished game has any `step`."""
        with self.lock:
            table, looker = self.table, self._looker(screen, seat)
            position, names = table.position, self._names(screen)
            scene = self._outline(screen) | {"seat": looker}
            if position.over:
                scene["result"] = table.result(names)
            elif position.mover in screen.seats and position.mover != looker:
                return scene | {"handover": position.mover}
            if looker is None:
                return scene
            shown = table.up_to(step) if position.over and step is not None else table
            score = table.score(shown.position)
            scene |= picture_of(shown, looker) | {
                "step": len(shown.turns),
                "mover": shown.position.mover,
                "score": list(map(points_text, score)) if score else None,
                "log": log_of(shown, looker, names),
            }
            return scene | (choices_of(position) if position.mover in screen.seats else {})

    def _looker(self, screen: Screen, seat: int | None) -> int | None:
        """Whose view a screen gets. Among secrets, a shared one changes hands only when it asks."""
        table, position = self.table, self.table.position
        is_secret = table.game.hidden and not position.over
        if not is_secret and position.mover in screen.seats:
            return position.mover
        if seat in screen.seats:
            return seat
        if is_secret and table.people and len(screen.seats) != 1:
            return None
        return screen.seats[0] if screen.seats else 0

    def _names(self, screen: Screen) -> list[str]:
        sides = enumerate(sides_of(self.table.game))
        return ["you" if screen.seats == [seat] else side.name for seat, side in sides]

    def unopened(self) -> dict[int, str]:
        """By seat, the tokens that still have to be sent to someone. Later each is a secret."""
        return {each.seats[0]: each.token for each in self.saved.screens[1:] if not each.browsers}

    def save(self) -> None:
        if not self._is_deleted:
            with replacing(self._file) as file:
                file.write(self.saved.model_dump_json().encode())

    def delete(self) -> None:
        with self.lock:
            self._file.unlink(missing_ok=True)
            self._is_deleted = True

    @contextmanager
    def _changing(self, version: int) -> Iterator[Table]:
        with self.lock:
            saved, table = self.saved, self.table
            if version != saved.version:
                raise HTTPException(409, "The game had moved on, so that was not done. Look again.")
            yield table
            saved.turns, saved.finished = table.actions(), table.position.over
            saved.version, saved.changed = version + 1, datetime.now(UTC)
            self.save()

    def _may_undo(self, screen: Screen) -> bool:
        is_all = set(screen.seats) == self.table.people
        return is_all and not (self.table.game.hidden and screen.seats[1:])

    def _outline(self, screen: Screen) -> Json:
        """All that gives nothing away."""
        table, game, position = self.table, self.table.game, self.table.position
        is_first = screen is self.saved.screens[0]
        return {
            "version": self.saved.version,
            "stamp": self.stamp,
            "choices": self.saved.choices.model_dump(),
            "game": {
                "name": game.name,
                "description": game.description,
                "sides": [side._asdict() for side in sides_of(game)],
                "unit": game.view.unit,
                "actions": game.mask_size,
                "contest": game.seats > 1 and not game.measures,
                "points": table.results.is_points,
                "suffix": "pdn" if game.name in GAME_TYPES else "txt",
            },
            "seats": screen.seats,
            "turns": len(table.turns),
            "mover": position.mover,
            "advancing": table.is_waiting,
            "is_first": is_first,
            "invited": list(self.unopened()) if is_first else [],
            "can_advise": self.is_on_one_screen,
            "can_undo": table.can_undo and self._may_undo(screen),
            "can_save": bool(table.turns) and (position.over or not game.hidden),
        }
