"""The way that games came to their states: int64 [games, room], with an action for each ply.

Chance outcomes and deals' seeds are among them, so a history holds all of a game's secrets.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.rules.compiled import Rules


def histories_of(lines: Sequence[Sequence[int]]) -> Array:
    history = np.zeros((len(lines), max(map(len, lines), default=0)), np.int64)
    for row, line in enumerate(lines):
        history[row, : len(line)] = line
    return history


def with_room(history: Array, plies: int) -> Array:
    """The same one, or else a wider copy."""
    if (room := history.shape[1]) >= plies:
        return history
    return np.pad(history, [(0, 0), (0, max(plies, 2 * room, 8) - room)])


def note_actions(games: Batch, rows: Array, actions: Array) -> None:
    """Add to these games' `history`, if they keep one, the actions of their `ply`."""
    if "history" in games and len(rows):
        games.history = with_room(games.history, int(games.ply.max()) + 1)
        games.history[rows, games.ply[rows]] = actions


def retrace(rules: Rules, history: Array, plies: Array) -> Iterator[Batch]:
    """For each ply, the games that have played it: `game`, `state`, `mover`, `legal`, `action`,
    and the state `following`."""
    states = rules.starts(len(history))
    for ply in range(plies.max(initial=0)):
        rows = np.flatnonzero(plies > ply)
        turns, actions = rules.inspect(states[rows], ply), history[rows, ply]
        events = Batch(game=rows, state=states[rows], mover=turns.mover, legal=turns.legal)
        states[rows] = following = rules.step(events.state, actions)
        yield Batch(events, action=actions, following=following)
