"""How compiled code calls a game's rules. A state is uint64 [words]."""

from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.native.memory import call
from sparring.native.streams import DRAWN, NEXT_LIMIT, random_below, random_index, random_true
from sparring.rules.adapters import BROKEN, OVER
from sparring.rules.game import CHANCE, DEAL

INSPECT, STEP, OBSERVE, MEASURE = range(4)
DEAL_SEEDS = 2**31


class BrokenRuleError(Exception):
    """Raised by a kernel after it has filled in `Handle.fault`."""


class Handle(NamedTuple):
    """A game's compiled rules, and the scratch space of the one thread that calls them."""

    addresses: tuple[int, ...]  # of the functions INSPECT, STEP, OBSERVE and MEASURE
    max_length: int
    cut_short: float  # every seat's result in a game that is still going then
    has_chance: bool
    parts: Array  # int64 [parts]: the choices for each part of a move
    key_mask: Array  # uint64 [words]: the bits that identify a position
    continuing_mask: Array  # uint64 [words]: the bits of the field `Game.continuing`
    legal: Array  # bool [actions], as the last `inspect` left it
    odds: Array  # float64 [outcomes], likewise
    scores: Array  # float64 [seats], likewise
    fault: Array  # uint64 [2 + words]: the function that failed, its argument and the state


@inline
def _checked(rules: Handle, status: int, function: int, argument: int, state: Array) -> int:
    if status == BROKEN:
        rules.fault[0], rules.fault[1] = function, argument
        for word in range(len(state)):
            rules.fault[2 + word] = state[word]
        raise BrokenRuleError
    return status


@inline
def copy_row(source: Array, target: Array) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@inline
def inspect(rules: Handle, state: Array, ply: int) -> int:
    """The mover, CHANCE, DEAL or OVER. At the length limit a game is over: cut short."""
    legal, odds, scores = rules.legal.ctypes.data, rules.odds.ctypes.data, rules.scores.ctypes.data
    status = call(rules.addresses[INSPECT], state.ctypes.data, legal, odds, scores)
    if _checked(rules, status, INSPECT, 0, state) == OVER or ply < rules.max_length:
        return int(status)
    for seat in range(len(rules.scores)):
        rules.scores[seat] = rules.cut_short
    return OVER


@inline
def step(rules: Handle, state: Array, action: int, target: Array) -> None:
    """Write the next state to `target`, which must not be `state`."""
    status = call(rules.addresses[STEP], state.ctypes.data, action, target.ctypes.data, 0)
    _checked(rules, status, STEP, action, state)


@inline
def deal_by(rules: Handle, state: Array, script: Array, target: Array) -> None:
    """As `step` at a DEAL, with the draws that a script dictates. See `native.streams`."""
    script[DRAWN] = script[NEXT_LIMIT] = 0
    source, address = state.ctypes.data, script.ctypes.data
    status = call(rules.addresses[STEP], source, len(script), target.ctypes.data, address)
    _checked(rules, status, STEP, 0, state)


@inline
def observe(rules: Handle, state: Array, seat: int, out: Array) -> None:
    status = call(rules.addresses[OBSERVE], state.ctypes.data, seat, out.ctypes.data, len(out))
    _checked(rules, status, OBSERVE, seat, state)


@inline
def is_continuing(rules: Handle, state: Array) -> bool:
    """Whether a move of several actions is under way."""
    bits = np.uint64(0)
    for word in range(len(state)):
        bits |= state[word] & rules.continuing_mask[word]
    return bool(bits != 0)


@inline
def random_move(rules: Handle, legal: Array, stream: Array) -> int:
    """Any of the actions that a mask allows."""
    action = start = 0
    for size in rules.parts:
        action = action * size + random_true(stream, legal[start : start + size])
        start += size
    return action


@inline
def is_legal(rules: Handle, legal: Array, action: int) -> bool:
    allowed, end = action >= 0, len(legal)
    for part in range(len(rules.parts) - 1, 0, -1):
        action, choice = divmod(action, rules.parts[part])
        end -= rules.parts[part]
        allowed &= legal[end + choice]
    return bool(allowed and action < end and legal[action])


