"""Many games of self-play as one tree, in which games that go alike are played only once.

A node has a quota of games, which its children share by their probabilities. A child whose share
is under one game is kept with that chance. So a small game is walked whole, a large one is played
game by game, and either has the same cost.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.model import BatchNetwork
from sparring.rules.calls import DEAL_SEEDS
from sparring.rules.compiled import Rules
from sparring.rules.dealing import merged_deals
from sparring.rules.game import DEAL
from sparring.rules.game_tree import branches
from sparring.rules.knowledge import observation_keys


def grow_tree(
    rules: Rules,
    network: BatchNetwork,
    games: float,
    exploration: float,
    random: np.random.Generator,
    on_ply: Callable[[], None],
) -> list[Batch]:
    """The nodes of each ply, with their `state` and what `inspect` says of it.

    Each has its `parent`'s row, the `action` that led here and its `chance` by the policy or the
    odds, the chance that it was `kept`, its `quota`, and its `weight`: an estimate of its reach.
    Where a seat has a choice, it has the `view` of `observation_keys`, the `log_policy` [actions],
    and the network's `estimate` of that seat's value.
    """
    one, root = np.ones(1), np.zeros(1, np.int64)
    nodes = Batch(state=rules.starts(1), parent=root, action=root, chance=one, kept=one)
    nodes, levels = Batch(nodes, quota=games * one, weight=one), []
    for ply in count():
        on_ply()
        levels.append(_with_policy(rules, network, Batch(nodes, **rules.inspect(nodes.state, ply))))
        nodes = _children(rules, levels[-1], exploration, random)
        if not nodes:
            break
    return levels


def _with_policy(rules: Rules, network: BatchNetwork, nodes: Batch) -> Batch:
    nodes.view = np.zeros(len(nodes), np.uint64)
    nodes.estimate = np.zeros(len(nodes), np.float32)
    nodes.log_policy = np.zeros(nodes.legal.shape, np.float32)
    if len(rows := np.flatnonzero(has_choice(nodes))):
        turns = Batch(mover=nodes.mover[rows], legal=nodes.legal[rows])
        seen = rules.observe(nodes.state[rows], turns.mover)
        nodes.view[rows] = views = observation_keys(seen, turns)
        _, firsts, groups = np.unique(views, return_index=True, return_inverse=True)
        logits, values = network(seen[firsts])
        nodes.estimate[rows] = values[groups, 0]
        nodes.log_policy[rows] = log_policy_of(logits, turns.legal[firsts])[groups]
    return nodes


def has_choice(nodes: Batch) -> Array:
    return np.count_nonzero(nodes.legal, axis=1) > 1


def log_policy_of(logits: Array, legal: Array) -> Array:
    masked = np.where(legal, logits, np.float32(-1e4))
    masked -= masked.max(axis=1, keepdims=True)
    return masked - np.log(np.exp(masked).sum(axis=1, keepdims=True))


def _children(rules: Rules, nodes: Batch, exploration: float, random: np.random.Generator) -> Batch:
    edges = branches(nodes)
    likely, sampled = edges.chance, edges.chance.copy()
    moves = nodes.mover[edges.parent] >= 0
    parents = edges.parent[moves]
    likely[moves] = np.exp(nodes.log_policy[parents, edges.action[moves]])
    even = 1 / np.bincount(parents)[parents]
    sampled[moves] = (1 - exploration) * likely[moves] + exploration * even
    shares = nodes.quota[edges.parent] * sampled / np.bincount(edges.parent, sampled)[edges.parent]
    edges.kept, edges.quota = np.minimum(shares * (1 + 1e-9), 1), np.maximum(shares, 1)
    edges.weight = nodes.weight[edges.parent] * likely / edges.kept.clip(min=1e-300)
    edges = edges[_draw(edges, random.random(len(nodes)))]
    edges.state = rules.step(nodes.state[edges.parent], edges.action)
    dealers = np.flatnonzero(nodes.mover == DEAL)
    return Batch.cat([edges, _deals(rules, nodes, dealers, random)]) if len(dealers) else edges


def _draw(edges: Batch, offsets: Array) -> Array:
    """Which are kept. Each parent's are drawn systematically, so that it always has a child."""
    ends = edges.kept.cumsum()
    firsts = np.flatnonzero(np.diff(edges.parent, prepend=-1))
    before = (ends - edges.kept)[firsts].repeat(np.diff(firsts, append=len(edges)))
    ends += offsets[edges.parent] - before
    return np.floor(ends) > np.floor(ends - edges.kept)


def _deals(rules: Rules, nodes: Batch, dealers: Array, random: np.random.Generator) -> Batch:
    """One for each game of a node's quota, as far as they differ."""
    counts = np.rint(nodes.quota[dealers]).astype(np.int64)
    parents = dealers.repeat(counts)
    states = rules.step(nodes.state[parents], random.integers(DEAL_SEEDS, size=len(parents)))
    deals = merged_deals(Batch(parent=parents, state=states, chance=1 / counts.repeat(counts)))
    return Batch(
        deals,
        action=np.zeros(len(deals), np.int64),
        kept=np.ones(len(deals)),
        quota=np.maximum(nodes.quota[deals.parent] * deals.chance, 1),
        weight=nodes.weight[deals.parent] * deals.chance,
    )
