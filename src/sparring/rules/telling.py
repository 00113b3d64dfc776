"""A game so far, and what each seat may be told of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.rules.compiled import rules_of
from sparring.rules.game import CHANCE, DEAL, Game
from sparring.rules.knowledge import visible_bits
from sparring.rules.luck.lucky import luck_to_come
from sparring.rules.plain import run_rule
from sparring.rules.position import Position
from sparring.rules.simultaneous import is_serialised
from sparring.rules.view import Event

_RECENT = 100  # turns


class Turn(NamedTuple):
    mover: int  # a seat, CHANCE or DEAL
    move: str
    position: Position  # after it


class Chronicle:
    def __init__(self, start: Position, turns: Sequence[Turn] = ()) -> None:
        self.game, self.start, self.turns = start.game, start, list(turns)

    @property
    def position(self) -> Position:
        return self.before(len(self.turns))

    @property
    def recent(self) -> range:
        """The numbers of the last turns."""
        return range(len(self.turns))[-_RECENT:]

    def before(self, number: int) -> Position:
        return self.turns[number - 1].position if number else self.start

    def up_to(self, number: int) -> Chronicle:
        return Chronicle(self.start, self.turns[:number])

    def is_told(self, seat: int, number: int) -> bool:
        """Whether, by now, the seat may know the move of that turn."""
        secrets, before, turn = self.game.secrets, self.before(number), self.turns[number]
        if turn.mover == DEAL:  # whose seed means nothing to anyone
            return False
        if not self.game.hidden or turn.mover == seat or self.position.over:
            return True
        if secrets is None:
            return False
        if turn.mover == CHANCE:
            return _sees_the_outcome(seat, before, turn.position)
        if secrets.privacy_rule()(before.record()):
            return False
        return not all(map(_is_being_chosen, self._following(number)))

    def told(self, seat: int) -> Iterator[tuple[int, str]]:
        """The recent moves that the seat knows, each after its mover."""
        return (self.turns[n][:2] for n in self.recent if self.is_told(seat, n))

    def sentence(self, seat: int, number: int, names: Sequence[str]) -> str:
        """What the seat is told of that turn, which may be nothing."""
        (mover, move, _), before, tell = (
            self.turns[number],
            self.before(number),
            self.game.view.tell,
        )
        event = Event(mover, move if self.is_told(seat, number) else None, None, None, seat, names)
        text, after = None, next(filter(_is_settled, self._following(number)), None)
        if tell and after and not luck_to_come(self.game, before.state):
            text = run_rule(
                self.game, tell, event._replace(before=before.plain(), after=after.plain())
            )
        text = _usual_sentence(event) if text is None else str(text)
        return re.sub(r"(^|[.!?] )you\b", r"\1You", text)

    def _following(self, number: int) -> list[Position]:
        """A simultaneous turn, and any luck in it, is over within these."""
        return [turn.position for turn in self.turns[number : number + self.game.seats + 1]]


def _usual_sentence(event: Event) -> str:
    if event.mover < 0:
        return f"Chance gave {event.move}." if event.move else ""
    if event.move is None:
        return f"{event.who} moved in secret."
    return f"{event.who} passed." if event.move == "pass" else f"{event.who} played {event.move}."


def _is_being_chosen(position: Position) -> bool:
    return is_serialised(position.game) and position.record()._choosing != 0


def _is_settled(position: Position) -> bool:
    return not (_is_being_chosen(position) or luck_to_come(position.game, position.state))


def _sees_the_outcome(seat: int, before: Position, after: Position) -> bool:
    """Whether every other one would have looked different to the seat."""
    game, outcomes = before.game, np.flatnonzero(before.turn.odds[0])
    states = rules_of(game).step(np.tile(before.state, (len(outcomes), 1)), outcomes)
    alike = ~((states ^ after.state) & visible_bits(game)[seat]).any(axis=1)
    return int(alike.sum()) == 1


def chronicle_of(game: Game, states: Array, actions: Sequence[int]) -> Chronicle:
    """`states` has the one before each action, and the last one."""
    line = [Position(game, state, ply) for ply, state in enumerate(states)]
    chronicle, move, goes_on = Chronicle(line[0]), "", rules_of(game).continuing(states)
    for ply, (before, after) in enumerate(pairwise(line)):
        move += before.text_of(int(actions[ply]))
        if not (goes_on[ply + 1] and after.mover == before.mover >= 0):
            chronicle.turns.append(Turn(before.mover, move, after))
            move = ""
    return chronicle