@inline
def random_action(rules: Handle, mover: int, stream: Array) -> int:
    """After `inspect`: a chance outcome by its odds, a deal's seed, or any legal move."""
    if mover == DEAL:
        return int(random_below(stream, DEAL_SEEDS))
    if mover == CHANCE:
        return random_index(stream, rules.odds)
    return random_move(rules, rules.legal, stream)


@inline
def play_randomly(
    rules: Handle, state: Array, ply: int, stop: int, stream: Array, spare: Array
) -> int:
    """Play on in place to the end, or to the first decision from ply `stop`. Returns that ply."""
    mover, current = inspect(rules, state, ply), state
    while mover != OVER and (ply < stop or mover < 0):
        step(rules, current, random_action(rules, mover, stream), spare)
        current, spare, ply = spare, current, ply + 1
        mover = inspect(rules, current, ply)
    copy_row(current, state)
    return ply


@kernel
def inspect_all(rules: Handle, states: Array, plies: Array, out: tuple[Array, ...]) -> None:
    movers, legal, odds, scores = out
    for row in range(len(states)):
        movers[row] = inspect(rules, states[row], plies[row])
        if movers[row] >= 0:
            copy_row(rules.legal, legal[row])
        elif movers[row] == CHANCE:
            copy_row(rules.odds, odds[row])
        elif movers[row] == OVER:
            copy_row(rules.scores, scores[row])


@kernel
def score_all(rules: Handle, states: Array, scores: Array) -> None:
    for row in range(len(states)):
        inspect(rules, states[row], 0)
        copy_row(rules.scores, scores[row])


@kernel
def step_all(rules: Handle, states: Array, actions: Array, targets: Array) -> None:
    for row in range(len(states)):
        step(rules, states[row], actions[row], targets[row])


@kernel
def deal_all(rules: Handle, states: Array, scripts: Array, targets: Array) -> None:
    for row in range(len(states)):
        deal_by(rules, states[row], scripts[row], targets[row])


@kernel
def replay_all(rules: Handle, history: Array, plies: Array, states: Array, spare: Array) -> None:
    for row in range(len(states)):
        for action in history[row, : plies[row]]:
            step(rules, states[row], action, spare)
            copy_row(spare, states[row])


@kernel
def observe_all(rules: Handle, states: Array, seats: Array, out: Array) -> None:
    for row in range(len(states)):
        observe(rules, states[row], seats[row], out[row])


@kernel
def measure_all(rules: Handle, states: Array, out: Array) -> None:
    for row in range(len(states)):
        state, figures = states[row], out[row]
        address = rules.addresses[MEASURE]
        status = call(address, state.ctypes.data, 0, figures.ctypes.data, len(figures))
        _checked(rules, status, MEASURE, 0, state)


@kernel
def play_all(
    rules: Handle, states: Array, plies: Array, stop: int, streams: Array, spare: Array
) -> None:
    for row in range(len(states)):
        plies[row] = play_randomly(rules, states[row], plies[row], stop, streams[row], spare)


@kernel
def choose_all(rules: Handle, states: Array, streams: Array, actions: Array) -> None:
    for row in range(len(states)):
        mover = inspect(rules, states[row], 0)
        actions[row] = 0 if mover == OVER else random_action(rules, mover, streams[row])


@kernel
def allow_all(rules: Handle, states: Array, actions: Array, allowed: Array) -> None:
    for row in range(len(states)):
        mover, action = inspect(rules, states[row], 0), actions[row]
        if mover == CHANCE:
            allowed[row] = 0 <= action < len(rules.odds) and rules.odds[action] > 0
        else:
            allowed[row] = action >= 0 if mover == DEAL else is_legal(rules, rules.legal, action)


@kernel
def find_illegal(rules: Handle, legal: Array, actions: Array) -> int:
    """The first row whose action its mask does not allow, or -1."""
    for row in range(len(actions)):
        if not is_legal(rules, legal[row], actions[row]):
            return row
    return -1
