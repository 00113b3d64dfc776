"""The way down: which node a simulation adds to the tree."""

import math

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline
from sparring.native.streams import random_fraction
from sparring.rules.adapters import OVER
from sparring.rules.calls import Handle, inspect, step
from sparring.rules.game import DEAL
from sparring.search.gumbel import select_candidate
from sparring.search.tree import (
    CRAMPED,
    ROOT,
    SEARCHING,
    WAITING,
    Tree,
    Tuning,
    add_node,
    edges_of,
    has_room,
    is_forced,
    is_proven,
    observer,
    swap,
)

_NODES_A_VISIT = 4


@inline
def queue_next(tree: Tree, index: int) -> None:
    """Put the likeliest untried move first among them, so that selection can skip the rest."""
    edges, tried = edges_of(tree, index), tree.nodes[index].tried
    best, highest = tried, np.float32(-1)
    for position, edge in enumerate(edges[tried:], tried):
        if edge.prior > highest:
            best, highest = position, edge.prior
    if best != tried:
        swap(edges, tried, best)


@inline
def _select_move(tree: Tree, tuning: Tuning, index: int) -> int:
    """PUCT among the unproven moves, for the mover. Returns a position among the node's edges."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    unit = tree.head[0].unit
    reach = np.float32(tuning.exploration) * unit * np.sqrt(np.float32(node.visits))
    best, best_score = node.tried, np.float32(-np.inf)
    if node.tried < node.count:
        guess = tree.values[index, node.mover] - np.float32(tuning.first_play_urgency) * unit
        best_score = guess + reach * edges[best].prior
    for position in range(node.tried):
        score = edges[position].value + reach * edges[position].bonus
        if score > best_score:
            best, best_score = position, score
    return best


@inline
def _shortfall(tree: Tree, index: int, position: int) -> float:
    """How many visits an outcome is short of its share."""
    node, edge = tree.nodes[index], edges_of(tree, index)[position]
    visits = tree.nodes[edge.child].visits if position < node.tried else 0
    return max(edge.prior * (node.visits + 1.0 - node.estimated) - visits, 0.0)


@inline
def _select_outcome(tree: Tree, index: int) -> int:
    """Draw by shortfall: the first draw follows the odds, and later ones keep close to them."""
    count, total = tree.nodes[index].count, 0.0
    if tree.nodes[index].mover == DEAL:  # samples are alike, so take them in turn
        return (tree.nodes[index].visits - tree.nodes[index].estimated) % count
    for position in range(count):
        total += _shortfall(tree, index, position)
    remaining = random_fraction(tree.stream) * total
    for position in range(count - 1):
        remaining -= _shortfall(tree, index, position)
        if remaining < 0:
            return position
    return count - 1


@inline
def _try_edge(tree: Tree, rules: Handle, index: int, position: int) -> int:
    """Make the child of an untried edge."""
    node, edges = tree.nodes[index], edges_of(tree, index)
    swap(edges, node.tried, position)
    edge = edges[node.tried]
    step(rules, tree.states[index], edge.action, tree.states[tree.head[0].nodes])
    edge.child = add_node(tree, rules, index, node.ply + 1)
    tree.nodes[edge.child].edge = node.first + node.tried
    node.tried += 1
    if node.mover >= 0 and (index != ROOT or node.tried >= tree.head[0].candidates):
        queue_next(tree, index)
    return edge.child


@inline
def _passes_through(tree: Tree, rules: Handle, index: int) -> bool:
    """A forced move has the value of what follows. Only a very long line of them is broken off."""
    head = tree.head[0]
    return is_forced(tree, rules, index) and head.nodes < _NODES_A_VISIT * (head.simulations + 8)


@inline
def _needs_estimate(tree: Tree, rules: Handle, tuning: Tuning, index: int) -> bool:
    if tree.nodes[index].mover >= 0:
        return not _passes_through(tree, rules, index)
    return tuning.afterstates and observer(tree, index) >= 0


@inline
def descend(tree: Tree, rules: Handle, tuning: Tuning) -> None:
    """Move the cursor down to an exact value, or to a new node that is WAITING for an estimate."""
    head = tree.head[0]
    if not has_room(tree, rules):
        head.status = CRAMPED
    while head.status == SEARCHING:
        index = head.cursor
        node = tree.nodes[index]
        if node.mover == OVER or is_proven(tree, index):
            return
        if node.visits == 0 and _needs_estimate(tree, rules, tuning, index):
            head.status = WAITING
            return
        if index == ROOT and head.candidates:
            position = select_candidate(tree)
        elif node.mover >= 0:
            if node.tried == 0:  # only now, since most nodes are never passed through
                queue_next(tree, index)
            position = _select_move(tree, tuning, index)
        else:
            position = _select_outcome(tree, index)
        if position < node.tried:
            head.cursor = tree.edges[node.first + position].child
        else:
            head.cursor = _try_edge(tree, rules, index, position)
            if not has_room(tree, rules):
                head.status = CRAMPED


@inline
def take_win(tree: Tree, rules: Handle) -> bool:
    """If a move from the cursor wins at once, go there: cheaper than an estimate, and sure."""
    head = tree.head[0]
    index, spare = head.cursor, tree.states[head.nodes]
    node = tree.nodes[index]
    for position in range(node.count):
        step(rules, tree.states[index], tree.edges[node.first + position].action, spare)
        if inspect(rules, spare, node.ply + 1) == OVER and rules.scores[node.mover] == head.win:
            head.cursor = _try_edge(tree, rules, index, position)
            return True
    return False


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
        edge = edges[position]
        edge.prior += tree.head[0].noise * (spare[position] / total - edge.prior)
