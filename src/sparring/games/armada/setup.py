"""Putting two ships on the table."""

from collections.abc import Sequence

import numpy as np

from sparring.games.armada import fight, rules
from sparring.games.armada.dice import reaches
from sparring.games.armada.layout import (
    ALL_PAIRS,
    ANY,
    HELD_OUT_PAIRS,
    SALVO_BATTERY,
    SETUP,
)
from sparring.games.armada.sheets import built_in_ships
from sparring.games.armada.ships import Ship
from sparring.native import Array
from sparring.rules import State, random_below

# The columns of a row of figures. Zones and batteries go round from the one that faces the enemy.
_SIZE, _HULL, _ZONES, _SHIELDS, _TOKENS, _BATTERIES = 0, 1, 2, 3, 7, 13
_ONE_IN = 8  # pairs of ships is held out


def figures(ship: Ship, zone: str) -> Array:
    """What a fight needs to know of a ship that has this zone towards the enemy."""
    zones = ship.around(zone)
    batteries = [dice for arc in (*zones[:2], "rear") for dice in ship.battery(arc)]
    shields = map(ship.shields_of, zones)
    return np.array([ship.size, ship.hull, len(ship.ring), *shields, *ship.tokens, *batteries])


def _table(ships: Sequence[Ship]) -> Array:
    return np.array(
        [[figures(ship, zone) for zone in (ship.ring * 2)[:6]] for ship in ships], np.int8
    )


TABLE = _table(built_in_ships())  # [ship, zone, figure]


def place(state: State, seat: int, row: Array) -> None:
    """Given the ship's `figures`, once `distance` and `arcs` are set."""
    state.sizes[seat], state.hull[seat] = row[_SIZE], row[_HULL]
    for zone in range(4):
        state.shields[seat, zone] = row[_SHIELDS + zone]
    for kind in range(6):
        state.tokens[seat, kind, rules.GREEN] = row[_TOKENS + kind]
    for battery in range(3):
        fires = battery < state.arcs[seat] or battery == SALVO_BATTERY
        for colour in range(3):
            gathered = fires and reaches(colour, state.distance) and not (state.joust and seat == 1)
            state.batteries[seat, battery, colour] = (
                row[_BATTERIES + 3 * battery + colour] * gathered
            )


def is_held_out(first: int, second: int) -> bool:
    return (3 * first + 5 * second + first // _ONE_IN) % _ONE_IN == 0


def _pick(given: int, choices: int, stream: Array) -> int:
    return random_below(stream, choices) if given == ANY else int(given)


def _draw_ships(state: State, stream: Array) -> None:
    """Until seat 0 can attack. Whatever the options fix stays."""
    ships = state.ship[0], state.ship[1]
    facings, arcs = (state.facing[0], state.facing[1]), (state.arcs[0], state.arcs[1])
    distance, fits = state.distance, False
    while not fits:
        state.distance = _pick(distance, 3, stream)
        for seat in range(2):
            ship = state.ship[seat] = _pick(ships[seat], len(TABLE), stream)
            facing = state.facing[seat] = _pick(facings[seat], TABLE[ship, 0, _ZONES], stream)
            state.arcs[seat] = 1 + random_below(stream, 2) if arcs[seat] == ANY else arcs[seat]
            place(state, seat, TABLE[ship, facing])
        held_out = is_held_out(int(state.ship[0]), int(state.ship[1]))
        fits = state.pairs == ALL_PAIRS or held_out == (state.pairs == HELD_OUT_PAIRS)
        fits = fits and state.batteries[0, :SALVO_BATTERY].sum(axis=1).max() > state.obstructed


def _wear(state: State, stream: Array) -> None:
    """Start in any round, with any damage."""
    state.round = random_below(stream, rules.ROUNDS)
    for seat in range(2):
        state.hull[seat] = 1 + random_below(stream, state.hull[seat])
        for zone in range(4):
            state.shields[seat, zone] = random_below(stream, state.shields[seat, zone] + 1)
        for kind in range(6):
            if state.tokens[seat, kind, rules.GREEN] and random_below(stream, 6) == 0:
                rules.spend(state.tokens[seat], kind, rules.GREEN)
                state.tokens[seat, kind, rules.EXHAUSTED] = random_below(stream, 2)


def deal(state: State, stream: Array) -> None:
    if state.phase != SETUP:
        fight.roll(state, stream)
        return
    _draw_ships(state, stream)
    if state.worn and random_below(stream, 2):
        _wear(state, stream)
    if not fight.declare(state):
        fight.end_attack(state)
