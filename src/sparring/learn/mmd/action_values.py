"""What each move is worth, worked back through a sampled tree.

Where every move was tried that is exact. Elsewhere the network's estimate stands in for those that
were not, and the others correct it, by more the less likely they were to be tried.
"""

from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.learn.mmd.sampled_tree import grow_tree, has_choice
from sparring.native import Array
from sparring.nets.model import BatchNetwork
from sparring.play.deadlines import Deadline
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import DEAL
from sparring.rules.results import ResultRange

_MEANS = ("advantages", "values")
_KEPT = ("view", "state", "mover", "legal", "log_policy", "quota", "weight")  # of a node
_DEALS_A_NODE = 4  # that cost as much


class Sampling(NamedTuple):
    games: float
    exploration: float
    trace: float
    results: ResultRange
    cut_short: float


class Experience(NamedTuple):
    # One for each view: `state`, `observation`, `mover`, `legal`, `log_policy`, the sums of `quota`
    # and `weight`, and the means of `advantages` [actions] and of `values` [seats] from the mover
    # on. Those two are on the networks' scale.
    decisions: Batch
    endings: Batch  # `scores`, `quota` and `cut_short`
    work: int  # in nodes


def gather_experience(
    rules: Rules, network: BatchNetwork, sampling: Sampling, deadline: Deadline, seed: list[int]
) -> Experience:
    games, exploration, random = sampling.games, sampling.exploration, np.random.default_rng(seed)
    levels = grow_tree(rules, network, games, exploration, random, deadline.enforce)
    decisions, endings = [], []
    children = Batch(levels[0][:0], values=np.zeros((0, rules.game.seats), np.float32))
    for ply, nodes in reversed(list(enumerate(levels))):
        nodes.values = _mean_values(nodes, children)
        if (over := nodes.mover == OVER).any():
            endings.append(_endings(rules, nodes[over], ply, sampling.cut_short))
            nodes.values[over] = sampling.results.to_values(endings[-1].scores)
        if (choosing := has_choice(nodes)).any():
            decisions.append(_judge_moves(nodes, choosing, children, sampling.trace))
        children = nodes
    dealt = sum(nodes.quota[nodes.mover == DEAL].sum() for nodes in levels)
    work = sum(map(len, levels)) + int(dealt) // _DEALS_A_NODE
    if rows := merged_views(decisions):
        rows.observation = rules.observe(rows.state, rows.mover)
    return Experience(rows, Batch.cat(endings), work)


def merged_views(decisions: list[Batch]) -> Batch:
    """The mean over all that the mover cannot tell apart, by how likely each is."""
    if not (rows := Batch.cat(filter(None, decisions))):
        return rows
    order = np.argsort(rows.view, kind="stable")
    views, weights = rows.view[order], rows.weight[order] + 1e-200
    firsts = np.flatnonzero(np.concatenate([[True], views[1:] != views[:-1]]))
    if len(firsts) == len(rows):
        return rows
    merged = Batch(rows[order[firsts]], weight=np.add.reduceat(weights, firsts))
    merged.quota = np.add.reduceat(rows.quota[order], firsts)
    shares = (weights / merged.weight.repeat(np.diff(firsts, append=len(rows)))).astype(np.float32)
    for name in _MEANS:
        merged[name] = np.add.reduceat(rows[name][order] * shares[:, None], firsts)
    return merged


def _endings(rules: Rules, nodes: Batch, ply: int, cut_short_result: float) -> Batch:
    cut_short = rules.is_cut_short(nodes.state, ply)
    scores = np.where(cut_short[:, None], cut_short_result, nodes.scores)
    return Batch(scores=scores, quota=nodes.quota, cut_short=cut_short)


def _mean_values(nodes: Batch, children: Batch) -> Array:
    """Of each node's children, [nodes, seats] by seat."""
    weights = children.chance / children.kept + 1e-200
    sums = [np.bincount(children.parent, weights * each, len(nodes)) for each in children.values.T]
    totals = np.bincount(children.parent, weights, len(nodes)).clip(min=1e-300)
    return (np.column_stack(sums) / totals[:, None]).astype(np.float32)


def _judge_moves(nodes: Batch, choosing: Array, children: Batch, trace: float) -> Batch:
    """Rows to learn from. A mover's value that rests on a sample then moves towards its estimate.

    That is TD(lambda) over each seat's own turns: an estimate knows only what that seat does.
    """
    rows, moves = np.flatnonzero(choosing), np.flatnonzero(choosing[children.parent])
    turns = Batch({name: nodes[name][rows] for name in _KEPT})
    parents, kept = rows.searchsorted(children.parent[moves]), children.kept[moves]
    seats, estimates = nodes.values.shape[1], nodes.estimate[rows]
    turns.values = nodes.values[rows[:, None], (turns.mover[:, None] + np.arange(seats)) % seats]

    gains = children.values[moves, turns.mover[parents]] - estimates[parents]
    turns.advantages = np.zeros(turns.legal.shape, np.float32)
    turns.advantages[parents, children.action[moves]] = gains / kept

    certain = np.bincount(parents, children.chance[moves] * (kept == 1), len(rows)).clip(max=1)
    nodes.values[rows, turns.mover] += (
        (1 - trace) * (1 - certain) * (estimates - turns.values[:, 0])
    )
    return turns
