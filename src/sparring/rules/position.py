"""One position of a game, in the notation that people read and type."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import shorten
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError, SparringError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.calls import DEAL_SEEDS
from sparring.rules.compiled import rules_of
from sparring.rules.drawing import default_drawing, view_drawing
from sparring.rules.game import CHANCE, DEAL, Game, arity
from sparring.rules.plain import PlainState, action_text, authored_state, read_with, run_rule
from sparring.rules.referee import breach
from sparring.rules.survey import cut_short_result
from sparring.rules.transcript import Transcript

MAX_MOVES = 100_000  # in one position, counting the unfinished ones


def moves_in(game: Game, text: str) -> list[str]:
    return re.findall(r"[^\s,;]+" if game.separator == " " else r"[^\s;][^;]*", text)


@dataclass(frozen=True, eq=False)
class Position:
    """An immutable position. Start from `Position.read(game)`, and `play` on from there."""

    game: Game
    state: Array = field(repr=False)  # uint64 [words]
    ply: int = 0  # the actions and chance events so far
    played: int = 0  # likewise, but a move of several actions counts once
    history: tuple[int, ...] | None = field(default=None, repr=False)  # each ply's action, if known

    @staticmethod
    def read(game: Game, text: str = "") -> Position:
        """The position in the game's notation, or after these moves; with no text, the start."""
        position = Position(game, rules_of(game).start.copy(), history=())
        if not (moves := moves_in(game, text)):
            return position
        try:
            transcript = Transcript(position, moves)
            if game.read_position and not transcript.begins_with_a_move():
                state = position.state.copy()
                read_with(game, game.read_position, text.strip(), PlainState(game.dtype, state))
                return Position(game, state)
            return transcript.play()
        except RulesError:
            raise
        except ValueError as error:
            raise SparringError(
                f"{text[:200]!r} is not a position of {game.name}. {error}"
            ) from error

    @property
    def over(self) -> bool:
        return self.mover == OVER

    @property
    def cut_short(self) -> bool:
        """Whether `max_length` has ended the game, and not the rules."""
        return bool(rules_of(self.game).is_cut_short(self.state[None], self.ply)[0])

    @property
    def mover(self) -> int:
        """The seat to move, from 0; negative when chance moves or the game is over."""
        return int(self.turn.mover[0])

    @property
    def listed(self) -> bool:
        """Whether a seat is to move, and `moves` has its choices."""
        return self.mover >= 0 and not self._unlisted

    @property
    def scores(self) -> list[float]:
        """Each seat's result; zeros until the game is over."""
        if self.cut_short:
            return [cut_short_result(rules_of(self.game))] * self.game.seats
        return self.turn.scores[0].tolist()

    @property
    def observation(self) -> Array:
        """What the mover sees, in the game's shape."""
        if self.mover < 0:
            raise SparringError("No seat is to move, so there is no observation.")
        seen = rules_of(self.game).observe(self.state[None], self.mover)
        return seen.reshape(self.game.observation_shape)

    @property
    def text(self) -> str:
        """The position in the game's notation."""
        if self.game.write_position is None:
            raise SparringError(f"{self.game.name} has no notation for positions but their moves.")
        return run_rule(self.game, self.game.write_position, self.record())

    @cached_property
    def turn(self) -> Batch:
        """This position as a batch of one, from `Rules.inspect`."""
        return rules_of(self.game).inspect(self.state[None], self.ply)

    @cached_property
    def moves(self) -> dict[str, tuple[int, ...]]:
        """The actions of each legal move or chance outcome, by its text."""
        if len(self.game.parts) > 1 and self.mover >= 0:
            raise SparringError(
                f"The moves of {self.game.name} have several parts, so cannot be listed."
            )
        moves: dict[str, tuple[int, ...]] = {}
        begun: list[tuple[Position, str, tuple[int, ...]]] = [(self, "", ())]
        for position, start, earlier in begun:
            for action, part, following in position._branches():
                if following:
                    begun.append((following, start + part, (*earlier, action)))
                elif start + part in moves:
                    raise breach(self.game, "move_text", f"calls two moves {start + part!r}")
                else:
                    moves[start + part] = (*earlier, action)
            if len(begun) + len(moves) > MAX_MOVES:
                raise SparringError(f"A position has over {MAX_MOVES:,} moves: too many to list.")
        return moves

    def find(self, move: str) -> list[str]:
        """The legal moves that this text may mean, with any exact one first."""
        typed, loosely = move.strip(), self.game.match_move
        if self.game.find_actions and self.mover >= 0:
            return self._found_by(self.game.find_actions, typed)
        if read := self._found_by_parts(typed):
            return read
        found = [
            text
            for text in self.moves
            if text.lower() == typed.lower()
            or (loosely and run_rule(self.game, loosely, typed, text))
        ]
        return sorted(found, key=lambda text: (text != typed, text.lower() != typed.lower()))

    def name(self, move: str) -> str:
        """The full text of the one legal move that is meant."""
        if self._unlisted:
            return self.text_of(self._read_unlisted(move.strip()))
        if move in self.moves:
            return move
        found = self.find(move)
        found = [text for text in found if text.lower() == move.strip().lower()] or found
        if len({self.after(*self.moves[text]).state.tobytes() for text in found}) == 1:
            return found[0]
        raise SparringError(self.refusal(move))

    def refusal(self, move: str) -> str:
        """Why this text does not name one legal move."""
        if self.over:
            reason = "the game is over"
        elif found := self.find(move):
            reason = shorten(f"it could be {' or '.join(found)}", 300)
        else:
            reason = shorten(f"the legal moves are {', '.join(self.moves)}", 300)
        return self._cannot_be(move, reason)

    def play(self, move: str) -> Position:
        """The position after a whole move, in either letter case."""
        return self.after(*self.actions(move))

    def actions(self, move: str) -> tuple[int, ...]:
        """Of the one legal move that is meant."""
        if self._unlisted:
            return (self._read_unlisted(move.strip()),)
        return self.moves[self.name(move)]

    def text_of(self, action: int) -> str:
        return action_text(self.game, self.record(), action, self.mover)

    def text_of_parts(self, parts: Sequence[int]) -> str:
        """Of a seat's legal move, given as a choice for each part."""
        if self.mover < 0 or (action := self._legal_action(parts, self.game.parts)) is None:
            raise SparringError(self._cannot_be(str(parts), "it is not legal"))
        return self.text_of(action)

    def after(self, *actions: int) -> Position:
        """The position after a move's actions, a chance outcome or a deal's seed, unchecked."""
        states = self.state[None]
        for action in actions:
            states = rules_of(self.game).step(states, action)
        history = None if self.history is None else self.history + actions
        return Position(self.game, states[0], self.ply + len(actions), self.played + 1, history)

    def __str__(self) -> str:
        return self.drawing(self.mover)

    def drawing(self, seat: int) -> str:
        """As that seat may see it, if `can_draw_for` it. A negative one is an onlooker."""
        game = self.game
        if game.draw and arity(game.draw) != 2:
            return str(run_rule(game, game.draw, self.record()))
        may_look = seat >= 0 or self.over or not game.hidden
        if game.draw and may_look:
            return str(run_rule(game, game.draw, self.record(), max(seat, 0)))
        if game.view.things and may_look and not game.grid:
            return view_drawing(game, self.state, max(seat, 0))
        return default_drawing(game, self.state, seat, self.over)

    def can_draw_for(self, seat: int) -> bool:
        """A drawing that takes no seat shows what the mover may see."""
        game = self.game
        takes_a_seat = arity(game.draw) == 2 if game.draw else bool(game.secrets)
        return takes_a_seat or self.is_open_to(seat)

    def is_open_to(self, seat: int) -> bool:
        """Whether that seat may be shown all that the mover may."""
        return not self.game.hidden or self.over or seat == self.mover

    def plain(self) -> Any:
        """A copy of the state, as the game's own functions know it."""
        return authored_state(self.game, self.state)

    def record(self) -> PlainState:
        """A copy of the state, for the functions that a `Game` holds."""
        return PlainState(self.game.dtype, self.state.copy())

    @property
    def _unlisted(self) -> bool:
        return self.mover == DEAL or (self.mover >= 0 and len(self.game.parts) > 1)

    def _found_by(self, finder: Callable[..., Sequence[int]], typed: str) -> list[str]:
        """Beyond a move's exact name the game alone decides, since letter case may matter to it."""
        if typed in self.moves:
            return [typed]
        legal = [action for [action] in self.moves.values()]
        meant = run_rule(self.game, finder, typed, self.record(), legal)
        return [text for text, [action] in self.moves.items() if action in meant]

    def _found_by_parts(self, typed: str) -> list[str]:
        """In a sequenced game, the legal move whose parts `read_move` finds in the text."""
        whole = self.game.whole
        if not whole or not whole.read_move or self.mover < 0 or typed in self.moves:
            return []
        try:
            parts = list(read_with(self.game, whole.read_move, typed, self.record()))
        except RulesError:
            raise
        except SparringError:
            return []
        return [
            text
            for text, actions in self.moves.items()
            if (actions - whole.bounds[:-1]).tolist() == parts
        ]

    def _read_unlisted(self, move: str) -> int:
        """The number of a deal, or the action of a move of several parts."""
        game, sizes = self.game, (DEAL_SEEDS,) if self.mover == DEAL else self.game.parts
        try:
            if game.read_move and self.mover != DEAL:
                parts = list(read_with(game, game.read_move, move, self.record()))
            elif re.fullmatch("/".join([r"\d{1,10}"] * len(sizes)), move):
                parts = [int(part) - 1 for part in move.split("/")]
            else:
                parts_wanted = f"give its {len(sizes)} parts, counted from 1, with / between"
                raise ValueError("give a deal's number" if self.mover == DEAL else parts_wanted)
        except ValueError as error:
            raise SparringError(self._cannot_be(move, str(error))) from error
        if (action := self._legal_action(parts, sizes)) is None:
            raise SparringError(self._cannot_be(move, "it is not legal"))
        return action

    def _legal_action(self, parts: Sequence[int], sizes: tuple[int, ...]) -> int | None:
        if (
            len(parts) != len(sizes)
            or min(parts) < 0
            or any(map(operator.ge, parts, sizes, strict=True))
        ):
            return None
        action, rules = (
            np.ravel_multi_index(tuple(np.array(parts)[:, None]), sizes),
            rules_of(self.game),
        )
        legal = self.mover == DEAL or rules.find_illegal(self.turn.legal, action) is None
        return int(action[0]) if legal else None

    def _cannot_be(self, move: str, reason: str) -> str:
        return f"Move {self.played + 1} cannot be {move[:40]!r}: {reason}."

    def _branches(self) -> list[tuple[int, str, Position | None]]:
        """Each action, its text, and the position after it if the move goes on from there."""
        game, rules, state = self.game, rules_of(self.game), self.record()
        actions = np.flatnonzero((self.turn.odds if self.mover == CHANCE else self.turn.legal)[0])
        texts = [action_text(game, state, action, self.mover) for action in actions.tolist()]
        following: list[Position | None] = [None] * len(actions)
        if game.continuing and self.mover >= 0:
            states = rules.step(self.state[None].repeat(len(actions), axis=0), actions)
            for row in np.flatnonzero(rules.continuing(states)):
                position = Position(game, states[row], self.ply + 1)
                following[row] = position if position.mover == self.mover else None
        return list(zip(actions.tolist(), texts, following, strict=True))
