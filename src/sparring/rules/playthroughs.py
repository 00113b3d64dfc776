"""What the rules said all through some games, to tell later whether changed code says the same.

Playthroughs hold actions and not states, so they outlive a change to the state's layout.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import new_streams
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.histories import note_actions
from sparring.rules.referee import Ply, moves_text
from sparring.rules.survey import GAMES, survey

_MOST_PLIES = 16_000
_MOST_NUMBERS = 50_000_000  # of masks and observations


def usual_count(rules: Rules) -> int:
    """How many whole games take a moderate room."""
    game = rules.game
    plies = min(
        rules.affordable(_MOST_PLIES), _MOST_NUMBERS / (game.mask_size + game.observation_size)
    )
    return int(np.clip(plies / survey(rules).length, 1, GAMES))


def play_through(rules: Rules, count: int, act: Callable[[Batch], Array] | None = None) -> Batch:
    """A row for each position of `count` games, in the order of their plies.

    The first game is played wholly by `act`, the last wholly at random, and the others between.
    """
    games = Batch(game=np.arange(count), state=rules.starts(count), stream=new_streams(count, 0))
    games.history = np.zeros((count, 0), np.int64)
    erring, random = np.linspace(0, 1, count) ** 2, np.random.default_rng(0)
    rows: list[Batch] = []
    while games:
        games.ply = np.full(len(games), len(rows))
        row = _answers(rules, games.state)
        row.game, row.ply = games.game, games.ply
        row.action = rules.random_actions(games.state, games.stream)
        acting = (row.mover >= 0) & (random.random(len(games)) >= erring[games.game])
        if len(rows) == rules.game.max_length:  # where a longer limit must find no difference
            return Batch.cat([*rows, row[row.mover == OVER]])
        if act and acting.any():
            row.action[acting] = act(games[acting])
        rows.append(row)
        note_actions(games, np.arange(len(games)), row.action)
        games = games[row.mover != OVER]
        games.state = rules.step(games.state, row.action[row.mover != OVER])
    return Batch.cat(rows)


def find_difference(rules: Rules, stored: Batch) -> str | None:
    """The first thing that these rules say otherwise, with the moves that lead to it."""
    states = rules.starts(stored.game.max() + 1)
    for ply, rows in enumerate(np.split(np.arange(len(stored)), _ply_starts(stored))):
        before = stored[rows]
        now = _answers(rules, states[before.game], ply)
        for name in ("mover", "choices", "seen", "scores"):
            alike = np.isclose(before[name], now[name], rtol=1e-6, atol=1e-4)
            for row in np.flatnonzero(~alike.reshape(len(rows), -1).all(axis=1))[:1]:
                where = _where(rules, stored[stored.game == before.game[row]][:ply])
                return f"{_describe(name, before[name][row], now[name][row])}.\n{where}"
        going = before[before.mover != OVER]
        states[going.game] = rules.step(states[going.game], going.action)
    return None


def _ply_starts(stored: Batch) -> Array:
    return np.flatnonzero(np.diff(stored.ply)) + 1


def _answers(rules: Rules, states: Array, ply: int = 0) -> Batch:
    turns, seen = rules.inspect(states, ply), np.zeros(len(states))
    deciding = turns.mover >= 0
    seen[deciding] = _checksums(rules.observe(states[deciding], turns.mover[deciding]))
    return Batch(
        mover=turns.mover.astype(np.int8),
        choices=_checksums(turns.legal) + _checksums(turns.odds),
        seen=seen,
        scores=turns.scores.astype(np.float32),
    )


def _checksums(rows: Array) -> Array:
    """Weighted sums. Unlike hashes, they hardly notice another order of rounding."""
    weights = 1 + np.arange(rows.shape[1]) ** 2 * np.sqrt(2) % 1
    return np.einsum("rc,c->r", rows, weights)


def _describe(name: str, before: Any, now: Any) -> str:
    if name == "mover":
        return f"Next came {_who(before)}, and now comes {_who(now)}"
    if name == "scores":
        return f"The result was {_listed(before)}, and is now {_listed(now)}"
    what = "The observation is" if name == "seen" else "The legal moves, or the odds, are"
    return f"{what} no longer the same"


def _who(mover: int) -> str:
    others = {OVER: "the end of the game", CHANCE: "chance", DEAL: "a deal"}
    return others.get(int(mover), f"seat {mover}'s move")


def _listed(scores: Array) -> str:
    return ", ".join(f"{score + 0:g}" for score in scores)


def _where(rules: Rules, rows: Batch) -> str:
    plies, state, nothing = [], rules.start, np.zeros(0)
    for mover, action in zip(rows.mover.tolist(), rows.action.tolist(), strict=True):
        plies.append(Ply(state, mover, nothing, nothing, action))
        state = rules.step(state[None], action)[0]
    return f"After the moves: {moves_text(rules.game, plies)}" if plies else "At the start."
