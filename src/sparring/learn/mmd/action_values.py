"""What each move is worth, worked back through a sampled tree.

A critic that sees all the seats' observations stands in for the moves that were not tried. Those
that were tried correct it, by more the less likely they were to be.
"""

from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.learn.mmd.sampled_tree import grow_tree
from sparring.native import Array
from sparring.nets.critic import all_views
from sparring.nets.model import BatchNetwork
from sparring.play.deadlines import Deadline
from sparring.rules.adapters import OVER
from sparring.rules.compiled import Rules
from sparring.rules.game import DEAL
from sparring.rules.results import ResultRange

_MEANS = ("action_values", "values")


class Sampling(NamedTuple):
    games: float
    exploration: float
    trace: float
    results: ResultRange
    cut_short: float


class Experience(NamedTuple):
    """Values are on the networks' scale, and from the mover on."""

    # One for each view: `state`, `mover`, `legal`, `log_policy`, the sums of `quota` and `weight`,
    # and the means of the mover's `action_values` [actions] and of `values` [seats].
    decisions: Batch
    tried: Batch  # for the critic: `state`, `mover`, `action`, and the `values` that followed
    endings: Batch  # `scores`, `quota` and `cut_short`
    work: int  # nodes, and samples of deals


def gather_experience(
    rules: Rules,
    network: BatchNetwork,
    critic: BatchNetwork,
    sampling: Sampling,
    deadline: Deadline,
    seed: list[int],
) -> Experience:
    random = np.random.default_rng(seed)
    levels = grow_tree(
        rules, network, sampling.games, sampling.exploration, random, deadline.enforce
    )
    decisions, tried, endings = [], [], []
    children = Batch(levels[0][:0], values=np.zeros((0, rules.game.seats), np.float32))
    for ply, nodes in reversed(list(enumerate(levels))):
        nodes.values = _values_of_luck(nodes, children)
        if (over := nodes.mover == OVER).any():
            endings.append(_endings(rules, nodes[over], ply, sampling.cut_short))
            nodes.values[over] = sampling.results.to_values(endings[-1].scores)
        if (nodes.mover >= 0).any():
            own, guessed = _judge_moves(rules, critic, nodes, children, sampling.trace)
            decisions.append(own)
            tried.append(guessed)
        children = nodes
    work = sum(len(nodes) + int(nodes.quota[nodes.mover == DEAL].sum()) // 4 for nodes in levels)
    return Experience(
        merged_views(Batch.cat(decisions)), Batch.cat(tried), Batch.cat(endings), work
    )


def merged_views(rows: Batch) -> Batch:
    """The mean over all that the mover cannot tell apart, by how likely each is."""
    if not rows:
        return rows
    rows = rows[np.argsort(rows.view, kind="stable")]
    firsts = np.flatnonzero(np.concatenate([[True], rows.view[1:] != rows.view[:-1]]))
    merged, weights = rows[firsts], rows.weight + 1e-200
    merged.weight, merged.quota = (np.add.reduceat(each, firsts) for each in (weights, rows.quota))
    shares = (weights / merged.weight.repeat(np.diff(firsts, append=len(rows)))).astype(np.float32)
    for name in _MEANS if len(merged) < len(rows) else ():
        merged[name] = np.add.reduceat(rows[name] * shares[:, None], firsts)
    return merged


def _endings(rules: Rules, nodes: Batch, ply: int, cut_short_result: float) -> Batch:
    cut_short = rules.is_cut_short(nodes.state, ply)
    scores = np.where(cut_short[:, None], cut_short_result, nodes.scores)
    return Batch(scores=scores, quota=nodes.quota, cut_short=cut_short)


def _values_of_luck(nodes: Batch, children: Batch) -> Array:
    """The mean of each node's children, [nodes, seats] by seat, which is right where luck moves."""
    weights = children.chance / children.kept
    sums = [np.bincount(children.parent, weights * each, len(nodes)) for each in children.values.T]
    totals = np.bincount(children.parent, weights, len(nodes)).clip(min=1e-300)
    return (np.column_stack(sums) / totals[:, None]).astype(np.float32)


def _judge_moves(
    rules: Rules, critic: BatchNetwork, nodes: Batch, children: Batch, trace: float
) -> tuple[Batch, Batch]:
    """Fill in the `values` of the nodes where a seat moves. Returns rows to learn from."""
    seats, rows = rules.game.seats, np.flatnonzero(nodes.mover >= 0)
    turns, moves = nodes[rows], np.flatnonzero(nodes.mover[children.parent] >= 0)
    parents, actions = rows.searchsorted(children.parent[moves]), children.action[moves]
    order = (turns.mover[:, None] + np.arange(seats)) % seats  # from the mover on
    followed, kept = children.values[moves[:, None], order[parents]], children.kept[moves]

    worth = np.zeros((*turns.legal.shape, seats), np.float32)
    is_sampled = np.bincount(parents, kept == 1, len(rows)) < turns.legal.sum(axis=1)
    if some := turns[is_sampled]:
        advantages, values = critic(all_views(rules, some).reshape(len(some), -1))
        worth[is_sampled] = advantages.reshape(len(some), -1, seats) + values[:, None]
    trust = np.where(kept == 1, 1, trace / kept).astype(np.float32)
    worth[parents, actions] += trust[:, None] * (followed - worth[parents, actions])

    values = np.einsum("ra,ras->rs", np.exp(turns.log_policy), worth)
    nodes.values[rows[:, None], order] = values
    kept_fields = ("view", "state", "mover", "legal", "log_policy", "quota", "weight")
    own = Batch(
        {name: turns[name] for name in kept_fields}, action_values=worth[..., 0], values=values
    )
    tried = Batch(
        state=turns.state[parents], mover=turns.mover[parents], action=actions, values=followed
    )
    return own, tried[is_sampled[parents]]
