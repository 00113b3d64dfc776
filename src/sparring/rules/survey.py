"""What seeded random games show about a game's size and shape."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE
from sparring.rules.random_games import RandomGames
from sparring.rules.results import WIN_OR_LOSE, ResultRange
from sparring.rules.unfinished import ResultsSeen

# Runs store the encoding and the fingerprint: a change to these needs a new run format.
GAMES, PLIES = 256, 1000
_SLOW_PLIES = 300  # in place of those, for rules that run as Python
_LONG_GAMES = 4  # that are played on from there, to find out how long


@dataclass(frozen=True)
class Survey:
    encoding: str  # a hash of how those games' positions are held in the state's bytes
    length: float  # the mean number of plies in a random game
    branching: float  # the mean number of legal actions
    outcomes: float  # the mean number that a chance event has; 0 without those
    widest: int  # the most legal actions
    seen: ResultsSeen  # in those that ended
    typical: (
        Batch  # a sample of `mover`, with `observation` [rows, size] and `legal` [rows, actions]
    )

    @property
    def results(self) -> ResultRange:
        return self.seen.results

    @property
    def observations(self) -> Array:
        return self.typical.observation


@lru_cache(maxsize=64)
def survey(rules: Rules) -> Survey:
    game, encoding = rules.game, hashlib.sha256()
    numbers = max(game.observation_size, game.mask_size // 4)  # in a row of the sample
    sample, stride = [], 1 + min(game.max_length, PLIES) * numbers // 8192
    plies = decisions = choices = rolls = outcomes = 0.0
    widest, finished = 0, []
    games, most_plies = rules.affordable(GAMES), _SLOW_PLIES if rules.is_slow else PLIES
    stride = -(-stride * games // GAMES)
    for ply, (states, turns) in enumerate(islice(RandomGames(rules, games), most_plies)):
        deciding = np.flatnonzero(turns.mover >= 0)
        sampled = deciding[::stride]
        seen = rules.observe(states[sampled], turns.mover[sampled])
        sample.append(
            Batch(observation=seen, legal=turns.legal[sampled], mover=turns.mover[sampled])
        )
        encoding.update(states.tobytes())
        unfinished = states[turns.mover != OVER]
        finished.append(turns.scores[(turns.mover == OVER) & ~rules.is_cut_short(states, ply)])
        plies += len(unfinished)
        decisions += len(deciding)
        rolls += np.count_nonzero(turns.mover == CHANCE)
        outcomes += np.count_nonzero(turns.odds)
        widths = np.count_nonzero(turns.legal, axis=1)
        choices, widest = choices + int(widths.sum()), max(widest, int(widths.max()))
    if not decisions:
        raise RulesError(f"In {game.name}, no seat ever gets to move.")
    if len(unfinished):
        to_come, results = _play_on(rules, unfinished[: rules.affordable(_LONG_GAMES)], most_plies)
        plies += len(unfinished) * to_come
        finished.append(results)
    return Survey(
        encoding=encoding.hexdigest()[:16],
        length=plies / games,
        branching=choices / decisions,
        outcomes=outcomes / max(rolls, 1),
        widest=widest,
        seen=ResultsSeen(game.seats).including(np.concatenate(finished)).tightened(),
        typical=Batch.cat(sample),
    )


def cut_short_result(rules: Rules, results: ResultRange = WIN_OR_LOSE) -> float:
    """For every seat of a game that reaches `max_length`, given that `results` are possible."""
    return survey(rules).seen.widened(results).cut_short


def _play_on(rules: Rules, states: Array, ply: int) -> tuple[float, Array]:
    """The mean number of plies to come, and the results of the games that end in time."""
    plies = np.full(len(states), ply - 1)
    streams = np.arange(len(states), dtype=np.uint64)[:, None]
    rules.play_to_end(states, plies, streams)
    ends = rules.inspect(states)
    return float(plies.mean()) - ply, ends.scores[ends.mover == OVER]
