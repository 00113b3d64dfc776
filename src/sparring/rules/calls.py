"""How compiled code calls a game's rules. A state is uint64 [words]."""

from typing import NamedTuple

from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.native.memory import call
from sparring.native.streams import random_below, random_index
from sparring.rules.adapters import BROKEN, OVER
from sparring.rules.game import CHANCE, DEAL

INSPECT, STEP, OBSERVE = range(3)
DEAL_SEEDS = 2**31


class BrokenRuleError(Exception):
    """Raised by a kernel after it has filled in `Handle.fault`."""


class Handle(NamedTuple):
    """A game's compiled rules, and the scratch space of the one thread that calls them."""

    addresses: tuple[int, int, int]  # of the functions INSPECT, STEP and OBSERVE
    max_length: int
    key_mask: Array  # uint64 [words]: the bits that identify a position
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
    """The mover, CHANCE, DEAL or OVER. At the length limit a game is over, and drawn."""
    legal, odds, scores = rules.legal.ctypes.data, rules.odds.ctypes.data, rules.scores.ctypes.data
    status = call(rules.addresses[INSPECT], state.ctypes.data, legal, odds, scores)
    if _checked(rules, status, INSPECT, 0, state) == OVER or ply < rules.max_length:
        return int(status)
    for seat in range(len(rules.scores)):
        rules.scores[seat] = 0
    return OVER


@inline
def step(rules: Handle, state: Array, action: int, target: Array) -> None:
    """Write the next state to `target`, which must not be `state`."""
    status = call(rules.addresses[STEP], state.ctypes.data, action, target.ctypes.data, 0)
    _checked(rules, status, STEP, action, state)


@inline
def observe(rules: Handle, state: Array, seat: int, out: Array) -> None:
    status = call(rules.addresses[OBSERVE], state.ctypes.data, seat, out.ctypes.data, len(out))
    _checked(rules, status, OBSERVE, seat, state)


@inline
def random_action(rules: Handle, mover: int, stream: Array) -> int:
    """After `inspect`: a chance outcome by its odds, a deal's seed, or any legal move."""
    if mover == DEAL:
        return int(random_below(stream, DEAL_SEEDS))
    return (
        random_index(stream, rules.odds) if mover == CHANCE else random_index(stream, rules.legal)
    )


@inline
def play_randomly(
    rules: Handle, state: Array, ply: int, stop: int, stream: Array, spare: Array
) -> int:
    """Play on in place to the end, or to the first decision from ply `stop`. Returns that ply."""
    mover = inspect(rules, state, ply)
    while mover != OVER and (ply < stop or mover < 0):
        step(rules, state, random_action(rules, mover, stream), spare)
        copy_row(spare, state)
        ply += 1
        mover = inspect(rules, state, ply)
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
def step_all(rules: Handle, states: Array, actions: Array, targets: Array) -> None:
    for row in range(len(states)):
        step(rules, states[row], actions[row], targets[row])


@kernel
def observe_all(rules: Handle, states: Array, seats: Array, out: Array) -> None:
    for row in range(len(states)):
        observe(rules, states[row], seats[row], out[row])
