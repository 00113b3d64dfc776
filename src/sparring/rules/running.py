"""Running scores: the points so far, which `result` may fill in before a game is over."""

from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.random_games import RandomGames
from sparring.rules.survey import PLIES, survey

_GAMES, _FEWEST_GAMES = 64, 8


@lru_cache(maxsize=64)
def keeps_running_score(rules: Rules) -> bool:
    """Whether what it fills in leads up to the result, and is never far outside their range."""
    results = survey(rules).results
    if not results.is_points:
        return False
    games = max(rules.affordable(_GAMES), _FEWEST_GAMES)
    spread, before = results.high - results.low, np.zeros((games, rules.game.seats))
    finals, last_gains = [], []
    for states, turns in islice(RandomGames(rules, games), PLIES):
        so_far, over = rules.points_so_far(states), turns.mover == OVER
        if not ((results.low - spread <= so_far) & (so_far <= results.high + spread)).all():
            return False
        finals.append(so_far[over])
        last_gains.append((so_far - before)[over])
        before = so_far[~over]
    final, last_gain = np.concatenate(finals), np.concatenate(last_gains)
    return len(final) > 1 and bool(last_gain.var() < final.var() / 2)
