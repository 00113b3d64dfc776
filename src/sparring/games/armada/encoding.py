"""A fight as a network sees it. Sections by ship have the observer's first."""

import numpy as np

from sparring.games.armada import fight, rules
from sparring.games.armada.dice import DAMAGE, LONG, icons
from sparring.games.armada.layout import ACTION_COUNT, PHASES
from sparring.native import Array
from sparring.rules import State

# A count in a last axis of n is that many ones, up to n: small counts differ most.
SECTIONS: dict[str, int | tuple[int, ...]] = {
    "round": rules.ROUNDS - 1,  # a count of those that are over
    "phase": len(PHASES),
    "turn": 4,  # I defend; it is a second arc; it is a salvo; the picks left
    "range": 3,
    "hull": (2, 15),  # a count
    "size": (2, 3),  # a count
    "shields": (2, 4, 5),  # a count
    "tokens": (2, 6, 2),
    "faceup": (2, rules.OTHER - rules.FIRE),  # the cards that last
    "batteries": (2, 3, 3),
    "locked": (6, 2),
    "spent": 6,
    "dice": (3, 6),
    "unrolled": 3,
    "damage": 12,  # a count, on the dice
}


def _count(row: Array, number: int) -> None:
    for column in range(min(number, len(row))):
        row[column] = 1
    row[-1] += max(0, number - len(row)) / len(row)  # the last one carries any excess


def _observe_ship(state: State, seat: int, side: int, seen: State) -> None:
    _count(seen.hull[side], int(state.hull[seat]))
    _count(seen.size[side], int(state.sizes[seat]))
    for zone in range(4):
        _count(seen.shields[side, zone], int(state.shields[seat, zone]))
    for kind in range(6):
        for colour in range(2):
            seen.tokens[side, kind, colour] = state.tokens[seat, kind, colour]
    for card in range(rules.FIRE, rules.OTHER):
        seen.faceup[side, card - rules.FIRE] = state.faceup[seat, card] > 0
    for battery in range(3):
        for colour in range(3):
            seen.batteries[side, battery, colour] = state.batteries[seat, battery, colour]


def observe(state: State, seat: int, seen: State) -> None:
    _count(seen.round, int(state.round))
    seen.phase[state.phase] = 1
    seen.range[min(state.distance, LONG)] = 1  # the calculator can lay out extreme range
    seen.turn[0], seen.turn[1] = seat == fight.defender(state), state.slot % 2
    seen.turn[2], seen.turn[3] = state.salvo, state.picks
    for side in range(2):
        if not (state.joust and seat ^ side == 0):
            _observe_ship(state, seat ^ side, side, seen)
        else:  # of a ship that nobody fires at, only these matter
            _count(seen.size[side], int(state.sizes[0]))
            for index in range(6):
                battery, colour = index // 3, index % 3
                seen.batteries[side, battery, colour] = state.batteries[0, battery, colour]
    for kind in range(6):
        seen.spent[kind] = state.spent[kind]
        seen.locked[kind, 0], seen.locked[kind, 1] = state.locked[kind, 0], state.locked[kind, 1]
    for colour in range(3):
        seen.unrolled[colour] = state.unrolled[colour]
        for face in range(6):
            seen.dice[colour, face] = state.pool[colour, face]
    _count(seen.damage, icons(state.pool, DAMAGE))


def encode_actions(actions: Array) -> Array:
    """One-hot, [rows, actions]. `layout.ACTIONS` names its slices."""
    return np.eye(ACTION_COUNT, dtype=np.float32)[actions]
