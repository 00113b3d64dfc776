"""What a finished search says about its root."""

import math

from sparring.native import Array
from sparring.native.jit import inline
from sparring.rules.calls import copy_row
from sparring.search.gumbel import TILT, best_candidate
from sparring.search.tree import NONE, ROOT, Tree, edges_of, is_proven

_UNCERTAINTY = 0.5  # in the value of an unvisited move; it falls with the root of the visits
_LARGEST_ADVANTAGE = 4.0  # in units, so that a weight cannot overflow

# How a policy target leans: by e to the first for each unit of value, from the prior to the power
# of the second, where an untried move is taken to be worse than the position by the third.
_AFTER_PUCT = 10.0, 0.7, 0.1

_AFTER_HALVING = TILT, 0.8, 0.03


@inline
def _normalise(edges: Array, policy: Array) -> None:
    total = 0.0
    for edge in edges:
        total += policy[edge.action]
    for edge in edges:
        policy[edge.action] /= total


@inline
def _favourite(tree: Tree) -> int:
    """The position of the most visited unproven move, or else of the likeliest untried one."""
    root, edges = tree.nodes[ROOT], edges_of(tree, ROOT)
    best, best_rank = root.tried, 0.0
    for position in range(root.tried):
        child = edges[position].child
        rank = tree.nodes[child].visits + tree.values[child, root.mover] / 4  # which breaks ties
        if not is_proven(tree, child) and rank > best_rank:
            best, best_rank = position, rank
    return best


@inline
def _assured_child(tree: Tree, favourite: int) -> int:
    """The best proven child, unless the favourite is clearly better; otherwise NONE."""
    root = tree.nodes[ROOT]
    best = root.assured
    if best == NONE or is_proven(tree, ROOT):
        return best
    promise, visits = tree.sums[ROOT, root.mover] / root.weight, 0
    if favourite < root.tried:
        edge = edges_of(tree, ROOT)[favourite]
        promise, visits = edge.value, tree.nodes[edge.child].visits
    # A sure draw beats a move that has hardly been looked at; anything beats a sure loss.
    head = tree.head[0]
    least = max(promise - _UNCERTAINTY * head.unit / math.sqrt(1 + visits), -head.win)
    return best if tree.values[best, root.mover] > least else NONE


@inline
def read_policy(tree: Tree, policy: Array) -> int:
    """Write the search's policy at the legal actions, and return its best action.

    Where a proven move is best, the policy is even over the proven moves that are as good.
    Otherwise it follows the unproven moves' visits or, if none has been tried, their priors.
    """
    root, edges = tree.nodes[ROOT], edges_of(tree, ROOT)
    best = _favourite(tree)
    assured = _assured_child(tree, best)
    for edge in edges:
        policy[edge.action] = 0
    if assured != NONE:
        value = tree.values[assured, root.mover]
        for position in range(root.tried):
            child = edges[position].child
            as_good = is_proven(tree, child) and tree.values[child, root.mover] == value
            policy[edges[position].action] = as_good
            best = position if child == assured else best
    elif best < root.tried:
        for edge in edges[: root.tried]:
            policy[edge.action] = tree.nodes[edge.child].visits * (not is_proven(tree, edge.child))
    else:
        for edge in edges[root.tried :]:
            policy[edge.action] = edge.prior + 1e-12
    _normalise(edges, policy)
    return edges[best].action


@inline
def read_target(tree: Tree, policy: Array) -> int:
    """Like `read_policy`, but write the policy that the network should learn.

    A short search's visits mostly repeat the prior, so learning them makes the prior ever more
    sure of itself. Instead the prior is flattened a little and tilted by the moves' values.
    """
    best = read_policy(tree, policy)
    root, edges = tree.nodes[ROOT], edges_of(tree, ROOT)
    if is_proven(tree, ROOT):
        return best
    head, own = tree.head[0], tree.values[ROOT, root.mover]
    tilt, flattening, doubt = _AFTER_HALVING if head.candidates else _AFTER_PUCT
    for position in range(len(edges)):
        edge, advantage, lost = edges[position], -doubt, False
        if position < root.tried:
            value = tree.values[edge.child, root.mover]
            advantage = min((value - own) / head.unit, _LARGEST_ADVANTAGE)
            lost = is_proven(tree, edge.child) and value == -head.win
        weight = (edge.prior + 1e-4) ** flattening * math.exp(tilt * advantage)
        policy[edge.action] = 0.0 if lost else weight
    _normalise(edges, policy)
    return edges[best_candidate(tree)].action if head.candidates and root.tried else best


@inline
def read_value(tree: Tree, policy: Array, value: Array) -> None:
    """Write the root's value, by seat, to a mover who follows `policy` among the moves tried.

    Its own mean would count the candidates that were tried only to be dropped.
    """
    root, total = tree.nodes[ROOT], 0.0
    edges = edges_of(tree, ROOT)[: root.tried]
    for edge in edges:
        total += policy[edge.action]
    copy_row(tree.values[ROOT], value)
    if total > 0 and tree.head[0].candidates and not is_proven(tree, ROOT):
        for seat in range(len(value)):
            value[seat] = 0
            for edge in edges:
                value[seat] += policy[edge.action] / total * tree.values[edge.child, seat]
