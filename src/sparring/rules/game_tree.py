"""The whole tree of a small game, in sequence form: what solving and best responses need of it.

A sequence is an action at an information state, and stands for all of a seat's actions that lead
there. Sequence 0 is that of no actions.
"""

import math
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules, rules_of
from sparring.rules.dealing import TooManyDealsError, all_deals, sampled_deals
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.knowledge import first_keys, information_states, keys_after, mixed
from sparring.rules.survey import cut_short_result

MAX_POSITIONS = 20_000_000
_MOST_DEALS = 2_000_000
_MOST_BYTES = 4 << 30  # if every position's state and mask were kept
_BYTES_AT_ONCE = 1 << 21  # of positions' states and masks
_BEAM, _PLIES_COUNTED = 1024, 400  # for the estimate


class TooLargeError(SparringError):
    pass


class Decisions(NamedTuple):
    """The information states, seat by seat. Each comes after the one that leads to it."""

    seat_starts: Array  # int64 [seats + 1]: where each seat's begin
    parent: Array  # int32 [decisions]: the seat's last sequence before it
    starts: Array  # int32 [decisions + 1]: its first sequence


class Endings(NamedTuple):
    sequences: Array  # int32 [seats, endings]: each seat's last
    results: Array  # float64 [seats, endings]: multiplied by the chance of the luck on the way
    chance: Array  # float64 [endings]


class GameTree(NamedTuple):
    decisions: Decisions
    endings: Endings
    examples: Batch  # of each decision: `state`, `ply`, `mover`, `legal`, `information_state`
    positions: int

    @property
    def sequences(self) -> int:
        return int(self.decisions.starts[-1])

    def by_sequence(self, policy: Array) -> Array:
        """Probabilities [decisions, actions] as float64 [sequences]."""
        shares = policy / policy.sum(axis=1, keepdims=True, dtype=np.float64)
        return np.concatenate([[1.0], shares[self.examples.legal]])


