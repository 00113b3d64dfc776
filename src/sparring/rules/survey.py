"""What seeded random games show about a game's rules."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules

# Runs store the fingerprint: a change to how it is made needs a new run format.
_GAMES = 256
_PLIES = 1000


@dataclass(frozen=True)
class Survey:
    fingerprint: str  # of how the rules behave, however they are written
    encoding: str  # of how those positions are held in the state's bytes
    length: float  # the mean number of plies in a random game
    branching: float  # the mean number of legal actions
    observations: Array  # a sample of what the movers saw, float32 [rows, size]


@lru_cache(maxsize=64)
def survey(rules: Rules) -> Survey:
    game = rules.game
    behaviour, encoding = hashlib.sha256(), hashlib.sha256()
    behaviour.update(
        repr((game.seats, game.parts, game.observation_size, game.max_length)).encode()
    )
    bits = np.random.PCG64(0)  # NumPy keeps the raw bits the same in every version
    states = rules.starts(_GAMES)
    sample = []
    plies = decisions = choices = 0
    for ply in range(_PLIES):
        turns = rules.inspect(states, ply)
        deciding, going = turns.mover >= 0, turns.mover != OVER
        seen = _observe(rules, states[deciding], turns[deciding].mover, turns[deciding].legal)
        for array in (turns.mover, turns.legal, turns.odds, turns.scores, seen):
            behaviour.update(np.rint(array * 4096.0).astype("<i8").tobytes())
        sample.append(
            seen[:: 1 + min(game.max_length, _PLIES) * game.observation_size // 8192].copy()
        )
        encoding.update(states.tobytes())
        if not going.any():
            break
        plies += int(going.sum())
        decisions += int(deciding.sum())
        choices += int(turns.legal.sum())
        actions = rules.random_actions(
            turns[going], (bits.random_raw(going.sum()) >> 11) * 2.0**-53
        )
        before, states = states[going], rules.step(states[going], actions)
        if not np.array_equal(states, rules.step(before, actions)):
            raise RulesError(f"In {game.name}, one move gave two results. Use CHANCE or DEAL.")
    if not decisions:
        raise RulesError(f"In {game.name}, no seat ever gets to move.")
    digests = behaviour.hexdigest()[:16], encoding.hexdigest()[:16]
    return Survey(*digests, plies / _GAMES, choices / decisions, np.concatenate(sample))


def _observe(rules: Rules, states: Array, seats: Array, legal: Array) -> Array:
    """The observations, checked: training would go silently wrong on either of these faults."""
    seen, name = rules.observe(states, seats), rules.game.name
    if not np.isfinite(seen).all():
        raise RulesError(f"In {name}, `observe` gives NaN or infinity.")
    if rules.game.key is not None:
        keys = states & rules.key_mask
        turns = rules.inspect(keys)
        same = np.array_equal(turns.mover, seats) and np.array_equal(turns.legal, legal)
        if not (same and np.array_equal(rules.observe(keys, seats), seen)):
            raise RulesError(
                f"In {name}, `mover`, `legal` or `observe` reads a field outside `key`."
            )
    return seen
