"""Two short names for a game's rules: by their code, and by how they behave."""

import hashlib
from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.native.digest import digest
from sparring.rules.compiled import Rules
from sparring.rules.game import Game
from sparring.rules.plain import start_of
from sparring.rules.random_games import RandomGames
from sparring.rules.survey import GAMES, PLIES


@lru_cache(maxsize=64)
def code_digest(game: Game) -> str:
    """Rules that have the same one play alike. Comments and line numbers are no part of it."""
    rules = game.mover, game.legal, game.play, game.result, game.observe
    chance = game.odds, game.resolve, game.deal, game.outcomes
    sizes = game.seats, game.parts, game.observation, game.max_length
    return digest(rules, chance, sizes, game.dtype, start_of(game))


@lru_cache(maxsize=64)
def fingerprint(rules: Rules) -> str:
    """A hash of seeded random games, which is how a run of format 1 names its rules."""
    game, behaviour = rules.game, hashlib.sha256()
    sizes = game.seats, game.parts, game.observation_size, game.max_length
    behaviour.update(repr(sizes).encode())
    for states, turns in islice(RandomGames(rules, GAMES), PLIES):
        deciding = turns.mover >= 0
        seen = rules.observe(states[deciding], turns.mover[deciding])
        for array in (turns.mover, turns.legal, turns.odds, turns.scores, seen):
            behaviour.update((np.rint(array * 4096.0) + 0.0).astype("<f4").tobytes())  # no -0
    return behaviour.hexdigest()[:16]
