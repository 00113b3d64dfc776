"""Afterstates: the positions between a seat's move and the luck that follows it."""

from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.errors import RulesError
from sparring.native import Array
from sparring.native.streams import hash_rows
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.random_games import RandomGames

_GAMES, _PLIES, _MOVES = 8, 300, 512  # that are tried; the last, at each ply
_DISTINCT = 0.95  # the least share of them that must look different from their siblings


@lru_cache(maxsize=64)
def shows_afterstates(rules: Rules) -> bool:
    """Whether there are some, and the observation tells apart those of different moves.

    It need not: a choice of die may be kept in the state only until that is thrown.
    """
    if not rules.game.has_chance or len(rules.game.parts) > 1:
        return False
    positions = sights = 0
    for states, turns in islice(RandomGames(rules, _GAMES), rules.affordable(_PLIES)):
        rows, actions = (each[:_MOVES] for each in np.nonzero(turns.legal))
        after = rules.step(states[rows], actions)
        lucky = np.isin(rules.inspect(after).mover, (CHANCE, DEAL))
        rows, after = rows[lucky], after[lucky]
        try:
            seen = rules.observe(after, turns.mover[rows]).view(np.uint32)
        except RulesError:  # it was written for decisions alone
            return False
        positions += _count_distinct(rows, after & rules.game.key_mask)
        sights += _count_distinct(rows, seen)
    return sights >= _DISTINCT * positions > 0


def _count_distinct(parents: Array, rows: Array) -> int:
    words = np.column_stack([parents.astype(np.uint64), rows.astype(np.uint64)])
    return len(np.unique(hash_rows(words)))
