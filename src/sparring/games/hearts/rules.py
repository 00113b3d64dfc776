"""One hand of Hearts. A card is `13 * suit + rank`, and a set of cards is their bits."""

import numpy as np

from sparring.native import Array
from sparring.rules import DEAL, State, count_bits, random_below, shuffle

CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
RANKS, CARDS, SEATS = 13, 52, 4
TWO_OF_CLUBS, QUEEN_OF_SPADES = 0, RANKS * SPADES + 10
SUIT = (1 << RANKS) - 1
PENALTY_CARDS = SUIT << RANKS * HEARTS | 1 << QUEEN_OF_SPADES
ALL_POINTS, PASSED = 26, 3
NONE = -1


def suit_cards(suit: int) -> int:
    return SUIT << RANKS * int(suit)


def points_in(cards: int) -> int:
    return count_bits(cards & suit_cards(HEARTS)) + 13 * (cards >> QUEEN_OF_SPADES & 1)


def mover(state: State) -> int:
    return state.seat if state.dealt else DEAL


def deal(state: State, stream: Array) -> None:
    state.direction = random_below(stream, SEATS) if state.with_passing else 0
    deck = np.arange(CARDS)
    shuffle(stream, deck)
    for place in range(CARDS):
        state.hands[place // RANKS] |= 1 << int(deck[place])
    state.dealt, state.passing = True, state.direction != 0
    if not state.passing:
        begin_play(state)


def begin_play(state: State) -> None:
    for seat in range(SEATS):
        if state.hands[seat] >> TWO_OF_CLUBS & 1:
            state.seat = seat


def playable(state: State) -> int:
    hand = state.hands[state.seat]
    if state.passing:
        return hand
    if not state.played:
        return 1 << TWO_OF_CLUBS
    if state.count == 0:
        is_broken = state.played & PENALTY_CARDS
        preferred = hand if is_broken else hand & ~suit_cards(HEARTS)
    else:
        preferred = hand & suit_cards(state.trick[0] // RANKS)
        if not preferred and count_bits(state.played) < SEATS:  # no points on the first trick
            preferred = hand & ~PENALTY_CARDS
    return preferred if preferred else hand


def legal(state: State, mask: Array) -> None:
    cards = playable(state)
    for card in range(CARDS):
        mask[card] = cards >> card & 1


def play(state: State, card: int) -> None:
    state.hands[state.seat] &= ~(1 << card)
    if state.passing:
        pass_card(state, card)
        return
    state.played |= 1 << card
    state.trick[state.count] = card
    led = state.trick[0] // RANKS
    state.voids[state.seat, led] |= card // RANKS != led
    state.count += 1
    state.seat = (state.seat + 1) % SEATS
    if state.count == SEATS:
        take_trick(state)


def pass_card(state: State, card: int) -> None:
    """Each seat puts three aside in turn, and then they all change hands at once."""
    state.passed[state.seat] |= 1 << card
    if count_bits(state.passed[state.seat]) < PASSED:
        return
    state.seat = (state.seat + 1) % SEATS
    if state.seat == 0:
        for seat in range(SEATS):
            state.hands[(seat + state.direction) % SEATS] |= state.passed[seat]
        state.passing = False
        begin_play(state)


def winning_place(state: State) -> int:
    """In the trick so far, counted from its leader."""
    best = 0
    for place in range(1, state.count):
        card, leading = state.trick[place], state.trick[best]
        if card // RANKS == leading // RANKS and card > leading:
            best = place
    return best


def trick_cards(state: State) -> int:
    cards = 0
    for place in range(state.count):
        cards |= 1 << int(state.trick[place])
    return cards


def take_trick(state: State) -> None:
    state.seat = (state.seat + winning_place(state)) % SEATS
    state.points[state.seat] += points_in(trick_cards(state))
    for place in range(SEATS):
        state.last_trick[place], state.trick[place] = state.trick[place], NONE
    state.count = 0


def result(state: State, scores: Array) -> bool:
    """Less each seat's points. Whoever takes them all has shot the moon: the others get them."""
    if count_bits(state.played) < CARDS:
        return False
    is_moon = state.points.max() == ALL_POINTS
    for seat in range(SEATS):
        scores[seat] = state.points[seat] - ALL_POINTS if is_moon else -state.points[seat]
    return True
