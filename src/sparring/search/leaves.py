"""Where a new node's priors and value come from: the network, a cache of it, or a playout."""

import math
from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline
from sparring.native.streams import scramble
from sparring.rules.calls import Handle, copy_row, play_randomly
from sparring.search.tree import Tree, Tuning, edges_of, move_count, observer

_LEAST_POWER = np.float32(-60)  # so that no prior is subnormal, which is slow


class Cache(NamedTuple):
    """The network's latest answers, by a 64-bit hash of the position. A newer one evicts."""

    hashes: Array  # uint64 [slots], a power of two of them; 0 where empty
    answers: Array  # float32 [slots, seats + width]: values by seat, then the legal moves' priors


@inline
def hash_position(rules: Handle, state: Array) -> np.uint64:
    bits = np.uint64(len(state))
    for word in range(len(state)):
        bits = scramble(bits ^ (state[word] & rules.key_mask[word]))
    return bits | np.uint64(1 << 63)


@inline
def slot_of(cache: Cache, position_hash: np.uint64) -> int:
    return int(np.int64(position_hash & np.uint64(len(cache.hashes) - 1)))


@inline
def _exp(power: np.float32) -> np.float32:
    """Of a power up to 0, to four digits, in arithmetic that vectorises: (e^(x/256))^256."""
    small = (_LEAST_POWER if power < _LEAST_POWER else power) * np.float32(1 / 256)
    one = np.float32(1)
    result = one + small * (one + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
    for _ in range(8):
        result *= result
    return result


@inline
def _softmax(logits: Array) -> np.float32:
    """In place. Returns the sum that it divided by, which is NaN if any logit was."""
    highest, total = np.float32(-np.inf), np.float32(0)
    for logit in logits:
        highest = logit if logit > highest else highest
    for index in range(len(logits)):
        # Equal infinities are equally likely, where subtracting them would give NaN.
        logits[index] = _exp(np.float32(0) if logits[index] == highest else logits[index] - highest)
    for weight in logits:
        total += weight
    scale = np.float32(1) / total
    for index in range(len(logits)):
        logits[index] *= scale
    return total


@inline
def pick_logits(tree: Tree, logits: Array, answer: Array) -> None:
    """Copy those of the cursor's moves to the place of their priors."""
    edges, priors = edges_of(tree, tree.head[0].cursor), answer[tree.values.shape[1] :]
    for position in range(len(edges)):
        priors[position] = logits[np.uint32(edges[position].action)]


@inline
def finish_answer(tree: Tree, tuning: Tuning, values: Array, answer: Array) -> None:
    """Turn its logits into priors, and add the network's values, which run from the mover on."""
    index, seats = tree.head[0].cursor, len(values)
    seat, (centre, radius) = observer(tree, index), tuning.scale
    for value in values:
        answer[seat] = centre + value * radius
        seat = seat + 1 if seat + 1 < seats else 0
    priors = answer[seats : seats + move_count(tree, index)]
    for position in range(len(priors)):
        priors[position] *= np.float32(tuning.sharpness)
    total = _softmax(priors)
    for seat in range(seats):
        total += answer[seat]
    if not math.isfinite(total):
        raise FloatingPointError


@inline
def play_out(tree: Tree, rules: Handle, spare: Array, answer: Array) -> None:
    """Make an answer for the cursor without a network: equal priors and one random game."""
    index = tree.head[0].cursor
    node, seats = tree.nodes[index], len(rules.scores)
    copy_row(tree.states[index], spare[0])
    play_randomly(rules, spare[0], node.ply, rules.max_length, tree.stream, spare[1])
    copy_row(rules.scores, answer[:seats])
    for position in range(node.count):
        answer[seats + position] = 1 / node.count


@inline
def apply_answer(tree: Tree, answer: Array) -> None:
    index = tree.head[0].cursor
    edges, seats = edges_of(tree, index), tree.values.shape[1]
    tree.nodes[index].weight = 1
    for seat in range(seats):
        tree.estimates[index, seat] += answer[seat]
        tree.sums[index, seat] = tree.estimates[index, seat]
    if tree.nodes[index].mover < 0:
        tree.nodes[index].estimated = True
        return
    priors = answer[seats:]
    for position in range(len(edges)):
        edges[position].prior = priors[position]
