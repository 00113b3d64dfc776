"""Goofspiel: both seats bid a card at once for each prize. The higher takes it; a tie, nobody."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sparring.native import Array
from sparring.rules import CHANCE, EVERYONE, Event, Game, Hand, Secrets, State, Thing, View


def mover(state: State) -> int:
    return EVERYONE if state.prize else CHANCE


def odds(state: State, probabilities: Array) -> None:
    for card in range(len(state.prizes)):
        probabilities[card] = state.prizes[card] / state.rounds_left


def resolve(state: State, card: int) -> None:
    state.prize, state.prizes[card] = card + 1, 0


def legal(state: State, seat: int, mask: Array) -> None:
    for card in range(len(mask)):
        mask[card] = state.hands[seat, card]


def play(state: State, bids: Array) -> None:
    for seat in range(2):
        state.hands[seat, bids[seat]] = 0
        state.points[seat] += state.prize * (bids[seat] > bids[1 - seat])
    state.prize = 0
    state.rounds_left -= 1


def result(state: State, scores: Array) -> bool:
    scores[0] = np.sign(state.points[0] - state.points[1])
    scores[1] = -scores[0]
    return state.rounds_left == 0


def observe(state: State, seat: int, out: State) -> None:
    cards = len(state.prizes)
    for card in range(cards):
        out.cards[0, card], out.cards[1, card] = (
            state.hands[seat, card],
            state.hands[1 - seat, card],
        )
        out.cards[2, card], out.cards[3, card] = state.prizes[card], card < state.prize
    out.lead[0] = (state.points[seat] - state.points[1 - seat]) / cards


def things(state: State, seat: int) -> list[Thing]:
    return [
        Hand("Prize", [state.prize] if state.prize else []),
        Hand("Still to come", np.flatnonzero(state.prizes) + 1),
        *(Hand("Hand", np.flatnonzero(state.hands[each]) + 1, each) for each in range(2)),
    ]


def tell(event: Event) -> str:
    if event.mover == CHANCE:
        return ""
    bid, gains = f"{event.who} bid {event.move}.", event.after.points - event.before.points
    taker = event.names[gains.argmax()] if gains.any() else "Nobody"
    return f"{bid} {taker} took the {event.before.prize}." if event.mover == 1 else bid


def game(cards: Annotated[int, Field(ge=2, le=52)] = 13) -> Game:
    return Game(
        name="goofspiel",
        description="Both bid a card at once for each prize card. The most points win.",
        state=[
            ("hands", np.int8, (2, cards)),
            ("prizes", np.int8, cards),  # still to come
            ("points", np.int16, 2),
            ("prize", np.int8),  # 0 until it is turned up
            ("rounds_left", np.int8),
        ],
        initial={"hands": 1, "prizes": 1, "rounds_left": cards},
        hidden=Secrets(simultaneous=True),
        actions=cards,
        outcomes=cards,
        # My hand, theirs, the prizes to come, and a 1 for each point of this one.
        observation={"cards": (4, cards), "lead": (1,)},
        max_length=2 * cards,
        mover=mover,
        odds=odds,
        resolve=resolve,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
        settings={"memory": False},  # the order of earlier bids changes nothing that is to come
        move_text=lambda state, card: str(card + 1),
        view=View(things, score=lambda state: state.points, tell=tell),
    )
