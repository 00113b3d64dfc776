"""Information states: a key for all that a seat has seen, which it never forgets.

Where a game declares its secrets, that is whose turn each ply was, the moves that were not private,
and the fields that the seat may see after each. With `hidden=True` it is only what is certain: the
seat's own observations, legal moves and actions. In an open game it is everything.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.rules.compiled import Rules
from sparring.rules.game import Game
from sparring.rules.histories import retrace
from sparring.rules.secrets import Secrets

SECRET = -1  # in place of an action that a seat is not told


class Glimpses(NamedTuple):
    """All that a seat has seen, and nothing else, as a glimpse before each ply and one of now."""

    seat: int
    sees_every_ply: bool  # or else it has glimpses only of its own turns
    visible: Array  # uint64 [words]: its `visible_bits`
    movers: Array  # int64 [glimpses]
    actions: Array  # int64 [glimpses]: what was played then, or SECRET
    views: Array  # uint64 [glimpses, width]: those bits; or its observation and its legal moves


def is_undeclared(game: Game) -> bool:
    """Whether only `observe` knows what a seat may see."""
    return bool(game.hidden) and game.secrets is None


@lru_cache(maxsize=64)
def visible_bits(game: Game) -> Array:
    """Those of a state that each seat may see, uint64 [seats, words]."""
    secrets, visible = game.secrets or Secrets(), np.zeros((game.seats, 8 * game.words), np.uint8)
    for name, (kind, start, *_) in (game.dtype.fields or {}).items():
        field = visible[:, start : start + kind.itemsize]
        if name in secrets.private:
            field[:] = 0xFF * np.eye(game.seats, dtype=np.uint8).repeat(
                kind.itemsize // game.seats, axis=1
            )
        elif name not in secrets.unseen:
            field[:] = 0xFF
    return visible.view(np.uint64)


def told_actions(game: Game, events: Batch, seat: int) -> Array:
    """Of `events` with `state`, `mover` and `action`: those that the seat knows as they are made.

    It learns of luck, and of the others' simultaneous choices, only through the state.
    """
    secrets = game.secrets or Secrets()
    public = events.mover >= 0
    if is_undeclared(game) or secrets.simultaneous:
        public[:] = False
    else:
        public &= ~np.asarray(secrets.privacy_rule()(game.records(events.state)))
    return np.where(public | (events.mover == seat), events.action, SECRET)


def first_keys(game: Game, games: int) -> Array:
    """What each seat knows at the start, uint64 [games, seats]."""
    return np.tile(np.arange(game.seats, dtype=np.uint64), (games, 1))


def keys_after(rules: Rules, keys: Array, events: Batch) -> Array:
    """What each seat knows after `events`, as `retrace` gives them."""
    game, keys = rules.game, keys.copy()
    if is_undeclared(game):
        rows = np.flatnonzero(events.mover >= 0)
        own = events[rows]
        keys[rows, own.mover] = mixed(information_states(rules, keys[rows], own), own.action)
        return keys
    for seat, visible in enumerate(visible_bits(game)):
        told = told_actions(game, events, seat)
        keys[:, seat] = mixed(
            keys[:, seat], events.mover, told, hash_rows(events.following & visible)
        )
    return keys


def information_states(rules: Rules, keys: Array, turns: Batch) -> Array:
    """The mover's, uint64 [rows], in `turns` with `state`, `mover` and `legal`."""
    own = keys[np.arange(len(keys)), turns.mover]
    return mixed(own, view_keys(rules, turns)) if is_undeclared(rules.game) else own


def information_states_of(rules: Rules, roots: Batch) -> Array:
    """Likewise, of `roots` with `state`, `ply` and `history`."""
    keys = first_keys(rules.game, len(roots))
    for events in retrace(rules, roots.history, roots.ply):
        keys[events.game] = keys_after(rules, keys[events.game], events)
    return information_states(rules, keys, Batch(rules.inspect(roots.state), state=roots.state))


def evidence_of(rules: Rules, history: Sequence[int], seat: int) -> Glimpses:
    game, actions = rules.game, np.array([*history, SECRET], np.int64)
    states = rules.starts(len(actions))
    for ply, action in enumerate(history):
        states[ply + 1] = rules.step(states[ply : ply + 1], action)[0]
    events = Batch(rules.inspect(states), state=states, action=actions)
    visible = visible_bits(game)[seat]
    if not is_undeclared(game):
        told = told_actions(game, events, seat)
        return Glimpses(seat, True, visible, events.mover, told, states & visible)
    own = events[events.mover == seat]
    numbers = rules.observe(own.state, seat) + np.float32(0)  # without -0
    views = np.hstack([numbers.view(np.uint8), own.legal.view(np.uint8)])
    views = np.pad(views, [(0, 0), (0, -views.shape[1] % 8)]).view(np.uint64)
    return Glimpses(seat, False, visible, own.mover, own.action, views)


def view_keys(rules: Rules, turns: Batch) -> Array:
    """For what the mover has before it now: its observation and its legal moves."""
    return observation_keys(rules.observe(turns.state, turns.mover), turns)


def observation_keys(observations: Array, turns: Batch) -> Array:
    numbers = (observations + np.float32(0)).view(np.uint32)  # without -0
    legal = np.ascontiguousarray(turns.legal).view(np.uint8)
    return mixed(turns.mover, hash_rows(numbers), hash_rows(legal))


def mixed(*columns: Array) -> Array:
    """A hash of each row of some columns of integers."""
    return hash_rows(np.stack(columns, axis=1, dtype=np.uint64, casting="unsafe"))
