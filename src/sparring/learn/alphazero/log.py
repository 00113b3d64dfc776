"""Self-play's record of its searches, and the examples that come of it."""

from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.rules.calls import copy_row
from sparring.rules.compiled import Rules
from sparring.rules.survey import survey

# Flags for how a logged move's game went on.
OFF_COURSE = 1  # what followed says little about the position: the move explored, or it is proven
ENDED = 2
CUT_SHORT = 4  # beside ENDED: by reaching `max_length`

HORIZON = 100  # moves: a position is learned once its game has ended or gone on so far
_BY_MOVE = ("moves", "legal", "policy")


class Log(NamedTuple):
    """Searched moves, in the order played. It is as wide as a position has had legal actions.

    An afterstate has a row of its own, without moves.
    """

    slot: Array  # int32 [rows]
    key: Array  # uint64 [rows, words]: the state, without the fields outside the game's key
    mover: Array  # int8 [rows]
    moves: Array  # uint16 [rows, width]: the legal actions in order, and then padding
    legal: Array  # bool [rows, width]: false for the padding
    policy: Array  # float32 [rows, width]
    value: Array  # float32 [rows, seats]: the search's, by seat
    so_far: Array  # float32 [rows, seats]: the running score, if the network leaves that out
    sequel: Array  # int8 [rows]: OFF_COURSE, ENDED and CUT_SHORT
    result: Array  # float32 [rows, seats]: by seat, where the game ended


def new_log(rules: Rules, rows: int, width: int = 0) -> Batch:
    game, width = rules.game, max(width, survey(rules).widest)
    return Batch(
        slot=np.zeros(rows, np.int32),
        key=np.zeros((rows, game.words), np.uint64),
        mover=np.zeros(rows, np.int8),
        moves=np.zeros((rows, width), np.uint16),
        legal=np.zeros((rows, width), bool),
        policy=np.zeros((rows, width), np.float32),
        value=np.zeros((rows, game.seats), np.float32),
        so_far=np.zeros((rows, game.seats), np.float32),
        sequel=np.zeros(rows, np.int8),
        result=np.zeros((rows, game.seats), np.float32),
    )


def logged_bytes(rules: Rules) -> int:
    """What a move takes in the log."""
    return sum(field.nbytes for _, field in new_log(rules, 1).items())


def width_of(rows: Batch) -> int:
    return int(rows.moves.shape[1])


def widened(rows: Batch, width: int) -> Batch:
    """Padded to at least so many moves."""
    if width <= width_of(rows):
        return rows
    padding = [(0, 0), (0, width - width_of(rows))]
    return Batch(rows, **{name: np.pad(rows[name], padding) for name in _BY_MOVE if name in rows})


def joined(batches: list[Batch]) -> Batch:
    widest = max(map(width_of, batches))
    return Batch.cat([widened(rows, widest) for rows in batches])


def with_moves_listed(rows: Batch) -> Batch:
    """Runs of format 1 hold a policy over all the actions."""
    if "moves" in rows or not rows.keys():
        return rows
    legal = rows.legal if "legal" in rows else rows.policy > 0
    order = np.argsort(~legal, axis=1, kind="stable")[:, : legal.sum(axis=1).max(initial=1)]
    listed = {name: np.take_along_axis(rows[name], order, 1) for name in _BY_MOVE if name in rows}
    return Batch(rows, **listed, moves=order.astype(np.uint16))


def take_examples(rules: Rules, log: Batch, slots: int, trace: float) -> tuple[Batch, Batch]:
    """The examples that are ready, and the rest of the log.

    An example has the log's `key`, `mover`, `moves`, `legal` and `policy`, its `value` from the
    mover on, and the key of a `later` position: its game's last, or the one at the horizon.
    """
    targets, later = np.empty_like(log.value), np.empty(len(log), np.int64)
    following = np.full((slots, rules.game.seats), np.nan)
    _assign_targets(Log(**log), trace, following, targets)
    _look_ahead(log.sequel, log.slot, np.argsort(log.slot, kind="stable"), later)
    ready = later >= 0
    useful = ready & ((log.legal.sum(axis=1) > 1) | rules.game.has_chance)  # see `is_forced`
    kept = {name: log[name] for name in ("key", "mover", *_BY_MOVE)}
    examples = Batch(kept, value=targets)[useful]
    examples.later = log.key[later[useful]]
    return examples, log[~ready]


@kernel
def _assign_targets(log: Log, trace: float, later: Array, targets: Array) -> None:
    """Work back through each game, mixing every move's search value with what followed.

    Where the game went OFF_COURSE, or has yet to go on, the search's value stands alone.
    `later` [slots, seats] starts as NaN. `targets` [rows, seats] run from the mover on, and
    leave out the points so far.
    """
    seats = targets.shape[1]
    for row in range(len(targets) - 1, -1, -1):
        following = later[log.slot[row]]
        if log.sequel[row] & ENDED:
            copy_row(log.result[row], following)
        elif np.isnan(following[0]):
            copy_row(log.value[row], following)
        share = 0.0 if log.sequel[row] & OFF_COURSE else trace
        share = share if log.legal[row, 0] else 1.0  # an afterstate had no search
        for seat in range(seats):
            following[seat] = share * following[seat] + (1 - share) * log.value[row, seat]
            targets[row, (seat - log.mover[row]) % seats] = following[seat] - log.so_far[row, seat]


@kernel
def _look_ahead(sequel: Array, slot: Array, by_slot: Array, later: Array) -> None:
    """For each row, its game's last row or the one at the horizon; -1 if it has neither yet."""
    last = len(by_slot) - 1
    for place in range(len(by_slot) - 1, -1, -1):
        row = by_slot[place]
        if sequel[row] & ENDED or slot[row] != slot[by_slot[last]]:
            last = place
        is_known = sequel[by_slot[last]] & ENDED or place + HORIZON <= last
        later[row] = by_slot[min(place + HORIZON, last)] if is_known else -1
