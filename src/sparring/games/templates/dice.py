"""A race of pressing your luck. Change it, a rule at a time, into your own dice game.

Roll one die or two, as often as you dare. Any 1 loses all that you have rolled this turn; stopping
banks it. Two dice count double. The first to bank 60 wins.

Any Python will run. These rules compile, and so are fast, since they keep to numbers, arrays and
loops. After each change, `sparring check` this file: it finds mistakes, and what does not compile.
"""

import random
from enum import IntEnum

import numpy as np

from sparring import Game, View
from sparring.rules import Counters

GOAL = 60


class Action(IntEnum):
    """Their names are what people type."""

    STOP = 0
    ONE = 1
    TWO = 2


# All that changes during a game. It starts as zeros. Without an `observe`, the network sees it all.
STATE = {"banked": (np.int16, 2), "rolled": np.int16, "seat": np.int8}


def mover(state):
    """The seat to move, counted from 0. Turns need not alternate."""
    return state.seat


def legal(state, mask):
    """Mark the legal actions."""
    mask[Action.STOP] = state.rolled > 0
    mask[Action.ONE] = mask[Action.TWO] = state.banked[state.seat] + state.rolled < GOAL


def end_turn(state):
    state.rolled = 0
    state.seat = 1 - state.seat


def play(state, action):
    """Change the state in place. Search samples luck from `random`; CHANCE would be exact."""
    if action == Action.STOP:
        state.banked[state.seat] += state.rolled
        end_turn(state)
        return
    dice = [random.randint(1, 6) for _ in range(action)]
    if 1 in dice:
        end_turn(state)
    else:
        state.rolled += len(dice) * sum(dice)


def result(state, scores):
    """Return whether the game is over. If so, give each seat -1 (lost) to 1 (won), or points."""
    for seat in range(2):
        scores[seat] = 1 if state.banked[seat] >= GOAL else -1
    return state.banked.max() >= GOAL


# The next two are for people. They are optional, and are never compiled.


def things(state, seat):
    return [Counters("This turn", state.rolled), Counters("Goal", GOAL)]


def tell(event):
    """A sentence on what a move has done."""
    before, after = event.before.rolled, event.after.rolled
    if event.move.lower() == "stop":
        return f"{event.who} banked {before}."
    if after:
        return f"{event.who} rolled {after - before}."
    return f"{event.who} rolled a 1, and lost {before}."


game = Game(
    name="starter",
    state=STATE,
    seats=2,
    actions=Action,
    max_length=1000,  # the most moves that a game can have
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    view=View(things, score=lambda state: state.banked, tell=tell),
)
