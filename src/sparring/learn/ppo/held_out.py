"""Starting states, with some deals kept out of training to evaluate on."""

from functools import lru_cache

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import hash_rows, new_streams
from sparring.rules import DEAL
from sparring.rules.compiled import Rules

_HELD_OUT = 16  # one deal in this many, by a hash of the state
_SAMPLE = 1000


def new_games(rules: Rules, count: int, *seed: int, held_out: bool = False) -> Batch:
    """`state`, `ply` and `stream`: all of deals for training, or all of the others."""
    streams = new_streams(count, *seed)
    if not holds_out_deals(rules):
        return Batch(state=rules.starts(count), ply=np.zeros(count, np.int64), stream=streams)
    states, wanting = rules.starts(count), np.arange(count)
    while len(wanting):
        some = streams[wanting]
        states[wanting], streams[wanting] = _deal(rules, some), some
        wanting = wanting[(hash_rows(states[wanting]) % _HELD_OUT == 0) != held_out]
    return Batch(state=states, ply=np.ones(count, np.int64), stream=streams)


@lru_cache(maxsize=64)
def holds_out_deals(rules: Rules) -> bool:
    """Whether a game opens with a deal that has so many outcomes that training can spare some."""
    if rules.inspect(rules.starts(1)).mover[0] != DEAL:
        return False
    return len(np.unique(_deal(rules, new_streams(_SAMPLE, 0)), axis=0)) > 0.99 * _SAMPLE


def _deal(rules: Rules, streams: Array) -> Array:
    starts = rules.starts(len(streams))
    return rules.step(starts, rules.random_actions(starts, streams))
