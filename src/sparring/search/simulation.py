"""One simulation: down from the root to a new node, and back up with its value."""

import math

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline
from sparring.native.streams import random_fraction
from sparring.rules.calls import Handle, copy_row, inspect, step
from sparring.rules.adapters import OVER
from sparring.rules.game import CHANCE
from sparring.search.tree import (
    CRAMPED,
    DONE,
    NONE,
    ROOT,
    SEARCHING,
    WAITING,
    Tree,
    Tuning,
    add_node,
    edges_of,
    has_room,
    swap,
)


@inline
def is_proven(tree: Tree, index: int) -> bool:
    return tree.nodes[index].proof != NONE


@inline
def queue_next(tree: Tree, index: int) -> None:
    """Put the likeliest untried move first among them, so that selection can skip the rest."""
    edges, tried = edges_of(tree, index), tree.nodes[index].tried
    best = tried
    for position in range(tried + 1, len(edges)):
        if edges[position].prior > edges[best].prior:
            best = position
    if best != tried:
        swap(edges, tried, best)


@inline
def _select_move(tree: Tree, tuning: Tuning, index: int) -> int:
    """PUCT among the unproven moves, for the mover. Returns a position among the node's edges."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    reach = np.float32(tuning.exploration) * np.sqrt(np.float32(node.visits))
    best, best_score = node.tried, np.float32(-np.inf)
    if node.tried < node.count:
        guess = tree.values[index, node.mover] - np.float32(tuning.caution)
        best_score = guess + reach * edges[best].prior
    for position in range(node.tried):
        child = edges[position].child
        bonus = reach * edges[position].prior / np.float32(1 + tree.nodes[child].visits)
        score = tree.values[child, node.mover] + bonus
        if score > best_score and not is_proven(tree, child):
            best, best_score = position, score
    return best


@inline
def _shortfall(tree: Tree, index: int, position: int) -> float:
    """How many visits an outcome is short of its share."""
    node, edge = tree.nodes[index], edges_of(tree, index)[position]
    visits = tree.nodes[edge.child].visits if position < node.tried else 0
    return max(edge.prior * (node.visits + 1.0) - visits, 0.0)


@inline
def _select_outcome(tree: Tree, index: int) -> int:
    """Draw by shortfall: the first draw follows the odds, and later ones keep close to them."""
    count, total = tree.nodes[index].count, 0.0
    for position in range(count):
        total += _shortfall(tree, index, position)
    remaining = random_fraction(tree.stream) * total
    for position in range(count - 1):
        remaining -= _shortfall(tree, index, position)
        if remaining < 0:
            return position
    return count - 1


@inline
def _find_win(tree: Tree, rules: Handle, index: int) -> int:
    """The position of a move that wins at once, or NONE."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    spare = tree.states[tree.head[0].nodes]
    for position in range(node.count):
        step(rules, tree.states[index], edges[position].action, spare)
        if inspect(rules, spare, node.ply + 1) == OVER and rules.scores[node.mover] >= 1:
            return position
    return NONE


