"""Pig. Roll a die as often as you dare: a 1 loses the turn's total, and holding banks it."""

import re
from typing import Annotated

import numpy as np
from pydantic import Field

from sparring.native import Array
from sparring.rules import CHANCE, Counters, Dice, Event, Game, State, Thing, View

ROLL, HOLD = range(2)


def mover(state: State) -> int:
    return CHANCE if state.rolling else state.seat


def legal(state: State, mask: Array) -> None:
    mask[ROLL], mask[HOLD] = True, state.total > 0


def end_turn(state: State) -> None:
    state.total = 0
    state.seat = (state.seat + 1) % len(state.banked)


def play(state: State, action: int) -> None:
    if action == ROLL:
        state.rolling = True
    else:
        state.banked[state.seat] += state.total
        end_turn(state)


def odds(state: State, probabilities: Array) -> None:
    for outcome in range(6):
        probabilities[outcome] = 1 / 6


def resolve(state: State, outcome: int) -> None:
    state.rolling = False
    state.total += outcome + 1
    if outcome == 0:
        end_turn(state)


def result(state: State, scores: Array) -> bool:
    """Whoever could bank enough has won, without having to say so."""
    for seat in range(len(scores)):
        scores[seat] = 1 if seat == state.seat else -1
    return state.banked[state.seat] + state.total >= state.target


def observe(state: State, seat: int, out: Array) -> None:
    for place in range(len(state.banked)):
        other = (seat + place) % len(state.banked)
        out[0, place] = state.banked[other] / state.target
        out[1, place] = (other == state.seat) * state.total / state.target


def move_text(state: State, action: int) -> str:
    return ("roll", "hold")[action]


def read_position(text: str, state: State) -> None:
    """Each seat's banked points; the seat to move has a plus, and the turn's total."""
    seats = re.split(r"[\s,;]+", re.sub(r"\s*\+", "+", text))
    movers = [seat for seat, points in enumerate(seats) if "+" in points]
    well_formed = all(re.fullmatch(r"\d{1,4}(\+\d{0,4})?", points) for points in seats)
    if not well_formed or len(seats) != len(state.banked) or len(movers) != 1:
        example = " ".join(["37+8"] + ["52"] * (len(state.banked) - 1))
        raise ValueError(f"Give the points, and + the turn's total for the mover: {example}.")
    state.banked = [int(points.partition("+")[0]) for points in seats]
    state.seat, state.total = movers[0], int(seats[movers[0]].partition("+")[2] or 0)
    if state.banked.max() >= state.target:
        raise ValueError(f"Whoever has banked {state.target} has already won.")


def write_position(state: State) -> str:
    return " ".join(
        f"{points}+{state.total}" if seat == state.seat else str(points)
        for seat, points in enumerate(state.banked)
    )


def draw(state: State) -> str:
    lines = [f"Seat {seat}: {points}" for seat, points in enumerate(state.banked)]
    lines[state.seat] += f" + {state.total} this turn"
    return "\n".join([*lines, f"First to {state.target} wins."])


def things(state: State, seat: int, told: list[tuple[int, str]]) -> list[Thing]:
    rolls = [face for mover, face in told if mover == CHANCE]
    return [
        Dice("Last roll", rolls[-1:]),
        Counters("This turn", state.total),
        Counters("Goal", state.target),
    ]


def score(state: State) -> list[int]:
    """The winner has no need to bank its last points."""
    points = state.banked.tolist()
    if points[state.seat] + state.total >= state.target:
        points[state.seat] += state.total
    return points


def tell(event: Event) -> str:
    who, total = event.names[event.before.seat], event.before.total
    if event.mover != CHANCE:
        return f"{who} held, and banked {total}." if event.move == "hold" else ""
    if event.move == "1":
        return f"{who} rolled a 1, and lost {total or 'the turn'}."
    return f"{who} rolled a {event.move}."


def game(
    players: Annotated[int, Field(ge=2, le=4)] = 2,
    target: Annotated[int, Field(ge=1, le=1000)] = 100,
) -> Game:
    return Game(
        name="pig",
        description="Roll a die and bank the points before a 1 comes.",
        state=[
            ("banked", np.int16, players),
            ("total", np.int16),  # of this turn
            ("target", np.int16),
            ("seat", np.int8),
            ("rolling", np.bool_),
        ],
        initial={"target": target},
        seats=players,
        actions=2,
        outcomes=6,
        observation=(2, players),  # banked points, then the turn's total; from my seat on
        max_length=1000 + 20 * players * target,
        endless=True,  # everyone may keep rolling ones
        mover=mover,
        legal=legal,
        play=play,
        odds=odds,
        resolve=resolve,
        result=result,
        observe=observe,
        move_text=move_text,
        read_position=read_position,
        write_position=write_position,
        draw=draw,
        view=View(things, score=score, tell=tell),
    )
