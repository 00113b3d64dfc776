"""Games with secrets whose equilibria are known on paper."""

from dataclasses import replace

import numpy as np

from sparring import CHANCE, DEAL, EVERYONE, Game, Secrets
from sparring.rules import random_below, shuffle

PASS, BET = range(2)
# Rock wins 1 from scissors, paper 2 from rock, and scissors 3 from paper.
STAKES = np.array([[0, -2, 1], [2, 0, -3], [-1, 3, 0]])
STAKES_EQUILIBRIUM = {"rock": 3 / 6, "paper": 1 / 6, "scissors": 2 / 6}


def _kuhn_result(state, scores):
    first, second, third = state.bets[0], state.bets[1], state.bets[2]
    if state.moves < 2 + (first == PASS and second == BET):
        return False
    if first == BET and second == PASS:
        scores[0] = 1
    elif state.moves == 3 and third == PASS:
        scores[0] = -1
    else:
        scores[0] = (1 + second) * (1 if state.cards[0] > state.cards[1] else -1)
    scores[1] = -scores[0]
    return True


def _kuhn_play(state, action):
    state.bets[state.moves] = action
    state.moves += 1


def _kuhn_observe(state, seat, out):
    out[state.cards[seat]] = 1
    for move in range(state.moves * state.shows_bets):
        out[3 + 2 * move + state.bets[move]] = 1


def _odds(state, odds):
    for card in range(3):
        odds[card] = 1 / 3 if state.dealt == 0 else (card != state.cards[0]) / 2


def _resolve(state, card):
    state.cards[state.dealt] = card
    state.dealt += 1


def _anything(state, mask):
    mask[:] = True


def by_shuffling(state, stream):
    deck = np.arange(3)
    shuffle(stream, deck)
    state.cards[0], state.cards[1], state.dealt = deck[0], deck[1], 2


def by_drawing_again(state, stream):
    while state.cards[0] == state.cards[1]:
        state.cards[0], state.cards[1] = random_below(stream, 3), random_below(stream, 3)
    state.dealt = 2


KUHN = Game(
    name="kuhn",
    state=[("cards", np.int8, 2), ("bets", np.int8, 3)]
    + [(name, np.int8) for name in ("dealt", "moves", "shows_bets")],
    initial={"shows_bets": 1},
    hidden=Secrets(private=["cards"]),
    actions=2,
    outcomes=3,
    observation=9,
    max_length=5,
    mover=lambda state: CHANCE if state.dealt < 2 else state.moves % 2,
    odds=_odds,
    resolve=_resolve,
    legal=_anything,
    play=_kuhn_play,
    result=_kuhn_result,
    observe=_kuhn_observe,
    move_text=lambda state, action: ("pass", "bet")[action],
    outcome_text=lambda state, card: "JQK"[card],
)
UNDECLARED_KUHN = replace(KUHN, hidden=True)
FORGETFUL_KUHN = replace(KUHN, initial={"shows_bets": 0})


def dealt_kuhn(deal, **changes):
    def mover(state):
        return DEAL if state.dealt < 2 else state.moves % 2

    return replace(KUHN, mover=mover, deal=deal, outcomes=0, odds=None, resolve=None, **changes)


def _throw(state, actions):
    state.won, state.thrown = STAKES[actions[0], actions[1]], 1


def _thrown(state, scores):
    scores[0], scores[1] = state.won, -state.won
    return state.thrown == 1


def _any_throw(state, seat, mask):
    mask[:] = True


def _nothing(state, seat, out):
    out[0] = 1


ROCK_PAPER_SCISSORS = Game(
    name="stakes",
    state=[("won", np.int8), ("thrown", np.int8)],
    hidden=Secrets(simultaneous=True),
    actions=3,
    observation=1,
    max_length=1,
    mover=lambda state: EVERYONE,
    legal=_any_throw,
    play=_throw,
    result=_thrown,
    observe=_nothing,
    move_text=lambda state, action: [*STAKES_EQUILIBRIUM][action],
)
