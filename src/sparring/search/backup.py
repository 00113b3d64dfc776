"""The way up: what a simulation changes in the nodes that it passed.

A node's value is the weighted mean of its children's. The sums are kept, so a simulation only
takes out one child's old share and puts in its new one. Outcomes of chance weigh their odds. Moves
weigh more than their visits, which leans the mean towards the best of them; and a proven move
leaves the mean, since the mover either prefers its exact value or will not play it.
"""

import numpy as np

from sparring.native.jit import inline
from sparring.rules.calls import copy_row
from sparring.rules.game import DEAL
from sparring.search.tree import DONE, NONE, ROOT, SEARCHING, Tree, Tuning, is_proven

_DEVIATIONS = 3.0  # of the leaves' values, in a unit


@inline
def _share(tree: Tree, index: int, sign: float) -> None:
    """Add a node's share to its parent's sums, or take it out."""
    node = tree.nodes[index]
    parent = tree.nodes[node.parent]
    if parent.mover < 0:
        weight = sign * tree.edges[node.edge].prior
    else:
        weight = 0.0 if is_proven(tree, index) else sign * node.visits * np.sqrt(node.visits)
    if parent.estimated:  # the estimate stands in for the outcomes that have not been tried
        for seat in range(tree.values.shape[1]):
            tree.sums[node.parent, seat] -= weight * tree.estimates[node.parent, seat]
    else:
        parent.weight += weight
    for seat in range(tree.values.shape[1]):
        tree.sums[node.parent, seat] += weight * tree.values[index, seat]


@inline
def _is_better_proof(tree: Tree, child: int, other: int, seat: int) -> bool:
    """The higher value; of equal ones, the sooner a gain comes and the later a loss."""
    value, other_value = tree.values[child, seat], tree.values[other, seat]
    if value != other_value:
        return value > other_value
    longer = tree.nodes[child].proof - tree.nodes[other].proof
    return longer < 0 if value > 0 else longer > 0


@inline
def _report_proof(tree: Tree, index: int) -> None:
    """Tell the parent of a node that has just been proven."""
    parent = tree.nodes[tree.nodes[index].parent]
    parent.unproven -= 1
    if parent.assured == NONE:
        parent.assured = index
    elif parent.mover < 0:  # only the length of the proof matters
        if tree.nodes[index].proof > tree.nodes[parent.assured].proof:
            parent.assured = index
    elif _is_better_proof(tree, index, parent.assured, parent.mover):
        parent.assured = index


@inline
def _revalue(tree: Tree, index: int) -> None:
    """Work out a node's value from its sums, and whether its proven children settle it."""
    node = tree.nodes[index]
    for seat in range(tree.values.shape[1]):
        tree.values[index, seat] = tree.sums[index, seat] / node.weight
    if node.assured == NONE:
        node.proof = 0 if node.count == 0 else NONE
        return
    settled = node.unproven == 0 and node.mover != DEAL  # a sample of deals proves nothing
    if node.mover >= 0:
        assured = tree.values[node.assured, node.mover]
        settled |= assured == tree.head[0].win
        if settled or assured > tree.values[index, node.mover]:
            copy_row(tree.values[node.assured], tree.values[index])
    if settled:
        node.proof = tree.nodes[node.assured].proof + 1


@inline
def _update_edge(tree: Tree, index: int) -> None:
    """Copy what selection needs to the parent's edge, so that it reads no other node."""
    node = tree.nodes[index]
    edge, chooser = tree.edges[node.edge], max(tree.nodes[node.parent].mover, 0)
    edge.value = np.float32(-np.inf) if is_proven(tree, index) else tree.values[index, chooser]
    edge.bonus = edge.prior / np.float32(1 + node.visits)


@inline
def _update_unit(tree: Tree, tuning: Tuning, leaf: int) -> None:
    """By Welford's running variance. Between wins and losses it is at most 1."""
    head, count = tree.head[0], tree.nodes[ROOT].visits
    value = tree.values[leaf, tree.nodes[ROOT].mover]
    distance = value - head.mean
    head.mean += distance / count
    head.squares += distance * (value - head.mean)
    finest = tuning.finest * tuning.scale[1]
    head.unit = min(max(_DEVIATIONS * np.sqrt(head.squares / count), finest), head.win)


@inline
def back_up(tree: Tree, tuning: Tuning) -> None:
    """Count a visit from the cursor up to the root, and end the search if that was the last."""
    head = tree.head[0]
    index = head.cursor
    head.simulations += index != ROOT
    while index != ROOT:
        node, was_proven = tree.nodes[index], is_proven(tree, index)
        if node.visits > 0:
            _share(tree, index, -1.0)
        node.visits += 1
        _revalue(tree, index)
        _share(tree, index, 1.0)
        _update_edge(tree, index)
        if is_proven(tree, index) and not was_proven:
            _report_proof(tree, index)
        index = node.parent
    tree.nodes[ROOT].visits += 1
    _revalue(tree, ROOT)
    _update_unit(tree, tuning, head.cursor)
    finished = head.simulations >= head.budget or is_proven(tree, ROOT)
    head.status, head.cursor = DONE if finished else SEARCHING, ROOT
