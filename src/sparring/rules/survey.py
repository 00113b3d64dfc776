"""What seeded random games show about a game's rules."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.playouts import RandomGames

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
    sample, stride = [], 1 + min(game.max_length, _PLIES) * game.observation_size // 8192
    plies = decisions = choices = 0
    for states, turns in islice(RandomGames(rules, _GAMES), _PLIES):
        deciding = turns.mover >= 0
        seen = rules.observe(states[deciding], turns.mover[deciding])
        for array in (turns.mover, turns.legal, turns.odds, turns.scores, seen):
            behaviour.update((np.rint(array * 4096.0) + 0.0).astype("<f4").tobytes())  # no -0
        encoding.update(states.tobytes())
        sample.append(seen[::stride].copy())
        plies += int((turns.mover != OVER).sum())
        decisions += int(deciding.sum())
        choices += int(turns.legal.sum())
    if not decisions:
        raise RulesError(f"In {game.name}, no seat ever gets to move.")
    digests = behaviour.hexdigest()[:16], encoding.hexdigest()[:16]
    return Survey(*digests, plies / _GAMES, choices / decisions, np.concatenate(sample))
