"""Noticing that an observation leaves out something that its seat has seen before."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.histories import retrace
from sparring.rules.knowledge import first_keys, information_states, keys_after, view_keys
from sparring.rules.plain import line_text
from sparring.rules.position import Position

_GAMES, _PLIES, _FORKS = 128, 80, 4
_MOST_DRAWN = 1000


class Lapse(NamedTuple):
    """Two lines of moves after which a rule shows the seat to move the same."""

    rule: str
    seat: int
    lines: tuple[str, str]


@lru_cache(maxsize=64)
def forgetful_observation(rules: Rules) -> Lapse | None:
    turns, history = _turns(rules)
    return _lapse(rules, "observe", turns, history, turns.view, turns.information_state)


def forgetful_drawing(rules: Rules) -> Lapse | None:
    """One that tells a person less than the observation tells a network."""
    if not rules.game.draw:
        return None
    turns, history = _turns(rules)
    turns = turns[np.sort(np.unique(turns.view, return_index=True)[1])[:_MOST_DRAWN]]
    drawings = [f"{turn.mover}{Position(rules.game, turn.state)}" for turn in turns]
    return _lapse(rules, "draw", turns, history, np.array(drawings), turns.view)


def _lapse(
    rules: Rules, rule: str, turns: Batch, history: Array, shown: Array, known: Array
) -> Lapse | None:
    """The earliest two turns that are `shown` alike, though what is `known` differs."""
    _, firsts, groups = np.unique(shown, return_index=True, return_inverse=True)
    for row in np.flatnonzero(known != known[firsts[groups]])[:1]:
        first, second = (_line(rules, history, turns[each]) for each in (firsts[groups[row]], row))
        return Lapse(rule, int(turns.mover[row]), (first, second))
    return None


def _line(rules: Rules, history: Array, turn: Batch) -> str:
    events = retrace(rules, history[turn.game][None], np.array([turn.ply]))
    plies = ((each.state[0], int(each.mover[0]), int(each.action[0])) for each in events)
    return line_text(rules.game, plies)


@lru_cache(maxsize=4)
def _turns(rules: Rules) -> tuple[Batch, Array]:
    """The turns of random games, and of others that differ from those in one action."""
    shape = rules.affordable(_GAMES), min(_PLIES, rules.game.max_length)
    history, plies = _play(rules, np.full(shape, -1))
    forks, lengths = history.repeat(_FORKS, axis=0), plies.repeat(_FORKS).clip(min=1)
    forks[np.arange(len(forks)), np.random.default_rng(0).integers(lengths)] = -1
    forks, lengths = _play(rules, forks, seed=1)
    history, plies = np.vstack([history, forks]), np.concatenate([plies, lengths])
    keys, turns = first_keys(rules.game, len(history)), []
    for ply, events in enumerate(retrace(rules, history, plies)):
        own = events[events.mover >= 0]
        turn = Batch(game=own.game, ply=np.full(len(own), ply), state=own.state, mover=own.mover)
        turn.information_state = information_states(rules, keys[own.game], own)
        turns.append(Batch(turn, view=view_keys(rules, own)))
        keys[events.game] = keys_after(rules, keys[events.game], events)
    return Batch.cat(turns), history


def _play(rules: Rules, planned: Array, seed: int = 0) -> tuple[Array, Array]:
    """Histories and their lengths: as planned where that is possible, and otherwise random."""
    history, plies = planned.copy(), np.zeros(len(planned), np.int64)
    games = Batch(game=np.arange(len(planned)), state=rules.starts(len(planned)))
    games.stream = new_streams(len(games), seed)
    for ply in range(history.shape[1]):
        games = games[rules.inspect(games.state, ply).mover != OVER]
        actions, wanted = rules.random_actions(games.state, games.stream), planned[games.game, ply]
        actions = np.where(rules.allows(games.state, wanted), wanted, actions)
        history[games.game, ply], plies[games.game] = actions, ply + 1
        games.state = rules.step(games.state, actions)
    return history, plies
