"""A fair game in which a flaw can be planted.

A roll shows a suit and a worth, and the card of that suit scores it. The most points win.
"""

import numpy as np

from sparring import CHANCE, Game

FLAWS = ["none", "winner", "dead", "edge", "stall"]
WINNER, DEAD, EDGE, STALL = range(1, 5)
CARDS = ["sun", "moon", "star", "<b>comet</b>", "wait"]
COMET, WAIT, TURNS = 3, 4, 6


def legal(state, mask):
    mask[:COMET] = True
    mask[COMET] = state.flaw != WINNER or (state.turn > 1 and state.worth == 4)
    mask[WAIT] = state.flaw == STALL


def play(state, action):
    if action == WAIT:
        return
    seat = state.turn % 2
    if action == COMET and state.flaw == WINNER:
        state.points[seat] += 50
        state.turn = TURNS
        return
    state.points[seat] += state.worth * (action == state.suit)
    state.turn += 1
    state.worth = 0


def odds(state, probabilities):
    outcomes = 12 if state.flaw == DEAD or state.flaw == WINNER else 16
    probabilities[:outcomes] = 1 / outcomes


def resolve(state, outcome):
    state.suit, state.worth = outcome // 4, outcome % 4 + 1


def result(state, scores):
    lead = state.points[0] - state.points[1]
    scores[0] = -1 if lead == 0 and state.flaw == EDGE else np.sign(lead)
    scores[1] = -scores[0]
    return state.turn == TURNS


def observe(state, seat, out):
    out[state.suit], out[4 + state.turn] = 1, 1
    out[11], out[12] = state.worth / 4, (state.points[seat] - state.points[1 - seat]) / 4


def game(flaw="none"):
    fields = [(name, np.int8) for name in ("turn", "suit", "worth", "flaw")]
    return Game(
        name="suits",
        state=[("points", np.int8, 2), *fields],
        initial={"flaw": FLAWS.index(flaw)},
        actions=CARDS,
        observation=13,
        max_length=40,
        endless=True,
        mover=lambda state: state.turn % 2 if state.worth else CHANCE,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
        outcomes=16,
        odds=odds,
        resolve=resolve,
    )
