"""Two seats take turns to accept the other's proposal, or to make one and send a message.

A move's parts are whether to accept, the count of each item to keep, and the message's symbols.
"""

from sparring.native import Array
from sparring.rules import CHANCE, DEAL, State, random_below

SHORTEST, LONGEST, MEAN = 4, 10, 7  # of the Poisson distribution of the turn limit
MEASURES = ("joint_share", "seat_0_share", "seat_1_share", "agreement", "turns")


def worth(state: State, seat: int) -> int:
    """Of the whole pool to one seat."""
    total = 0
    for item in range(len(state.pool)):
        total += int(state.pool[item]) * int(state.utilities[seat, item])
    return total


def mover(state: State) -> int:
    if worth(state, 0) == 0:
        return DEAL
    return CHANCE if state.limit == 0 else state.turn % 2


def deal(state: State, stream: Array) -> None:
    while worth(state, 0) == 0 or worth(state, 1) == 0:
        for item in range(len(state.pool)):
            state.pool[item] = random_below(stream, state.most + 1)
            for seat in range(2):
                state.utilities[seat, item] = random_below(stream, state.utility + 1)


def limit_odds(state: State, probabilities: Array) -> None:
    """Truncated: a limit out of range is drawn again, and not moved to the nearest end."""
    weight, total = 1.0, 0.0
    for limit in range(SHORTEST, LONGEST + 1):
        weight *= MEAN / limit
        probabilities[limit] = weight
        total += weight
    for limit in range(SHORTEST, LONGEST + 1):
        probabilities[limit] /= total


def set_limit(state: State, limit: int) -> None:
    state.limit = limit


def legal(state: State, mask: Array) -> None:
    """In the paper's set-up anything may be tried, and what makes no sense is worth nothing."""
    for index in range(len(mask)):
        mask[index] = True
    if state.paper:
        return
    mask[1] = state.turn > 0
    for item in range(len(state.pool)):
        for count in range(state.pool[item] + 1, state.most + 1):
            mask[2 + item * (int(state.most) + 1) + count] = False


def play(state: State, move: Array) -> None:
    items = len(state.pool)
    state.turn += 1
    state.accepted = move[0] == 1
    if state.accepted:
        return
    for item in range(items):
        state.proposal[item] = move[1 + item]
    for place in range(len(state.message) * int(state.talking)):
        state.message[place] = move[1 + items + place]


def is_agreed(state: State) -> bool:
    agreed = state.accepted and state.turn > 1
    for item in range(len(state.pool)):
        agreed &= state.proposal[item] <= state.pool[item]
    return bool(agreed)


def gain(state: State, seat: int) -> int:
    """What the accepted proposal is worth to a seat. Its proposer would move next."""
    kept = 0
    for item in range(len(state.pool)):
        kept += int(state.proposal[item]) * int(state.utilities[seat, item])
    return kept if seat == state.turn % 2 else worth(state, seat) - kept


def best_joint(state: State) -> int:
    """With each kind of item going to whoever values it more."""
    total = 0
    for item in range(len(state.pool)):
        total += int(state.pool[item]) * int(
            max(state.utilities[0, item], state.utilities[1, item])
        )
    return total


def share(state: State, seat: int, joint: bool) -> float:
    """From 0 to 1: of the best joint reward, or of the whole pool's worth to this seat."""
    if not is_agreed(state):
        return 0.0
    if joint:
        return (gain(state, 0) + gain(state, 1)) / best_joint(state)
    return gain(state, seat) / worth(state, seat)


def is_over(state: State) -> bool:
    return state.accepted or 0 < state.limit <= state.turn


def result(state: State, scores: Array) -> bool:
    for seat in range(2 * is_over(state)):
        scores[seat] = 2 * share(state, seat, state.prosocial) - 1
    return is_over(state)


def measure(state: State, out: Array) -> None:
    out[0], out[1], out[2] = share(state, 0, True), share(state, 0, False), share(state, 1, False)
    out[3], out[4] = is_agreed(state), state.turn


def fill(rows: Array, row: int, number: int) -> None:
    """That many ones and one more, so that order is easy to learn and 0 is not blank."""
    for column in range(number + 1):
        rows[row, column] = 1


def observe(state: State, seat: int, seen: State) -> None:
    """A seat that is waiting sees its own proposal, whatever the channel."""
    items = len(state.pool)
    for item in range(items):
        fill(seen.context, item, state.pool[item])
        fill(seen.context, items + item, state.utilities[seat, item])
    seen.turn[state.turn] = not state.paper
    proposals = state.turn - state.accepted
    if proposals > 0 and (state.shown or seat != proposals % 2):
        for item in range(items):
            fill(seen.proposal, item, state.proposal[item])
    if proposals > 0 and state.talking:
        for place in range(len(state.message)):
            seen.message[place, state.message[place]] = 1
