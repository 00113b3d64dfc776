"""One position of a game, in the notation that people read and type."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import shorten

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of
from sparring.rules.game import CHANCE, DEAL, Game
from sparring.rules.plain import PlainState, run_rule


@dataclass(frozen=True, eq=False)
class Position:
    """An immutable position. Start from `Position.read(game)`, and `play` on from there."""

    game: Game
    state: Array = field(repr=False)  # uint64 [words]
    ply: int = 0

    @staticmethod
    def read(game: Game, text: str = "") -> Position:
        """The position in the game's notation, or after these moves; with no text, the start."""
        position = Position(game, rules_of(game).start.copy())
        try:
            if game.read_position and text.strip():
                game.read_position(text.strip(), PlainState(game, position.state))
                return position
            moves = re.findall(r"[^\s,;]+", text)
            # Moves of one character each may be run together, but then all of them are: in
            # "4453 1", the 1 is more likely a score or another column than a move.
            if len(moves) == 1 and all(len(move) == 1 for move in position.moves):
                moves = list(moves[0])
            for move in moves:
                position = position.play(move)
        except ValueError as error:
            raise SparringError(
                f"{text[:200]!r} is not a position of {game.name}. {error}"
            ) from error
        return position

    @property
    def over(self) -> bool:
        return self.mover == OVER

    @property
    def mover(self) -> int:
        """The seat to move, from 0; negative when chance moves or the game is over."""
        return int(self.turn.mover[0])

    @property
    def scores(self) -> list[float]:
        """Each seat's result, from -1 to 1; zeros until the game is over."""
        return self.turn.scores[0].tolist()

    @cached_property
    def turn(self) -> Batch:
        """This position as a batch of one, from `Rules.inspect`."""
        return rules_of(self.game).inspect(self.state[None], self.ply)

    @cached_property
    def moves(self) -> dict[str, int]:
        """The action of each legal move, by its text. Chance outcomes are counted from 1."""
        game = self.game
        if len(game.parts) > 1:
            raise SparringError(
                f"The moves of {game.name} have several parts, so cannot be listed."
            )
        actions = np.flatnonzero((self.turn.odds if self.mover == CHANCE else self.turn.legal)[0])
        if game.move_text is None or self.mover == CHANCE:
            return {str(action + 1): action for action in actions.tolist()}
        state = PlainState(game, self.state.copy())
        return {
            run_rule(game, game.move_text, state, action): action for action in actions.tolist()
        }

    def play(self, move: str) -> Position:
        """The position after a move, in either letter case."""
        action = self._find(move.strip())
        if action is not None:
            return self.after(action)
        if self.over or self.mover == DEAL:
            reason = "the game is over" if self.over else "a random deal comes first"
        else:
            reason = shorten(f"the legal moves are {', '.join(self.moves)}", 300)
        raise SparringError(f"Move {self.ply + 1} cannot be {move[:40]!r}: {reason}.")

    def after(self, action: int) -> Position:
        """The position after an action, a chance outcome or a deal's seed, unchecked."""
        return Position(
            self.game, rules_of(self.game).step(self.state[None], action)[0], self.ply + 1
        )

    def __str__(self) -> str:
        state = PlainState(self.game, self.state.copy())
        return run_rule(self.game, self.game.draw, state) if self.game.draw else str(state)

    def _find(self, move: str) -> int | None:
        if move in self.moves:
            return self.moves[move]
        alike = [action for text, action in self.moves.items() if text.lower() == move.lower()]
        return alike[0] if len(alike) == 1 else None
