"""Liar's dice for two: bid on all the dice, seeing only your own. The highest face is wild.

A bid's action is `(quantity - 1) * sides + face - 1`, and the last action calls the other a liar.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from sparring.native import Array
from sparring.rules import CHANCE, Counters, Dice, Event, Game, Secrets, State, Thing, View


def mover(state: State) -> int:
    return CHANCE if state.rolled < 2 * state.dice else state.seat


def odds(state: State, probabilities: Array) -> None:
    probabilities[:] = 1 / len(probabilities)


def resolve(state: State, face: int) -> None:
    state.faces[state.rolled // state.dice, face] += 1
    state.rolled += 1


def legal(state: State, mask: Array) -> None:
    mask[state.bid + 1 :] = True
    mask[-1] = state.bid >= 0


def play(state: State, action: int) -> None:
    if action == len(state.bidders):
        state.called = True
    else:
        state.bid, state.bidders[action] = action, state.seat + 1
        state.seat = 1 - state.seat


def showing(state: State, seat: int, face: int) -> int:
    """How many of the seat's dice count as that face."""
    wild = state.faces.shape[1] - 1
    return state.faces[seat, face] + (face != wild) * state.faces[seat, wild]


def result(state: State, scores: Array) -> bool:
    if not state.called:
        return False
    less_one, face = divmod(state.bid, state.faces.shape[1])
    is_true = showing(state, 0, face) + showing(state, 1, face) > less_one
    scores[state.seat] = -1 if is_true else 1
    scores[1 - state.seat] = -scores[state.seat]
    return True


def observe(state: State, seat: int, out: State) -> None:
    sides = state.faces.shape[1]
    for face in range(sides):
        out.dice[face, : state.faces[seat, face]] = 1
    for bid in range(len(state.bidders)):
        if state.bidders[bid]:
            out.bids[(state.bidders[bid] - 1 - seat) % 2, bid] = 1
    if state.bid >= 0:
        less_one, face = divmod(state.bid, sides)
        out.bids[2, state.bid] = 1
        wanting = less_one + 1 - showing(state, seat, face)
        out.wanting[min(max(wanting, 0), state.dice + 1)] = 1


def move_text(state: State, action: int) -> str:
    less_one, face = divmod(action, state.faces.shape[1])
    return "liar" if action == len(state.bidders) else f"{less_one + 1}-{face + 1}"


def bid_text(state: State, bid: int) -> str:
    less_one, face = divmod(bid, state.faces.shape[1])
    return f"{less_one + 1} of face {face + 1}"


def things(state: State, seat: int) -> list[Thing]:
    def dice(owner: int) -> Thing:
        faces = np.arange(1, state.faces.shape[1] + 1).repeat(state.faces[owner])
        return Dice("Dice", faces if owner == seat or state.called else [None] * state.dice, owner)

    bid = bid_text(state, state.bid) if state.bid >= 0 else "none"
    return [Counters("Bid", bid), Counters("Wild", state.faces.shape[1]), dice(0), dice(1)]


def tell(event: Event) -> str:
    after = event.after
    if event.mover == CHANCE:
        return ""
    if not after.called:
        return f"{event.who} bid {bid_text(after, after.bid)}."
    count = sum(showing(after, seat, after.bid % after.faces.shape[1]) for seat in range(2))
    return f"{event.who} called it a lie. The dice show {count} of that face, wilds included."


def game(
    dice: Annotated[int, Field(ge=1, le=10)] = 1,
    sides: Annotated[int, Field(ge=2, le=20)] = 6,
) -> Game:
    bids = 2 * dice * sides
    return Game(
        name="liars-dice",
        description="Bid on everyone's dice, seeing only your own, or call the last bid a lie.",
        state=[
            ("faces", np.int8, (2, sides)),  # how many of each a seat has rolled
            ("bidders", np.int8, bids),  # of each bid: its seat + 1, or 0
            ("bid", np.int16),  # the last one
            ("dice", np.int8),
            ("rolled", np.int8),
            ("seat", np.int8),
            ("called", np.bool_),
        ],
        initial={"dice": dice, "bid": -1},
        hidden=Secrets(private=["faces"]),
        actions=bids + 1,
        outcomes=sides,
        observation={
            "dice": (sides, dice),
            "bids": (3, bids),  # mine, theirs, and the last one
            "wanting": dice + 2,  # how many of their dice the last bid needs
        },
        max_length=2 * dice + bids + 1,
        mover=mover,
        odds=odds,
        resolve=resolve,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
        settings={"memory": False},  # all that it leaves out is the order of the rolls
        move_text=move_text,
        view=View(things, tell=tell),
    )
