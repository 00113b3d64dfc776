"""Counting move sequences, the standard test of a game's rules."""

from collections.abc import Callable

import numpy as np

from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.rules.calls import Handle, inspect, step
from sparring.rules.compiled import rules_of
from sparring.rules.game import CHANCE
from sparring.rules.position import Position

_BURST = 1 << 22  # states visited between chances for Python to notice Ctrl-C


@inline
def _list_branches(rules: Handle, state: Array, ply: int, branches: Array) -> int:
    mover, count = inspect(rules, state, ply), 0
    for action in range(len(rules.odds) if mover == CHANCE else len(rules.legal) * (mover >= 0)):
        branches[count] = action
        count += rules.odds[action] > 0 if mover == CHANCE else rules.legal[action]
    return count


@kernel
def _walk(
    rules: Handle, ply: int, states: Array, branches: Array, left: Array, level: int
) -> tuple[int, int]:
    """Go on depth first from `level`, whose state is new. Returns the count and the next level."""
    count = 0
    for _ in range(_BURST):
        left[level] = _list_branches(rules, states[level], ply + level, branches[level])
        if level == len(states) - 1:
            count, left[level] = count + left[level], 0
        while level >= 0 and left[level] == 0:
            level -= 1
        if level < 0:
            break
        left[level] -= 1
        step(rules, states[level], branches[level, left[level]], states[level + 1])
        level += 1
    return count, level


def perft(
    position: Position, depth: int, on_progress: Callable[[float], None] = lambda fraction: None
) -> int:
    """How many sequences of exactly `depth` moves and chance outcomes follow the position."""
    game = position.game
    if game.deal or len(game.parts) > 1:
        raise SparringError(f"{game.name} has deals or moves of several parts: too many to list.")
    if depth < 0:
        raise SparringError(f"The depth cannot be negative, as {depth} is.")
    if not 0 < depth <= game.max_length:
        return int(depth == 0)
    states = np.tile(position.state, (depth, 1))
    branches = np.zeros((depth, max(game.mask_size, game.outcomes)), np.int64)
    left = np.zeros(depth, np.int64)
    total = level = 0
    with rules_of(game).handle() as handle:
        while level >= 0:
            count, level = _walk(handle, position.ply, states, branches, left, level)
            total += count
            # As if every move near the top had as much below it as any other.
            on_progress(1 - (left[:3] / float(branches.shape[1]) ** np.arange(1, 4)[:depth]).sum())
    return total
