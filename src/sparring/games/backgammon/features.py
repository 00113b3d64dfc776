"""The observation: TD-Gammon's inputs, the dice, and a few figures that are slow to learn."""

from sparring.games.backgammon.board import (
    BAR,
    CHECKERS,
    HOME,
    OFF,
    highest,
    landings,
    up_to,
)
from sparring.native import Array
from sparring.rules import State, count_bits

# Places within a side's part, after four numbers for each point.
ON_BAR, BORNE_OFF, PIPS, SHOTS, PRIME, CLOSED, SIDE = range(96, 103)
# Places after the two sides.
LEAD, CONTACT, TO_MOVE, DICE = range(2 * SIDE, 2 * SIDE + 4)
PASSED = DICE + 6
SIZE = PASSED + BAR


def reach(occupied: int, on_bar: int, blocks: int, first: int, second: int) -> int:
    """The points that some checker can land on, with the dice in this order."""
    found = 0
    for played in range(4 if first == second else 2):
        landed = landings(occupied, blocks, second if played else first)
        found |= landed
        occupied |= landed
        if landed and played + 1 == on_bar:
            occupied &= up_to(BAR - 1)
    return found


def shots(state: State, seat: int) -> int:
    """How many of the 36 rolls let this seat hit, whatever must become of the rest of the roll."""
    occupied, blocks = int(state.occupied[seat]), int(state.blocks[seat])
    on_bar, targets = int(state.checkers[seat, BAR]), int(state.targets[seat])
    if not targets & up_to(max(highest(occupied), 0)):  # no blot is ahead of a checker
        return 0
    count = 0
    for large in range(1, 7):
        count += reach(occupied, on_bar, blocks, large, large) & targets != 0
        for small in range(1, large):
            landed = reach(occupied, on_bar, blocks, large, small)
            landed |= reach(occupied, on_bar, blocks, small, large)
            count += 2 * (landed & targets != 0)
    return count


def longest_run(points: int) -> int:
    length = 0
    while points:
        points &= points >> 1
        length += 1
    return length


def pips(state: State, seat: int) -> int:
    total = 0
    for point in range(1, BAR + 1):
        total += point * int(state.checkers[seat, point])
    return total


def observe_side(state: State, seat: int, out: Array, at: int) -> None:
    for point in range(1, BAR):
        count, first = state.checkers[seat, point], at + 4 * (point - 1)
        out[first] = count >= 1
        out[first + 1] = count >= 2
        out[first + 2] = count >= 3
        out[first + 3] = max(count - 3, 0) / 2
    held = int(state.blocks[1 - seat])  # as the opponent numbers them
    out[at + ON_BAR] = state.checkers[seat, BAR] / 2
    out[at + BORNE_OFF] = state.checkers[seat, OFF] / CHECKERS
    out[at + PIPS] = pips(state, seat) / 100
    out[at + SHOTS] = shots(state, seat) / 36
    out[at + PRIME] = longest_run(held) / 6
    out[at + CLOSED] = count_bits(held >> (BAR - HOME)) / 6


def observe(state: State, seat: int, out: Array) -> None:
    for side in range(2):
        observe_side(state, seat ^ side, out, side * SIDE)
    # A race turns on a few pips, so the lead has a finer scale.
    out[LEAD] = min(max(4 * (out[SIDE + PIPS] - out[PIPS]), -2), 2)
    out[CONTACT] = highest(int(state.occupied[0])) + highest(int(state.occupied[1])) > BAR
    out[TO_MOVE] = seat == state.seat
    for die in range(state.left):
        out[DICE + int(state.dice[die % 2]) - 1] += 0.5
    if state.moving:
        for point in range(int(state.ceiling), BAR):
            out[PASSED + point] = 1
