"""Take one to three stones; whoever takes the last wins. A multiple of four is lost."""

import numpy as np

from sparring import Game


def legal(state, mask):
    mask[: min(state.heap, 3)] = True


def play(state, action):
    state.heap -= action + 1
    state.seat = 1 - state.seat


def result(state, scores):
    scores[state.seat], scores[1 - state.seat] = -1, 1
    return state.heap == 0


def observe(state, seat, out):
    out[state.heap] = 1


def game(heap=10):
    return Game(
        name="subtraction",
        state=[("heap", np.int8), ("seat", np.int8)],
        initial={"heap": heap},
        actions=3,
        observation=41,
        max_length=40,
        mover=lambda state: state.seat,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
    )
