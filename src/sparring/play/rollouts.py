"""The one loop that plays games: for matches, PPO, recordings and Armada's episodes."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from sparring.data import Batch, Sieve
from sparring.errors import SparringError
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules

# Is shown the games that are still going, and then what is about to be played in them.
Observer: TypeAlias = Callable[[Batch, Batch], object]


def play_games(
    rules: Rules,
    decide: Callable[[Batch], Batch],
    starts: Batch,
    on_move: Observer = lambda turns, decisions: None,
    on_chance: Observer | None = None,
) -> Batch:
    """Play each of `starts` to its end. Returns its last `state`, its `scores` and `cut_short`.

    A start has `state`, `ply` and `stream`, which chance draws from too unless there is `dice`.
    `decide` gets those and any other fields, with `game` (the start's row), `mover` and `legal`.
    """
    games, sieve = Batch.cat([starts]), Sieve(len(starts))
    games.game = np.arange(len(games))
    ends = Batch(state=np.empty_like(games.state), ply=np.empty_like(games.ply))
    scores = np.empty((len(games), rules.game.seats))
    while True:
        _play_chance(rules, games, on_chance)
        found = rules.inspect(games.state, games.ply)
        sieve.mark_dead(found.mover == OVER)
        sieve.set_dead(ends.state, games.state)
        sieve.set_dead(ends.ply, games.ply)
        sieve.set_dead(scores, found.scores)
        games, movers, legal = sieve.compact(games, found.mover, found.legal)
        if not games:
            break
        turns = Batch(games, mover=movers, legal=legal)
        decisions = decide(turns)
        if rules.find_illegal(legal, decisions.action) is not None:
            raise SparringError("An agent chose an illegal move.")
        on_move(turns, decisions)
        games.state, games.ply = rules.step(games.state, decisions.action), games.ply + 1
    cut_short = ends.ply >= rules.game.max_length
    cut_short[cut_short] = rules.inspect(ends.state[cut_short]).mover != OVER
    return Batch(state=ends.state, scores=scores, cut_short=cut_short)


def _play_chance(rules: Rules, games: Batch, on_chance: Observer | None) -> None:
    """On to each game's next decision: an event at a time, if somebody wants to see them."""
    dice = games.dice if "dice" in games else games.stream
    while on_chance and rules.game.has_chance:
        movers = rules.inspect(games.state, games.ply).mover
        if not (due := (movers < 0) & (movers != OVER)).any():
            break
        turns, streams = Batch(games[due], mover=movers[due]), dice[due]
        outcomes = rules.random_actions(turns.state, streams)
        on_chance(turns, Batch(action=outcomes))
        games.state[due], dice[due] = rules.step(turns.state, outcomes), streams
        games.ply[due] += 1
    rules.play_chance(games.state, games.ply, dice)
