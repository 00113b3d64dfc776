"""A game between people and an agent, for the terminal and the browser alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from sparring.apps.pdn import GAME_TYPES, game_text, read_text, review
from sparring.errors import SparringError
from sparring.learn.agent import Agent
from sparring.play.matches import known_results
from sparring.play.player import seeded_stream
from sparring.play.recorder import has_writer, starts_with_a_game, write_record
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.drawing import tally_text
from sparring.rules.plain import run_rule
from sparring.rules.results import ResultRange, points_text
from sparring.rules.showing import score_of
from sparring.rules.sides import sides_of
from sparring.rules.survey import cut_short_result, survey
from sparring.rules.telling import Chronicle, Turn


class Table(Chronicle):
    """The agent has every seat but those of `people`."""

    def __init__(self, agent: Agent, people: Collection[int], seed: int | None = None) -> None:
        """A `seed` repeats the luck, and what the agent draws from its mixture."""
        super().__init__(Position.read(agent.game))
        self.agent, self.people = agent, set(people)
        for seat in self.people.difference(range(self.game.seats)):
            last = self.game.seats - 1
            raise SparringError(f"{self.game.name} has seats 0 to {last}, not {seat}.")
        self._dice, self._mixing = seeded_stream(seed, 0), seeded_stream(seed, 1)

    @property
    def is_waiting(self) -> bool:
        """For the agent, or for chance."""
        return not self.position.over and self.position.mover not in self.people

    @property
    def can_undo(self) -> bool:
        return any(turn.mover in self.people for turn in self.turns)

    @property
    def scores(self) -> list[float]:
        """The agent may know of worse results than random games show."""
        if self.position.cut_short:
            return [cut_short_result(rules_of(self.game), self.agent.results)] * self.game.seats
        return self.position.scores

    @property
    def results(self) -> ResultRange:
        return known_results(self.game, [self.agent]).including(np.array(self.scores))

    def add(self, move: str) -> None:
        """Whoever's turn it is."""
        self.add_actions(self.position.actions(move))

    def add_actions(self, actions: Sequence[int]) -> None:
        """Those of one turn. Unlike its name, they tell any two chance outcomes apart."""
        position = stage = self.position
        move, rules = "", rules_of(self.game)
        for action in actions:
            if stage.over or not rules.allows(stage.state[None], np.array([action]))[0]:
                raise SparringError(f"Move {position.played + 1} is not legal.")
            move, stage = move + stage.text_of(action), stage.after(action)
        self.turns.append(Turn(position.mover, move, replace(stage, played=position.played + 1)))

    def actions(self) -> list[list[int]]:
        """By turn."""
        history = list(self.position.history or ())
        return [
            history[self.before(n).ply : turn.position.ply] for n, turn in enumerate(self.turns)
        ]

    def play(self, move: str) -> None:
        """Make a person's move."""
        if self.is_waiting:
            raise SparringError("It is not your turn.")
        self.add(move)

    def advance(self) -> Turn:
        """Make the agent's move, or let chance happen."""
        position = self.position
        if not self.is_waiting:
            raise SparringError("The game is over." if position.over else "It is your turn.")
        if position.mover < 0:
            outcomes = rules_of(self.game).random_actions(position.state[None], self._dice)
            self.add_actions(outcomes.tolist())
        else:
            self.add(self.agent.move(position, self._mixing))
        return self.turns[-1]

    def undo(self) -> None:
        """Go back to before a person's last move."""
        if not self.can_undo:
            raise SparringError("There is nothing to undo.")
        while self.turns.pop().mover not in self.people:
            pass

    def score(self, position: Position) -> list[float] | None:
        """As the game declares it; or else its results, where those are points."""
        if self.game.view.score or not self.results.is_points:
            return score_of(self.game, position.state)
        if position.over:
            return self.scores
        if not self.agent.results.running or self.game.hidden:
            return None
        so_far = np.zeros(self.game.seats)
        run_rule(self.game, self.game.result, position.record(), so_far)
        return so_far.tolist()

    def result(self, names: Sequence[str]) -> str:
        """Of a finished game. The name of a seat may be "you"."""
        score, seen = self.score(self.position), survey(rules_of(self.game)).seen
        ending = "The game is cut short." if self.position.cut_short else "The game is over."
        if self.game.seats == 1 or not (seen.is_contest or self.game.measures):
            who = "You score" if "you" in names or names[1:] else f"{names[0]} scores"
            return f"{ending} {who} {points_text(self.scores[0])}."
        is_won = seen.opposed or not (self.game.measures or self.results.is_points)
        if is_won or (self.game.view.score and not self.game.measures):
            ending = f"{ending} " * self.position.cut_short + _verdict(self.scores, names)
        return f"{ending} {tally_text(self.game, score, names)}." if score else ending

    def record(self, file: Path | None = None) -> str:
        """By the game's writer for that file; or checkers as PDN, and others as a line of moves."""
        moves = [turn.move for turn in self.turns]
        names = ["Human" if seat in self.people else "Sparring" for seat in range(self.game.seats)]
        if file and has_writer(self.game, file):
            return write_record(self.game, file, moves, names)
        if self.game.name not in GAME_TYPES:
            return self.game.separator.join(moves) + "\n"
        players = dict(zip((side.name for side in sides_of(self.game)), names, strict=True))
        return game_text(self.start, moves, {"Date": f"{date.today():%Y.%m.%d}", **players})


def _verdict(scores: Sequence[float], names: Sequence[str]) -> str:
    winners = [name for name, score in zip(names, scores, strict=True) if score == max(scores)]
    if len(winners) == len(names):
        return "A draw."
    if "you" in names and "you" not in winners:
        return "You lose."
    text = " and ".join(winners) + (" win." if winners[1:] or "you" in winners else " wins.")
    return text[0].upper() + text[1:]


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
