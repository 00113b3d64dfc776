"""All the ways that a DEAL can come out, found by dictating its draws one after another."""

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.native.streams import DRAWN, FIRST_DRAW, NEXT_LIMIT, draws_giving, hash_rows
from sparring.rules.compiled import Rules
from sparring.rules.knowledge import mixed

_MOST_DRAWS, _MOST_WORDS = 1000, 1 << 25


class TooManyDealsError(SparringError):
    pass


def all_deals(rules: Rules, states: Array, most: int) -> Batch:
    """Each `state` that can follow one of these, with that `parent`'s row and its `chance`.

    It tries at most so many sequences of draws at a time.
    """
    most = min(most, _MOST_WORDS // rules.game.words)
    begun = Batch(
        parent=np.arange(len(states)),
        script=np.zeros((len(states), FIRST_DRAW), np.uint64),
        chance=np.ones(len(states)),
    )
    found = Batch(parent=begun.parent[:0], state=states[:0], chance=begun.chance[:0])
    while begun:
        dealt = rules.deal(states[begun.parent], begun.script)
        if (done := _is_complete(begun.script)).any():
            further = Batch(parent=begun.parent[done], state=dealt[done], chance=begun.chance[done])
            before, found = found, merged_deals(Batch.cat([found, further]))
            # Drawing again until a draw will do has no end, but soon gives nothing new.
            if _has_the_same_odds(before, found) and np.isin(begun.parent, found.parent).all():
                break
        begun = _with_next_draw(begun[~done], most)
    return Batch(found, chance=_odds(found))


def merged_deals(deals: Batch) -> Batch:
    """One row for each `parent` and `state`, with the sum of their `chance`; by parent."""
    keys = mixed(deals.parent, hash_rows(deals.state))
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    merged = Batch(deals[firsts], chance=np.bincount(groups, deals.chance))
    return merged[np.argsort(merged.parent, kind="stable")]


def sampled_deals(rules: Rules, states: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """A deal of each, and Knuth's estimate of how many sequences of draws it has."""
    scripts, ways = np.zeros((len(states), FIRST_DRAW), np.uint64), np.ones(len(states))
    while True:
        dealt = rules.deal(states, scripts)
        going = ~_is_complete(scripts)
        if not going.any() or scripts.shape[1] > _MOST_DRAWS:
            return dealt, ways
        ways[going] *= _next_limits(scripts[going])
        draws = random.integers(2**64, size=len(states), dtype=np.uint64)
        scripts = np.column_stack([scripts, draws])


def _is_complete(scripts: Array) -> Array:
    return scripts[:, DRAWN] <= scripts.shape[1] - FIRST_DRAW


def _next_limits(scripts: Array) -> Array:
    limits = scripts[:, NEXT_LIMIT].astype(np.int64)
    if not limits.all():
        raise TooManyDealsError("its `deal` calls `random_fraction`, whose outcomes have no end")
    return limits


def _with_next_draw(begun: Batch, most: int) -> Batch:
    limits = _next_limits(begun.script)
    if limits.sum() > most or begun.script.shape[1] > _MOST_DRAWS:
        raise TooManyDealsError(f"its `deal` has over {most:,} outcomes")
    rows = np.arange(len(begun)).repeat(limits)
    numbers = np.arange(len(rows)) - (limits.cumsum() - limits)[rows]
    return Batch(
        parent=begun.parent[rows],
        script=np.column_stack([begun.script[rows], draws_giving(numbers, limits[rows])]),
        chance=begun.chance[rows] / limits[rows],
    )


def _odds(deals: Batch) -> Array:
    return deals.chance / np.bincount(deals.parent, deals.chance)[deals.parent]


def _has_the_same_odds(before: Batch, now: Batch) -> bool:
    return len(before) == len(now) and np.allclose(_odds(before), _odds(now), rtol=1e-9, atol=0)
