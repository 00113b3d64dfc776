"""Templates that give every game's rules the same few machine-level functions.

The engine calls these by address, so it is compiled once for all games. `compiler` makes a copy
of each for a game, in which the names declared below are that game's rules and sizes. Arguments
are addresses or integers. A cfunc cannot raise, so a fault comes back as BROKEN.
"""

from typing import Any

import numpy as np
from numba import carray

from sparring.native import Array
from sparring.native.memory import copy, pointer
from sparring.rules.game import CHANCE, DEAL, MAX_RESULT, State

OVER = -3
BROKEN = -4
ODDS_TOLERANCE = 1e-6

STATE: Any = None
SECTIONS: Any = None
BYTES = SEATS = OUTCOMES = MASK_SIZE = 0
PARTS = SHAPE = (0,)
DEALS = False
mover = legal = play = result = observe = odds = resolve = deal = measure = STATE
unpack = view = agent = STATE


def whole_action(action: int) -> int:
    return action


def action_parts(action: int) -> Array:
    """The engine numbers a move of several parts as `numpy.ravel_multi_index` does."""
    parts = np.empty(len(PARTS), np.int64)
    for part in range(len(PARTS) - 1, -1, -1):
        action, parts[part] = divmod(action, PARTS[part])
    return parts


def as_array(address: int) -> Array:
    return carray(pointer(address), SHAPE, np.float32)


def as_sections(address: int) -> State:
    return carray(pointer(address), 1, SECTIONS)[0]


def absent(state: State, argument: Any) -> None:
    """Stands for a rule that the game does not have, and that is never reached."""


def _state_at(address: int) -> State:
    return carray(pointer(address), 1, STATE)[0]


def _zeros_at(address: int, size: int, dtype: Any) -> Array:
    array = carray(pointer(address), size, dtype)
    for index in range(size):
        array[index] = 0
    return array


def _scores_hold(scores: Array) -> bool:
    within = True
    for score in scores:
        within &= abs(score) <= MAX_RESULT  # which NaN is not
    return within


def _odds_hold(probabilities: Array) -> bool:
    total = 0.0
    for probability in probabilities:
        total += probability if probability >= 0 else np.inf
    return abs(total - 1) <= ODDS_TOLERANCE


def _has_move(mask: Array) -> bool:
    start, every = 0, True
    for size in PARTS:
        some = False
        for index in range(start, start + size):
            some |= mask[index]
        start, every = start + size, every and some
    return every


def _inspect(state: State, mask_at: int, odds_at: int, scores_at: int) -> int:
    scores = _zeros_at(scores_at, SEATS, np.float64)
    if result(state, scores):
        return OVER if _scores_hold(scores) else BROKEN
    seat = np.int64(mover(state))
    if seat == CHANCE and OUTCOMES > 0:
        probabilities = _zeros_at(odds_at, OUTCOMES, np.float64)
        odds(state, probabilities)
        return CHANCE if _odds_hold(probabilities) else BROKEN
    if not 0 <= seat < SEATS:
        return DEAL if seat == DEAL and DEALS else BROKEN
    mask = _zeros_at(mask_at, MASK_SIZE, np.bool_)
    legal(state, mask)
    return int(seat) if _has_move(mask) else BROKEN


def _step(state: State, action: int, script: int) -> None:
    seat = np.int64(mover(state)) if OUTCOMES > 0 or DEALS else np.int64(0)
    if seat == CHANCE:
        resolve(state, action)
    elif seat == DEAL:
        seeded = np.empty(1, np.uint64)
        seeded[0] = action
        deal(state, carray(pointer(script), action, np.uint64) if script else seeded)
    else:
        play(state, unpack(action))


def inspect_at(state: int, mask: int, probabilities: int, scores: int) -> int:
    """Who moves, with the legal mask or the odds filled in; or OVER, with the scores."""
    try:
        return _inspect(_state_at(state), mask, probabilities, scores)
    except Exception:
        return BROKEN


def step_at(source: int, action: int, target: int, script: int) -> int:
    """Write to `target` the state after a move, a chance outcome, or a deal from that seed.

    A deal may follow the `script` at that address instead, whose length is then the `action`.
    """
    copy(target, source, BYTES)
    try:
        _step(_state_at(target), action, script)
    except Exception:
        return BROKEN
    return 0


def observe_at(state: int, seat: int, out: int, size: int) -> int:
    _zeros_at(out, size, np.float32)
    try:
        observe(_state_at(state), seat, view(out))
    except Exception:
        return BROKEN
    return 0


def measure_at(state: int, unused: int, out: int, size: int) -> int:
    try:
        measure(_state_at(state), _zeros_at(out, size, np.float32))
    except Exception:
        return BROKEN
    return 0


def choose_at(state: int, mask: int, unused: int, also_unused: int) -> int:
    """The action of one of the game's own agents."""
    try:
        return int(agent(_state_at(state), carray(pointer(mask), MASK_SIZE, np.bool_)))
    except Exception:
        return BROKEN
