"""A player that is a plain function from a position to a move's text."""

from collections.abc import Callable

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError, SparringError, locate
from sparring.native import Array
from sparring.play.player import CertainPlayer, position_in
from sparring.rules import Game, Position

type Bot = Callable[[Position], str]


class BotPlayer(CertainPlayer):
    """The bot gives whole moves. One of several actions is then played an action at a time."""

    def __init__(self, game: Game, bot: Bot, name: str = "") -> None:
        self.game, self._bot = game, bot
        self._name = name or getattr(bot, "__name__", type(bot).__name__)
        self._begun: dict[tuple[int, bytes], tuple[int, ...]] = {}  # by game and state: the rest

    @property
    def needs_history(self) -> bool:
        """For an agent that the bot may ask."""
        return bool(self.game.hidden)

    def act(self, roots: Batch) -> Array:
        games = roots.game.tolist() if "game" in roots else range(len(roots))
        actions = np.empty(len(roots), np.int64)
        for row, game in enumerate(games):
            position = position_in(self.game, roots, row)
            begun = self._begun.pop((game, position.state.tobytes()), None)
            actions[row], *rest = begun or self._ask(position)
            if rest:
                self._begun[game, position.after(actions[row]).state.tobytes()] = tuple(rest)
        return actions

    def _ask(self, position: Position) -> tuple[int, ...]:
        try:
            move = self._bot(position)
        except Exception as error:
            raise self._fault(f"failed. {locate(error)}", position) from error
        if not isinstance(move, str):
            raise self._fault(f"gave {move!r:.80}, and must give the text of a move.", position)
        try:
            return position.actions(move)
        except RulesError:
            raise
        except SparringError as error:
            raise self._fault(f"chose an illegal move. {error}", position) from error

    def _fault(self, what: str, position: Position) -> SparringError:
        shown = position.text if self.game.write_position else str(position)
        return SparringError(f"The bot {self._name} {what}\nThe position was:\n{shown}")