def game_tree(rules: Rules) -> GameTree:
    """Raises `TooLargeError`, nearly always before it has begun."""
    require_walkable(rules)
    game, decisions, endings, positions = rules.game, [], [], 0
    at_once = max(1, _BYTES_AT_ONCE // (8 * game.words + game.mask_size + 8 * game.outcomes))
    start = Batch(
        state=rules.starts(1),
        chance=np.ones(1),
        known=first_keys(game, 1),
        last=np.zeros((1, game.seats), np.uint64),  # each seat's sequence, as a hash
    )
    waiting, most = [(0, start)], 2 * rules.affordable(MAX_POSITIONS)
    while waiting:
        ply, nodes = waiting.pop()
        if (positions := positions + len(nodes)) > most:
            raise _too_large(rules, f"it has over {most:,} positions")
        nodes = Batch(nodes, **rules.inspect(nodes.state, ply))
        endings.append(_endings(rules, nodes[nodes.mover == OVER], ply))
        nodes.information_state = _information_states(rules, nodes)
        decisions.append(_decisions(nodes[nodes.mover >= 0], ply))
        waiting += [(ply + 1, some) for some in _children(rules, nodes).split(at_once) if some]
    return _numbered(Batch.cat(decisions), Batch.cat(endings), positions)


def smallest_tree() -> GameTree:
    """Of two seats and one forced move, to compile kernels on."""
    key, seat = np.ones(1, np.uint64), np.zeros(1, np.int64)
    decision = Batch(
        information_state=key, mover=seat, ply=seat, legal=np.ones((1, 1), bool), parent=0 * key
    )
    last = np.column_stack([mixed(key, seat), 0 * key])
    return _numbered(decision, Batch(last=last, scores=np.zeros((1, 2)), chance=np.ones(1)), 2)


def require_walkable(rules: Rules, most: float = MAX_POSITIONS) -> None:
    game = rules.game
    if len(game.parts) > 1:
        raise _too_large(rules, "its moves' parts have too many choices")
    size, how = _estimate(rules_of(game.unaided or game))
    most = min(rules.affordable(int(most)), _MOST_BYTES / (8 * game.words + game.mask_size))
    if size > most:
        raise _too_large(rules, f"{how}, and the most is {most:,.0f} positions")


def is_walkable(rules: Rules, most: float = MAX_POSITIONS) -> bool:
    try:
        require_walkable(rules, most)
    except TooLargeError:
        return False
    return True


def branches(turns: Batch) -> Batch:
    """Each legal `action` and listed outcome of these turns, with its `parent` row and `chance`."""
    rolls = np.flatnonzero(turns.mover == CHANCE)
    rolled, outcomes = np.nonzero(turns.odds[rolls])
    movers, moves = np.nonzero(turns.legal)
    return Batch(
        parent=np.concatenate([rolls[rolled], movers]),
        action=np.concatenate([outcomes, moves]),
        chance=np.concatenate([turns.odds[rolls[rolled], outcomes], np.ones(len(moves))]),
    )


def _too_large(rules: Rules, why: str) -> TooLargeError:
    return TooLargeError(f"The tree of {rules.game.name} is too large to walk: {why}.")


def _information_states(rules: Rules, nodes: Batch) -> Array:
    keys, deciding = np.zeros(len(nodes), np.uint64), nodes.mover >= 0
    keys[deciding] = information_states(rules, nodes.known[deciding], nodes[deciding])
    return keys


def _endings(rules: Rules, nodes: Batch, ply: int) -> Batch:
    if (cut_short := rules.is_cut_short(nodes.state, ply)).any():
        nodes.scores[cut_short] = cut_short_result(rules)
    return Batch(last=nodes.last, scores=nodes.scores, chance=nodes.chance)


def _decisions(nodes: Batch, ply: int) -> Batch:
    nodes = nodes[np.unique(nodes.information_state, return_index=True)[1]]
    kept = {name: nodes[name] for name in ("state", "mover", "legal", "information_state")}
    parents = nodes.last[np.arange(len(nodes)), nodes.mover]
    return Batch(kept, ply=np.full(len(nodes), ply), parent=parents)


def _children(rules: Rules, nodes: Batch) -> Batch:
    edges = branches(nodes)
    edges.state = rules.step(nodes.state[edges.parent], edges.action)
    if len(dealers := np.flatnonzero(nodes.mover == DEAL)):
        try:
            deals = all_deals(rules, nodes.state[dealers], rules.affordable(_MOST_DEALS))
        except TooManyDealsError as error:
            raise _too_large(rules, str(error)) from None
        deals = Batch(deals, parent=dealers[deals.parent], action=np.zeros(len(deals), np.int64))
        edges = Batch.cat([edges, deals])
    parents = Batch({name: nodes[name][edges.parent] for name in ("state", "mover", "legal")})
    events = Batch(parents, action=edges.action, following=edges.state)
    last, moved = nodes.last[edges.parent], np.flatnonzero(events.mover >= 0)
    sequences = mixed(nodes.information_state[edges.parent], edges.action)
    last[moved, events.mover[moved]] = sequences[moved]
    return Batch(
        state=edges.state,
        chance=nodes.chance[edges.parent] * edges.chance,
        known=keys_after(rules, nodes.known[edges.parent], events),
        last=last,
    )


def _numbered(decisions: Batch, endings: Batch, positions: int) -> GameTree:
    """With numbers in place of the sequences' hashes."""
    # An information state's earliest position is later than its parent's earliest.
    decisions = decisions[np.lexsort([decisions.ply, decisions.mover])]
    decisions = decisions[np.sort(np.unique(decisions.information_state, return_index=True)[1])]
    rows, actions = np.nonzero(decisions.legal)
    hashes = np.concatenate(
        [np.zeros(1, np.uint64), mixed(decisions.information_state[rows], actions)]
    )
    order = np.argsort(hashes).astype(np.int32)

    def number(sequences: Array) -> Array:
        return order[hashes[order].searchsorted(sequences)]

    seats = endings.scores.shape[1]
    starts = np.concatenate([[1], 1 + decisions.legal.sum(axis=1).cumsum()]).astype(np.int32)
    seat_starts = decisions.mover.searchsorted(np.arange(seats + 1))
    results = np.ascontiguousarray(endings.scores.T * endings.chance)
    return GameTree(
        Decisions(seat_starts, number(decisions.parent), starts),
        Endings(np.ascontiguousarray(number(endings.last).T), results, endings.chance),
        decisions,
        positions,
    )


@lru_cache(maxsize=64)
def _estimate(rules: Rules) -> tuple[float, str]:
    """The number of positions, and that in words. A sample of each ply stands for all of it."""
    random, total = np.random.default_rng(0), 0.0
    most = rules.affordable(MAX_POSITIONS)
    nodes = Batch(state=rules.starts(1), count=np.ones(1))
    for ply in range(rules.game.max_length + 1):
        total += nodes.count.sum()
        if total > 1e200 or (total > most and ply >= rules.affordable(_PLIES_COUNTED)):
            return total, f"it has over {_roughly(total)} positions"
        try:
            nodes = _next_sample(rules, nodes, ply, random, list_deals=total < most)
        except TooManyDealsError as error:
            return math.inf, str(error)
        if not nodes:
            break
    return total, f"it has about {_roughly(total)} positions"


def _next_sample(
    rules: Rules, nodes: Batch, ply: int, random: np.random.Generator, list_deals: bool
) -> Batch:
    turns, beam = rules.inspect(nodes.state, ply), _beam(rules)
    edges = branches(turns)
    edges = _thinned(Batch(edges, count=nodes.count[edges.parent]), beam, random)
    children = Batch(state=rules.step(nodes.state[edges.parent], edges.action), count=edges.count)
    if dealers := nodes[turns.mover == DEAL]:
        children = Batch.cat([children, _dealt_sample(rules, dealers, random, list_deals)])
    return _thinned(children, beam, random)


def _dealt_sample(rules: Rules, nodes: Batch, random: np.random.Generator, listed: bool) -> Batch:
    with suppress(TooManyDealsError):
        if listed:
            deals = all_deals(rules, nodes.state, rules.affordable(_MOST_DEALS // 4))
            return Batch(state=deals.state, count=nodes.count[deals.parent])
    copies = max(1, _beam(rules) // len(nodes))
    states, ways = sampled_deals(rules, nodes.state.repeat(copies, axis=0), random)
    return Batch(state=states, count=nodes.count.repeat(copies) * ways / copies)


def _beam(rules: Rules) -> int:
    return 2 * rules.affordable(_BEAM // 2)


def _thinned(nodes: Batch, beam: int, random: np.random.Generator) -> Batch:
    if len(nodes) <= beam:
        return nodes
    total = nodes.count.sum()
    marks = (np.arange(beam) + random.random()) * total / beam
    rows = nodes.count.cumsum().searchsorted(marks).clip(max=len(nodes) - 1)
    return Batch(nodes[rows], count=np.full(beam, total / beam))


def _roughly(count: float) -> str:
    if count < 1e12:
        return f"{float(f'{count:.2g}'):,.0f}"
    return f"10^{math.log10(min(count, 1e300)):.0f}"
