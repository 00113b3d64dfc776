"""A trick-taking game for two. Change it, a rule at a time, into your own card game.

Each seat gets five of 18 cards and must follow suit. The higher card of the suit that was led takes
the trick and leads the next. Whoever takes more tricks wins.

Any Python will run. These rules compile, and so are fast, since they keep to numbers, piles and
loops. After each change, `sparring check` this file: it finds mistakes, and what does not compile.
"""

import random

import numpy as np

from sparring import Game, Secrets, View
from sparring.rules import Hand, contents, pile, pop, push, remove

RANKS, SUITS, HAND = 6, 3, 5
CARDS = RANKS * SUITS  # a card is RANKS * suit + rank

# All that changes during a game. It starts as zeros, and so with empty piles.
STATE = {
    "deck": pile(CARDS),
    "hands": pile(HAND, 2),  # one for each seat
    "played": pile(2 * HAND),  # in their order
    "tricks": (np.int8, 2),
    "seat": np.int8,
}


def start(state):
    """Luck from `random` differs from game to game, and no agent can foresee it."""
    for card in range(CARDS):
        push(state.deck, card)
    random.shuffle(contents(state.deck))
    for hand in state.hands:
        for _ in range(HAND):
            push(hand, pop(state.deck))


def mover(state):
    """The seat to move, counted from 0. Turns need not alternate."""
    return state.seat


def led_card(state):
    """Or -1, if a trick is about to begin."""
    played = contents(state.played)
    return played[-1] if len(played) % 2 else -1


def legal(state, mask):
    """Mark the legal actions. Here an action is a card."""
    hand, suit = contents(state.hands[state.seat]), led_card(state) // RANKS
    can_follow = any(card // RANKS == suit for card in hand)
    for card in hand:
        mask[card] = card // RANKS == suit or not can_follow


def play(state, card):
    """Change the state in place."""
    led = led_card(state)
    remove(state.hands[state.seat], card)
    push(state.played, card)
    if not (led >= 0 and card // RANKS == led // RANKS and card > led):
        state.seat = 1 - state.seat
    if led >= 0:
        state.tricks[state.seat] += 1


def result(state, scores):
    """Return whether the game is over. If so, give each seat -1 (lost) to 1 (won), or points."""
    lead = np.sign(state.tricks[0] - state.tricks[1])
    scores[0], scores[1] = lead, -lead
    return state.tricks.sum() == HAND


def observe(state, seat, out):
    """What the network gets to see, which is only what this seat may."""
    for card in contents(state.hands[seat]):
        out.hand[card] = 1
    for card in contents(state.played):
        out.played[card] = 1
    if led_card(state) >= 0:
        out.led[led_card(state)] = 1
    out.tricks[0], out.tricks[1] = state.tricks[seat] / HAND, state.tricks[1 - seat] / HAND


# The next two are for people. They are optional, and are never compiled.


def move_text(state, card):
    return "9TJQKA"[card % RANKS] + "CDH"[card // RANKS]


def things(state, seat):
    """What this seat sees at the table. A click on a card makes the move of its name."""
    led = [move_text(state, led_card(state))] if led_card(state) >= 0 else []
    hand = [move_text(state, card) for card in sorted(contents(state.hands[seat]))]
    return [Hand("Led", led), Hand("Hand", hand, seat)]


game = Game(
    name="starter",
    state=STATE,
    seats=2,
    hidden=Secrets(private=["hands"], unseen=["deck"]),  # all else is public
    actions=CARDS,
    observation={"hand": CARDS, "played": CARDS, "led": CARDS, "tricks": 2},  # the parts of `out`
    max_length=2 * HAND,  # the most moves that a game can have
    start=start,
    mover=mover,
    legal=legal,
    play=play,
    result=result,
    observe=observe,
    move_text=move_text,
    view=View(things, score=lambda state: state.tricks, unit="tricks"),
)
