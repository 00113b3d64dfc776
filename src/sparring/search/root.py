"""What a finished search says about its root."""

import math

from sparring.native import Array
from sparring.native.jit import inline
from sparring.search.gumbel import best_candidate
from sparring.search.tree import NONE, ROOT, Tree, Tuning, edges_of, is_proven

_UNCERTAINTY = 0.5  # in the value of an unvisited move; it falls with the root of the visits
_TILT = 10.0  # a move that is 0.1 better becomes e times as likely
_FLATTENING = 0.7  # the power of the prior
_DOUBT = 0.1  # an untried move is taken to be this much worse than the position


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
def read_target(tree: Tree, tuning: Tuning, policy: Array) -> int:
    """Like `read_policy`, but write the policy that the network should learn.

    A short search's visits mostly repeat the prior, so learning them makes the prior ever more
    sure of itself. Instead the prior is flattened a little and tilted by the moves' values.
    """
    best = read_policy(tree, policy)
    root, edges = tree.nodes[ROOT], edges_of(tree, ROOT)
    if is_proven(tree, ROOT):
        return best
    head, own = tree.head[0], tree.values[ROOT, root.mover]
    for position in range(len(edges)):
        edge, advantage, lost = edges[position], -tuning.doubt, False
        if position < root.tried:
            value = tree.values[edge.child, root.mover]
            advantage = min((value - own) / head.unit, 4.0)
            lost = is_proven(tree, edge.child) and value == -head.win
        weight = (edge.prior + 1e-4) ** tuning.flat * math.exp(tuning.tilt * advantage)
        policy[edge.action] = 0.0 if lost else weight
    _normalise(edges, policy)
    return edges[best_candidate(tree, tuning)].action if head.candidates and root.tried else best
