"""The one loop that plays games: for matches, PPO, recordings and Armada's episodes."""

import math
from collections.abc import Callable

import numpy as np

from sparring.data import Batch, Sieve
from sparring.errors import SparringError
from sparring.native import Array
from sparring.play.player import RESIGN
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.histories import note_actions
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.survey import survey

_MOVING = ("state", "ply", "stream", "dice", "history")
_NOBODY = -1

# Is shown the games that are still going, and then what is about to be played in them.
type Observer = Callable[[Batch, Batch], object]


def play_games(
    rules: Rules,
    decide: Callable[[Batch], Batch],
    starts: Batch,
    on_move: Observer = lambda turns, decisions: None,
    on_chance: Observer | None = None,
    pause_at: Array | None = None,
    results: ResultRange = WIN_OR_LOSE,
    horizon: float = math.inf,
) -> Batch:
    """Play each of `starts` to its end, or until the seat that `pause_at` [games] names is to move.

    A start has `state`, `ply` and `stream`, which chance draws from too unless there is `dice`.
    `decide` gets those and any other fields, with `game` (the start's row), `mover` and `legal`.
    If they have a `history`, it is kept up. A game also pauses at a move from ply `horizon` on.
    Returns those first fields as the games left them, with `scores` and `cut_short`.
    A game that is cut short or resigned is scored by the others, and by `results` known to occur.
    """
    games, sieve = Batch.cat([starts]), Sieve(len(starts))
    games.game = np.arange(len(games))
    ends = Batch({name: games[name].copy() for name in _MOVING if name in games})
    scores = np.empty((len(games), rules.game.seats))
    resigners = np.full(len(games), _NOBODY)
    while True:
        _play_chance(rules, games, on_chance)
        found = rules.inspect(games.state, games.ply)
        sieve.mark_dead((found.mover == OVER) | (games.ply >= horizon))
        if pause_at is not None:
            sieve.mark_dead(found.mover == pause_at[games.game])
        _keep_ends(sieve, ends, games)
        sieve.set_dead(scores, found.scores)
        games, movers, legal = sieve.compact(games, found.mover, found.legal)
        if not games:
            break
        turns = Batch(games, mover=movers, legal=legal)
        decisions = decide(turns)
        if rules.find_illegal(legal, decisions.action) is not None:  # as resigning is
            resigned = decisions.action == RESIGN
            _require_legal(rules, turns[~resigned], decisions.action[~resigned])
            sieve.mark_dead(resigned)
            _keep_ends(sieve, ends, games)
            resigners[games.game[resigned]] = movers[resigned]
            games, turns, decisions = sieve.compact(games, turns, decisions)
        on_move(turns, decisions)
        note_actions(games, np.arange(len(games)), decisions.action)
        games.state, games.ply = rules.step(games.state, decisions.action), games.ply + 1
    ends = Batch(ends, scores=scores, cut_short=rules.is_cut_short(ends.state, ends.ply))
    _score_unfinished(rules, ends, resigners, results)
    return ends


def _score_unfinished(rules: Rules, ends: Batch, resigners: Array, results: ResultRange) -> None:
    resigned = resigners != _NOBODY
    if not (resigned | ends.cut_short).any():
        return
    finished = rules.inspect(ends.state).mover == OVER
    seen = survey(rules).seen.widened(results).including(ends.scores[finished])
    ends.scores[ends.cut_short] = seen.cut_short
    ends.scores[resigned] = seen.results.high
    ends.scores[resigned, resigners[resigned]] = seen.results.low


def _keep_ends(sieve: Sieve, ends: Batch, games: Batch) -> None:
    if "history" in ends and ends.history.shape[1] < (room := games.history.shape[1]):
        ends.history = np.pad(ends.history, [(0, 0), (0, room - ends.history.shape[1])])
    for name, field in ends.items():
        sieve.set_dead(field, games[name])


def _require_legal(rules: Rules, turns: Batch, actions: Array) -> None:
    if (row := rules.find_illegal(turns.legal, actions)) is not None:
        raise SparringError(f"The agent in seat {turns.mover[row]} chose an illegal move.")


def _play_chance(rules: Rules, games: Batch, on_chance: Observer | None) -> None:
    """On to each game's next decision: an event at a time, if somebody wants to see them."""
    dice = games.dice if "dice" in games else games.stream
    while (on_chance or "history" in games) and rules.game.has_chance:
        movers = rules.inspect(games.state, games.ply).mover
        if not (due := (movers < 0) & (movers != OVER)).any():
            break
        turns, streams = Batch(games[due], mover=movers[due]), dice[due]
        outcomes = rules.random_actions(turns.state, streams)
        if on_chance:
            on_chance(turns, Batch(action=outcomes))
        note_actions(games, np.flatnonzero(due), outcomes)
        games.state[due], dice[due] = rules.step(turns.state, outcomes), streams
        games.ply[due] += 1
    rules.play_chance(games.state, games.ply, dice)
