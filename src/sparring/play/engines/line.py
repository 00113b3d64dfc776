"""A game so far, as an engine is told it."""

from dataclasses import dataclass
from typing import NamedTuple

from sparring.play.engines.dialects import must_pass
from sparring.rules import Position
from sparring.rules.compiled import rules_of


class PlayedMove(NamedTuple):
    seat: int
    text: str
    forced_pass: bool


@dataclass(frozen=True)
class MoveLine:
    position: Position  # after the moves
    moves: tuple[PlayedMove, ...] = ()
    actions: tuple[int, ...] = ()  # a move may take several

    def extended(self, actions: tuple[int, ...]) -> MoveLine:
        """With further actions, which end with a whole move."""
        position, moves, text = self.position, list(self.moves), ""
        rules = rules_of(position.game)
        for action in actions:
            text += position.text_of(action)
            following = position.after(action)
            goes_on = rules.continuing(following.state[None])[0]
            if not goes_on or following.mover != position.mover:
                moves.append(PlayedMove(position.mover, text, must_pass(position)))
                text = ""
            position = following
        return MoveLine(position, tuple(moves), self.actions + actions)
