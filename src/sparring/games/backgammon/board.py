"""Checkers on points, and where one die can take them.

Each seat numbers the points for itself, and moves down from BAR to OFF. In a set of points, bit n
is point n. OFF is never in one.
"""

from sparring.native import Array
from sparring.rules import State, count_bits

OFF, HOME, BAR = 0, 6, 25  # HOME is the highest point of the home board
CHECKERS = 15


def up_to(point: int) -> int:
    """The set of the points from 1 to this one."""
    return (2 << point) - 2


def highest(points: int) -> int:
    """-1 if there is none."""
    points |= points >> 1
    points |= points >> 2
    points |= points >> 4
    points |= points >> 8
    points |= points >> 16
    return count_bits(points) - 1


def with_point(points: int, point: int, member: bool) -> int:
    return int(points) & ~(1 << point) | int(member) << point


def add_checkers(state: State, seat: int, point: int, count: int) -> None:
    state.checkers[seat, point] += count
    there, other = state.checkers[seat, point], 1 - seat
    if point != OFF:
        state.occupied[seat] = with_point(state.occupied[seat], point, there > 0)
    if OFF < point < BAR:
        state.blocks[other] = with_point(state.blocks[other], BAR - point, there > 1)
        state.targets[other] = with_point(state.targets[other], BAR - point, there == 1)


def set_up(state: State, checkers: Array) -> None:
    """From the number on each point, [seats, points]."""
    for seat in range(2):
        for point in range(BAR + 1):
            add_checkers(state, seat, point, checkers[seat, point] - state.checkers[seat, point])


def landings(occupied: int, blocks: int, die: int) -> int:
    """The points that this die can take a checker to."""
    free = 1 << BAR if occupied >> BAR else occupied
    return free >> die & ~blocks & ~1


def sources(occupied: int, blocks: int, die: int) -> int:
    """The points that this die can be played from."""
    found = landings(occupied, blocks, die) << die
    if 0 < occupied <= up_to(HOME):
        found |= occupied & 1 << min(die, highest(occupied))
    return found


def occupied_after(occupied: int, source: int, die: int, is_last: bool) -> int:
    """`is_last` is whether the checker leaves its point empty."""
    return with_point(occupied, source, not is_last) | 1 << source >> die & ~1
