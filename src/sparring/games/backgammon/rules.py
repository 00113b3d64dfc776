"""The rules. An action plays one die from one source, and a move is up to four of them.

Playing a higher source first never stands in the way of a lower one. So only one order is legal,
and no move is lost by it: from the highest source down, and from one source the larger die first.
"""

from itertools import combinations

import numpy as np

from sparring.games.backgammon.board import (
    BAR,
    CHECKERS,
    HOME,
    OFF,
    add_checkers,
    highest,
    occupied_after,
    set_up,
    sources,
    up_to,
)
from sparring.native import Array
from sparring.rules import CHANCE, State, first_bit

PASS = 6 * BAR

# The 21 rolls, with the larger die first. At the opening the first die is seat 0's, and 15 more
# outcomes let seat 1 start.
_UNEQUAL = list(combinations(range(6, 0, -1), 2))
_DOUBLES = [(die, die) for die in range(6, 0, -1)]
ROLLS = np.array(_UNEQUAL + _DOUBLES + [roll[::-1] for roll in _UNEQUAL])
ODDS = np.repeat([2 / 36, 1 / 36, 0], [15, 6, 15])
OPENING_ODDS = np.repeat([1 / 30, 0, 1 / 30], [15, 6, 15])


def start(state: State) -> None:
    checkers = np.zeros((2, BAR + 1), np.int8)
    checkers[:, [24, 13, 8, 6]] = 2, 5, 3, 5
    set_up(state, checkers)


def mover(state: State) -> int:
    return state.seat if state.left else CHANCE


def odds(state: State, probabilities: Array) -> None:
    table = OPENING_ODDS if state.opening else ODDS
    for outcome in range(len(table)):
        probabilities[outcome] = table[outcome]


def give_dice(state: State, first: int, second: int) -> None:
    state.dice[0] = max(first, second)
    state.dice[1] = min(first, second)
    state.left = 4 if first == second else 2
    state.ceiling = BAR


def resolve(state: State, outcome: int) -> None:
    first, second = ROLLS[outcome, 0], ROLLS[outcome, 1]
    if state.opening:
        state.seat = second > first
        state.opening = False
    give_dice(state, first, second)


def action_of(source: int, die: int) -> int:
    return 6 * (source - 1) + die - 1


def route(action: int) -> tuple[int, int, int]:
    """An action's source, die and landing."""
    source, die = action // 6 + 1, action % 6 + 1
    return source, die, max(source - die, OFF)


def sources_now(state: State, die: int) -> int:
    occupied, blocks = int(state.occupied[state.seat]), int(state.blocks[state.seat])
    return sources(occupied, blocks, die) & up_to(int(state.ceiling))


def ceiling_after(source: int, die: int, next_die: int) -> int:
    return source - 1 if die < next_die else source


def sources_with_sequel(state: State, die: int, next_die: int) -> int:
    """Those of this die after which the other can be played too."""
    occupied, blocks = int(state.occupied[state.seat]), int(state.blocks[state.seat])
    found, untried = 0, sources_now(state, die)
    while untried:
        source = first_bit(untried)
        untried &= untried - 1
        after = occupied_after(occupied, source, die, state.checkers[state.seat, source] == 1)
        if sources(after, blocks, next_die) & up_to(ceiling_after(source, die, next_die)):
            found |= 1 << source
    return found


def times_playable(state: State, die: int, ceiling: int) -> int:
    """How much of what is left of a double can be played from no higher than this."""
    occupied, blocks = int(state.occupied[state.seat]), int(state.blocks[state.seat])
    departures = 0  # two bits for each point
    for played in range(state.left):
        source = highest(sources(occupied, blocks, die) & up_to(ceiling))
        if source < 0:
            return played
        arrived, gone = departures >> 2 * (source + die) & 3, departures >> 2 * source & 3
        is_last = state.checkers[state.seat, source] + arrived - gone == 1
        occupied = occupied_after(occupied, source, die, is_last)
        departures += 1 << 2 * source
    return int(state.left)


def sources_of_double(state: State, die: int) -> int:
    """Without those that are too low to play as much of it as can be played."""
    found = sources_now(state, die)
    if state.left > 1:
        most = times_playable(state, die, int(state.ceiling))
        while found and times_playable(state, die, first_bit(found)) < most:
            found &= found - 1
    return found


def allow(mask: Array, points: int, die: int) -> None:
    while points:
        mask[action_of(first_bit(points), die)] = True
        points &= points - 1


def legal(state: State, mask: Array) -> None:
    large, small = int(state.dice[0]), int(state.dice[1])
    if large == small:
        with_large, with_small = sources_of_double(state, large), 0
    else:
        with_large = sources_with_sequel(state, large, small)
        # Bearing off with the smaller die first leads nowhere that the larger does not.
        with_small = sources_with_sequel(state, small, large) & ~up_to(small)
        if not with_large | with_small:  # then one die is played: the larger, if it can be
            with_large = sources_now(state, large)
            with_small = 0 if with_large else sources_now(state, small)
    allow(mask, with_large, large)
    allow(mask, with_small, small)
    mask[PASS] = not with_large | with_small


def hits(state: State, landing: int) -> bool:
    return state.targets[state.seat] >> landing & 1 != 0


def move_checker(state: State, source: int, landing: int) -> None:
    seat = int(state.seat)
    if hits(state, landing):
        add_checkers(state, 1 - seat, BAR - landing, -1)
        add_checkers(state, 1 - seat, BAR, 1)
    add_checkers(state, seat, source, -1)
    add_checkers(state, seat, landing, 1)


def end_turn(state: State) -> None:
    """No trace of the dice stays, so two ways to one position give the same bytes."""
    state.dice[0] = state.dice[1] = state.left = state.ceiling = 0
    state.moving = False
    state.seat = 1 - state.seat


def play(state: State, action: int) -> None:
    if action == PASS:
        end_turn(state)
        return
    source, die, landing = route(action)
    move_checker(state, source, landing)
    next_die = int(state.dice[0] + state.dice[1]) - die
    state.dice[0] = state.dice[1] = next_die
    state.left -= 1
    state.ceiling = ceiling_after(source, die, next_die)
    state.moving = True
    if not state.left or not sources_now(state, next_die):
        end_turn(state)


def points_lost(state: State, loser: int) -> int:
    if state.checkers[loser, OFF]:
        return 1
    return 3 if state.occupied[loser] >> (BAR - HOME) else 2


def result(state: State, scores: Array) -> bool:
    for winner in range(2):
        if state.checkers[winner, OFF] == CHECKERS:
            scores[winner] = points_lost(state, 1 - winner)
            scores[1 - winner] = -scores[winner]
            return True
    return False
