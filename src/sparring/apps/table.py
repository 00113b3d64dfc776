"""A game between a person and an agent, for the terminal and the browser alike."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparring.apps.pdn import GAME_TYPES, game_text, read_text, review
from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.play.matches import known_results
from sparring.play.player import seeded_stream
from sparring.play.recorder import has_writer, starts_with_a_game, write_record
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.results import points_text
from sparring.rules.survey import cut_short_result, survey
from sparring.rules.telling import is_told


class Turn(NamedTuple):
    mover: int  # a seat, CHANCE or DEAL
    move: str
    position: Position  # after it


class Table:
    """The person has `seat`, and the agent has all the others."""

    def __init__(self, agent: Agent, seat: int, seed: int | None = None) -> None:
        """A `seed` repeats the luck, and what the agent draws from its mixture."""
        self.agent, self.game, self.seat = agent, agent.game, seat
        if not 0 <= seat < self.game.seats:
            last = self.game.seats - 1
            raise SparringError(f"{self.game.name} has seats 0 to {last}, not {seat}.")
        self.turns: list[Turn] = []
        self._start = Position.read(self.game)
        self._dice, self._mixing = seeded_stream(seed, 0), seeded_stream(seed, 1)

    @property
    def position(self) -> Position:
        return self.turns[-1].position if self.turns else self._start

    @property
    def before_last(self) -> Position:
        return self.turns[-2].position if self.turns[1:] else self._start

    @property
    def is_waiting(self) -> bool:
        """For the agent, or for chance."""
        return not self.position.over and self.position.mover != self.seat

    @property
    def can_undo(self) -> bool:
        return any(turn.mover == self.seat for turn in self.turns)

    @property
    def scores(self) -> list[float]:
        """The agent may know of worse results than random games show."""
        if self.position.cut_short:
            return [cut_short_result(rules_of(self.game), self.agent.results)] * self.game.seats
        return self.position.scores

    @property
    def is_points(self) -> bool:
        return known_results(self.game, [self.agent]).including(np.array(self.scores)).is_points

    def is_told(self, number: int) -> bool:
        """Whether, by now, the person may know the move of that turn."""
        before = self.turns[number - 1].position if number else self._start
        # A simultaneous turn is over within so many more.
        later = [turn.position for turn in self.turns[number : number + self.game.seats]]
        return is_told(self.seat, [before, *later, self.position])

    def play(self, move: str) -> None:
        """Make the person's move."""
        if self.is_waiting:
            raise SparringError("It is not your turn.")
        self.turns.append(Turn(self.seat, self.position.name(move), self.position.play(move)))

    def advance(self) -> Turn:
        """Make the agent's move, or let chance happen."""
        position = self.position
        if not self.is_waiting:
            raise SparringError("The game is over." if position.over else "It is your turn.")
        if position.mover < 0:
            [outcome] = rules_of(self.game).random_actions(position.state[None], self._dice)
            move, after = position.text_of(int(outcome)), position.after(outcome)
        else:
            move = self.agent.move(position, self._mixing)
            after = position.play(move)
        self.turns.append(Turn(position.mover, move, after))
        return self.turns[-1]

    def undo(self) -> None:
        """Go back to before the person's last move."""
        if not self.can_undo:
            raise SparringError("There is nothing to undo.")
        while self.turns.pop().mover != self.seat:
            pass

    def result(self) -> str:
        """Of a finished game. One with measures is not about winning, and its drawing says all."""
        scores, seat, points = self.scores, self.seat, self.is_points
        if self.game.measures and not points:
            return "The game is over."
        texts = [points_text(score) if points else f"{score + 0:g}" for score in scores]
        if len(scores) == 1:
            return f"The game is over. You score {texts[0]}."
        if points and not survey(rules_of(self.game)).seen.opposed:
            return f"The game is over. Points by seat: {', '.join(texts)}."
        best_rival = max(scores[:seat] + scores[seat + 1 :])
        verdict = ("You lose", "A draw", "You win")[1 + int(np.sign(scores[seat] - best_rival))]
        return f"{verdict}. Results by seat: {', '.join(texts)}."

    def record(self, file: Path | None = None) -> str:
        """By the game's writer for that file; or checkers as PDN, and others as a line of moves."""
        moves = [turn.move for turn in self.turns]
        if file and has_writer(self.game, file):
            names = [
                "Human" if seat == self.seat else "Sparring" for seat in range(self.game.seats)
            ]
            return write_record(self.game, file, moves, names)
        if self.game.name not in GAME_TYPES:
            return self.game.separator.join(moves) + "\n"
        colours = ["White", "Black"] if self._start.text.startswith("W") else ["Black", "White"]
        players = {colours[self.seat]: "Human", colours[1 - self.seat]: "Sparring"}
        return game_text(self._start, moves, {"Date": f"{date.today():%Y.%m.%d}", **players})


def holds_games(game: Game, file: Path) -> bool:
    """Whether a `record` may be added to the file: it is blank, or starts with such a game."""
    if game.name not in GAME_TYPES:
        return starts_with_a_game(game, file)
    try:
        if not (text := read_text(file)).strip():
            return True
        first = next(review(game, text))
        return bool(first.moves or (first.tags and not first.error))
    except SparringError:
        return False