@inline
def _try_edge(tree: Tree, rules: Handle, index: int, position: int) -> int:
    """Make the child of an untried edge."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    swap(edges, node.tried, position)
    edge = edges[node.tried]
    step(rules, tree.states[index], edge.action, tree.states[tree.head[0].nodes])
    edge.child = add_node(tree, rules, index, node.ply + 1)
    node.tried += 1
    if node.mover >= 0:
        queue_next(tree, index)
    return edge.child


@inline
def descend(tree: Tree, rules: Handle, tuning: Tuning) -> None:
    """Move the cursor down to a proven node, or to a new one that is WAITING for its value."""
    head = tree.head[0]
    while not is_proven(tree, head.cursor):
        index = head.cursor
        node = tree.nodes[index]
        if not has_room(tree, rules):
            head.status = CRAMPED
            return
        if node.mover < 0:
            position = _select_outcome(tree, index)
        elif node.visits > 0:
            position = _select_move(tree, tuning, index)
        else:
            position = _find_win(tree, rules, index) if tuning.lookahead and index != ROOT else NONE
            if position == NONE:
                head.status = WAITING
                return
        if position < node.tried:
            head.cursor = edges_of(tree, index)[position].child
        else:
            head.cursor = _try_edge(tree, rules, index, position)


@inline
def _is_better_proof(tree: Tree, child: int, other: int, seat: int) -> bool:
    """The higher value; of equal ones, the sooner a gain comes and the later a loss."""
    value, other_value = tree.values[child, seat], tree.values[other, seat]
    if value != other_value:
        return value > other_value
    longer = tree.nodes[child].proof - tree.nodes[other].proof
    return longer < 0 if value > 0 else longer > 0


@inline
def best_proven_child(tree: Tree, index: int) -> tuple[int, int]:
    """The mover's best proven child, or NONE; and how many children are proven."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    best, proven = NONE, 0
    for position in range(node.tried):
        child = edges[position].child
        if is_proven(tree, child):
            proven += 1
            if best == NONE or _is_better_proof(tree, child, best, node.mover):
                best = child
    return best, proven


@inline
def _revalue_decision(tree: Tree, tuning: Tuning, index: int) -> None:
    """The mean of the estimate and the unproven children, unless a proven child is better."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    for seat in range(tree.values.shape[1]):
        total, weight = tree.estimates[index, seat], np.float32(1)
        for position in range(node.tried):
            child = edges[position].child
            if not is_proven(tree, child):
                visits = np.float32(tree.nodes[child].visits)
                if tuning.power > 0:
                    visits *= np.sqrt(visits) if tuning.power < 1 else visits
                total += visits * tree.values[child, seat]
                weight += visits
        tree.values[index, seat] = total / weight
    best, proven = best_proven_child(tree, index)
    if best == NONE:
        return
    assured = tree.values[best, node.mover]
    if assured >= 1 or proven == node.count:
        node.proof = tree.nodes[best].proof + 1
    if is_proven(tree, index) or assured > tree.values[index, node.mover]:
        copy_row(tree.values[best], tree.values[index])


@inline
def _revalue_chance(tree: Tree, index: int) -> None:
    """The mean of the tried outcomes by their odds: exact once all are tried and proven."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    for seat in range(tree.values.shape[1]):
        total = weight = 0.0
        for position in range(node.tried):
            total += np.float64(edges[position].prior) * tree.values[edges[position].child, seat]
            weight += edges[position].prior
        tree.values[index, seat] = total / weight
    if node.mover == CHANCE and node.tried == node.count:
        longest = 0
        for edge in edges:
            if not is_proven(tree, edge.child):
                return
            longest = max(longest, tree.nodes[edge.child].proof)
        node.proof = longest + 1


@inline
def back_up(tree: Tree, tuning: Tuning) -> None:
    """Count a visit from the cursor up to the root, and revalue each node on the way."""
    head = tree.head[0]
    index = head.cursor
    head.simulations += index != ROOT
    tree.nodes[index].visits += 1
    while index != ROOT:
        index = tree.nodes[index].parent
        tree.nodes[index].visits += 1
        if tree.nodes[index].mover < 0:
            _revalue_chance(tree, index)
        else:
            _revalue_decision(tree, tuning, index)
    finished = head.simulations >= head.budget or is_proven(tree, ROOT)
    head.status, head.cursor = DONE if finished else SEARCHING, ROOT


@inline
def add_noise(tree: Tree, spare: Array) -> None:
    """Mix random weights into the root's prior, so that self-play tries unlikely moves.

    Up to 16 moves they are a flat Dirichlet draw; beyond, they gather on about ten moves.
    """
    edges, total = edges_of(tree, ROOT), 0.0
    power = max(1.0, math.log2(len(edges) / 4) / 2)
    for position in range(len(edges)):
        spare[position] = (-math.log(1 - random_fraction(tree.stream))) ** power + 1e-9
        total += spare[position]
    for position in range(len(edges)):
        edges[position].prior += tree.head[0].noise * (spare[position] / total - edges[position].prior)
