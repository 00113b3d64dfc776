"""What a seat sees of a hand of Hearts, as a network takes it."""

from sparring.games.hearts.rules import (
    ALL_POINTS,
    CARDS,
    QUEEN_OF_SPADES,
    RANKS,
    SEATS,
    points_in,
    suit_cards,
    trick_cards,
    winning_place,
)
from sparring.native import Array
from sparring.rules import State, count_bits, first_bit
from sparring.rules.game import Shape

OBSERVATION: dict[str, Shape] = {
    "cards": (
        4,
        CARDS,
    ),  # mine; the others'; those of theirs that I passed; mine that would lead the trick
    "suits": (3, 4),  # how many I hold; how many the others do; which was led
    "voids": (SEATS, 4),  # from my seat on, as are the points
    "points": (2, SEATS),  # how many, and whether any
    "direction": SEATS,
    "place": SEATS + 1,  # the cards in the trick; or the last, while passing
    "winner": SEATS,
    "trick": 4,  # its points, the queen of spades, its highest rank, and how many came before it
}


def mark(cards: int, out: Array) -> None:
    while cards:
        out[first_bit(cards)] = 1
        cards &= cards - 1


def observe(state: State, seat: int, out: State) -> None:
    hand = state.hands[seat]
    theirs = (1 << CARDS) - 1 & ~hand & ~state.played
    mark(hand, out.cards[0])
    mark(theirs, out.cards[1])
    mark(theirs & state.passed[seat], out.cards[2])
    for suit in range(4):
        out.suits[0, suit] = count_bits(hand & suit_cards(suit)) / 4
        out.suits[1, suit] = count_bits(theirs & suit_cards(suit)) / 8
    for place in range(SEATS):
        other = (seat + place) % SEATS
        out.points[0, place], out.points[1, place] = (
            state.points[other] / ALL_POINTS,
            state.points[other] > 0,
        )
        for suit in range(4):
            out.voids[place, suit] = state.voids[other, suit]
    out.direction[state.direction] = 1
    out.place[SEATS if state.passing else state.count] = 1
    out.trick[3] = count_bits(state.played) // SEATS / RANKS
    if state.count:
        observe_trick(state, seat, out)


def observe_trick(state: State, seat: int, out: State) -> None:
    place, cards = winning_place(state), trick_cards(state)
    best = int(state.trick[place])
    mark(state.hands[seat] & suit_cards(best // RANKS) & -(2 << best), out.cards[3])
    out.suits[2, best // RANKS] = 1
    out.winner[(state.seat - state.count + place - seat) % SEATS] = 1
    out.trick[0], out.trick[1] = points_in(cards) % 13 / 3, cards >> QUEEN_OF_SPADES & 1
    out.trick[2] = best % RANKS / 12
