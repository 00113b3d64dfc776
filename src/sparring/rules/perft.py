"""Counting move sequences, the standard test of a game's rules."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.rules.calls import Handle, inspect, is_continuing, step
from sparring.rules.compiled import rules_of
from sparring.rules.game import CHANCE
from sparring.rules.position import Position
from sparring.rules.sequencing import sequenced, sequenced_states

_BURST = 1 << 22  # states visited between chances for Python to notice Ctrl-C


class _Path(NamedTuple):
    """The line being walked, with a row for each action in it."""

    states: Array  # uint64 [levels, words]
    moves: Array  # int64 [levels]: the whole moves played so far
    branches: Array  # int64 [levels, actions]: the state's actions
    left: Array  # int64 [levels]: how many of those have yet to be walked


@inline
def _list_branches(rules: Handle, state: Array, ply: int, branches: Array) -> int:
    mover, count = inspect(rules, state, ply), 0
    for action in range(len(rules.odds) if mover == CHANCE else len(rules.legal) * (mover >= 0)):
        branches[count] = action
        count += rules.odds[action] > 0 if mover == CHANCE else rules.legal[action]
    return count


@kernel
def _walk(rules: Handle, ply: int, depth: int, path: _Path, level: int) -> tuple[int, int]:
    """Go on depth first from `level`, whose state is new. Returns the count and the next level."""
    states, moves, branches, left = path
    count, whole = 0, not rules.continuing_mask.any()
    for _ in range(_BURST):
        if moves[level] == depth:
            count, left[level] = count + 1, 0
        else:
            left[level] = _list_branches(rules, states[level], ply + level, branches[level])
        if whole and level == depth - 1:  # each action is a move, so the last need not be played
            count, left[level] = count + left[level], 0
        while level >= 0 and left[level] == 0:
            level -= 1
        if level < 0:
            break
        left[level] -= 1
        step(rules, states[level], branches[level, left[level]], states[level + 1])
        level += 1
        moves[level] = moves[level - 1] + (not is_continuing(rules, states[level]))
        if level == len(states) - 1:
            break
    return count, level


def perft(
    position: Position, depth: int, on_progress: Callable[[float], None] = lambda fraction: None
) -> int:
    """How many sequences of exactly `depth` whole moves and chance outcomes follow the position."""
    game = sequenced(position.game)
    if game.deal or len(game.parts) > 1:
        raise SparringError(f"{game.name} has deals or very large moves: too many to list.")
    if game is not position.game:
        [state], [ply] = sequenced_states(
            position.game, position.state[None], np.array([position.ply])
        )
        position = Position(game, state, int(ply))
    if depth < 0:
        raise SparringError(f"The depth cannot be negative, as {depth} is.")
    if not 0 < depth <= game.max_length:
        return int(depth == 0)
    path = _Path(
        states=np.tile(position.state, (2, 1)),
        moves=np.zeros(2, np.int64),
        branches=np.zeros((2, max(game.mask_size, game.outcomes)), np.int64),
        left=np.zeros(2, np.int64),
    )
    total = level = 0
    with rules_of(game).handle() as handle:
        while level >= 0:
            if level == len(path.states) - 1:
                path = _Path(*(np.concatenate([array, array]) for array in path))
            count, level = _walk(handle, position.ply, depth, path, level)
            total += count
            # As if every move near the top had as much below it as any other.
            on_progress(1 - path.left[:2] @ float(path.branches.shape[1]) ** -np.arange(1, 3))
    return total
