"""Small games as people write them, each with an answer that is known from outside."""

import random
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from sparring import Game, Secrets


class Bet(Enum):
    PASS = 0
    BET = 1


@dataclass(frozen=True, order=True)
class Card:
    rank: int


class Kuhn:
    """Kuhn poker, whose first seat loses 1/18."""

    def __init__(self):
        deck = [Card(rank) for rank in range(3)]
        random.shuffle(deck)
        self.cards, self.bets = deck[:2], []

    def mover(self):
        return len(self.bets) % 2

    def legal(self, mask):
        for bet in Bet:
            mask[bet] = True

    def play(self, bet):
        self.bets.append(Bet(bet))

    def result(self, scores):
        if len(self.bets) < 2 or self.bets == [Bet.PASS, Bet.BET]:
            return False
        is_shown = self.bets[-1] == self.bets[-2]
        winner = self.cards.index(max(self.cards)) if is_shown else self.mover()
        scores[winner] = 1 + (is_shown and Bet.BET in self.bets)
        scores[1 - winner] = -scores[winner]
        return True

    def observe(self, seat, out):
        out[self.cards[seat].rank] = 1
        for place, bet in enumerate(self.bets):
            out[3 + 2 * place + bet.value] = 1


def kuhn(**changes):
    rules = {name: vars(Kuhn)[name] for name in ("mover", "legal", "play", "result", "observe")}
    sizes = {"actions": Bet, "observation": 9, "max_length": 3}
    declared = {"name": "kuhn", "state": Kuhn, "hidden": Secrets(private="cards")}
    return Game(**declared | sizes | rules | changes)


@dataclass
class Heap:
    stones: int = 9
    taken: dict = field(default_factory=lambda: defaultdict(list))
    seat: int = 0


def take(state, action):
    count = ["one", "two", "three"].index(action) + 1
    state.stones -= count
    state.taken[state.seat].append(count)
    state.seat = 1 - state.seat


def heap(**changes):
    """Whoever takes the last stone wins, so a multiple of four is lost."""

    def legal(state, mask):
        mask[: min(state.stones, 3)] = True

    def result(state, scores):
        scores[state.seat], scores[1 - state.seat] = -1, 1
        return state.stones == 0 and sum(state.taken[0] + state.taken[1]) > 0

    def observe(state, seat, out):
        out[state.stones] = 1

    rules = {"legal": legal, "play": take, "result": result, "observe": observe}
    sizes = {"actions": ["one", "two", "three"], "observation": 16, "max_length": 15}
    declared = {"name": "heap", "state": Heap, "mover": lambda state: state.seat, "hidden": False}
    return Game(**declared | sizes | rules | changes)


def one_draw(draw, **changes):
    """A safe 0.3 for the first action. The second scores what `draw` gives."""

    def legal(state, mask):
        mask[:] = True

    def play(state, action):
        state.score, state.over = draw() if action else 0.3, 1

    def result(state, scores):
        scores[0] = state.score
        return state.over == 1

    state = {"score": np.float64, "over": np.int8}
    rules = {"mover": lambda state: 0, "legal": legal, "play": play, "result": result}
    declared = {"name": "draw", "seats": 1, "state": state, "actions": 2, "max_length": 1}
    return Game(**declared | rules | changes)
