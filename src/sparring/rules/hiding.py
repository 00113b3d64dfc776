"""Noticing that a game hides something without saying so, which would let search cheat.

The evidence is a pair of twins: positions that look alike to the seat to move, and are not.
An observation may leave out history or sums, so twins count only if luck or a move set them apart.
"""

from functools import lru_cache
from itertools import islice

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.streams import BY_KEYS, DRAWN, FIRST_DRAW, new_streams
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.random_games import RandomGames
from sparring.rules.referee import breach
from sparring.rules.survey import PLIES

_GAMES, _PLIES = 32, 100
_MOST_PAIRS, _MOST_NUMBERS = 2048, 2_000_000  # at once; the numbers are of masks and observations
_MOST_PLAYED_OUT = 64
_DRAWS = 256  # of a deal, that are changed


def require_open(rules: Rules) -> None:
    """Raise if the game has not declared `hidden` either way, and has a secret."""
    if rules.game.hidden is None and (field := _find_secret(rules)):
        raise breach(
            rules.game,
            "observe",
            f"keeps part of the field {field!r} from the seat to move, but search would read it. "
            "Set `hidden=True` if that is a secret, or `hidden=False` if any seat may know it",
        )


@lru_cache(maxsize=64)
def _find_secret(rules: Rules) -> str | None:
    pairs = _forks(rules)
    twins = _twins(rules, pairs)
    # What another seat has done, and sees; or luck that nobody need see. Either must matter.
    suspects = twins[(twins.cause < 0) | _another_seat_tells(rules, twins)][:_MOST_PLAYED_OUT]
    found = suspects[_go_otherwise(rules, suspects)]
    if not found:  # two whole deals hardly ever look alike, so one is changed a little
        twins = _twins(rules, _near_deals(rules, pairs[pairs.cause == DEAL]))[:_MOST_PLAYED_OUT]
        found = twins[_another_seat_tells(rules, twins) | _go_otherwise(rules, twins)]
    if not found:
        return None
    one, other = (rules.game.records(states[:1]) for states in (found.one, found.other))
    return next(name for name in one.dtype.names or () if (one[name] != other[name]).any())


def _most_pairs(rules: Rules) -> int:
    return min(_MOST_PAIRS, _MOST_NUMBERS // (rules.game.mask_size + rules.game.observation_size))


def _forks(rules: Rules) -> Batch:
    """Pairs of states, `one` and `other`, whose games differ in the last action of a `cause`."""
    parts = []
    for ply, (states, turns) in enumerate(
        islice(RandomGames(rules, max(rules.affordable(_GAMES), 4)), _PLIES)
    ):
        parts.append(Batch(state=states, cause=turns.mover, ply=np.full(len(states), ply + 1)))
    forks = Batch.cat(parts)
    forks = forks[forks.cause != OVER]
    most = rules.affordable(_most_pairs(rules))
    order = np.random.default_rng(0).permutation(len(forks))
    # Deals go first, as they are few and the likeliest to hide something.
    forks = forks[order[np.argsort(forks.cause[order] != DEAL, kind="stable")][:most]]
    pairs = Batch(cause=forks.cause, ply=forks.ply, state=forks.state)
    for seed, side in enumerate(("one", "other")):
        actions = rules.random_actions(forks.state, new_streams(len(forks), seed))
        pairs[side] = rules.step(forks.state, actions)
        rules.play_chance(pairs[side], forks.ply.copy(), new_streams(len(forks), 2))
    return pairs


def _twins(rules: Rules, pairs: Batch) -> Batch:
    """The pairs that differ, but not to the seat that is to move in both."""
    one, other = rules.inspect(pairs.one), rules.inspect(pairs.other)
    apart = ((pairs.one ^ pairs.other) & rules.game.key_mask).any(axis=1)
    alike = (one.mover >= 0) & (one.mover == other.mover) & (one.legal == other.legal).all(axis=1)
    pairs, movers = pairs[apart & alike], one.mover[apart & alike]
    return pairs[~_tells(rules, pairs, movers)]


def _tells(rules: Rules, pairs: Batch, seats: Array | int) -> Array:
    return (rules.observe(pairs.one, seats) != rules.observe(pairs.other, seats)).any(axis=1)


def _another_seat_tells(rules: Rules, twins: Batch) -> Array:
    return np.any([_tells(rules, twins, seat) for seat in range(rules.game.seats)], axis=0)


def _go_otherwise(rules: Rules, twins: Batch) -> Array:
    """Whether the same moves and the same luck lead the two to other choices or results.

    Other odds do not count: anyone may count the cards that have been shown.
    """
    found = np.zeros(len(twins), bool)
    games = Batch(twins, pair=np.arange(len(twins)), stream=new_streams(len(twins), 3))
    for plies in range(rules.affordable(PLIES)):
        if not games or found.any():
            break
        one, other = (rules.inspect(games[side], games.ply + plies) for side in ("one", "other"))
        parted = (one.legal != other.legal).any(axis=1) | (one.scores != other.scores).any(axis=1)
        found[games.pair] = parted | (one.mover != other.mover)
        games.action = rules.random_actions(games.one, games.stream)
        going, rolled = ~found[games.pair] & (one.mover != OVER), one.mover == CHANCE
        going[rolled] &= other.odds[rolled, games.action[rolled]] > 0
        games = games[going]
        games.one, games.other = (
            rules.step(games[side], games.action) for side in ("one", "other")
        )
    return found


def _near_deals(rules: Rules, forks: Batch) -> Batch:
    """Pairs of states whose deals differ in two draws that are exchanged, or in one."""
    if not forks:
        return forks
    random, count = np.random.default_rng(0), rules.affordable(_most_pairs(rules))
    pairs, rows = forks[np.resize(np.arange(len(forks)), count)], np.arange(count)
    scripts = random.integers(2**64, size=(count, FIRST_DRAW + _DRAWS), dtype=np.uint64)
    scripts[:, BY_KEYS] = True
    pairs.one = rules.deal(pairs.state, scripts)
    drawn = scripts[:, DRAWN].astype(np.int64).clip(1, _DRAWS)
    first, second = FIRST_DRAW + random.integers(drawn, size=(2, count))
    second[::2] = first[::2]
    other = np.where(first == second, ~scripts[rows, first], scripts[rows, first])
    scripts[rows, first], scripts[rows, second] = scripts[rows, second], other
    pairs.other = rules.deal(pairs.state, scripts)
    for side in ("one", "other"):
        rules.play_chance(pairs[side], pairs.ply.copy(), new_streams(count, 2))
    return pairs
