"""A short search's root: sample a few moves, and halve them in rounds (Danihelka et al., 2022)."""

import math

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline
from sparring.native.streams import random_fraction
from sparring.search.tree import ROOT, Tree, edges_of, is_proven, swap

TILT = 20.0  # a move that is better by a twentieth of a unit counts as e times as likely


@inline
def draw_candidates(tree: Tree, spare: Array) -> None:
    """Put first a sample from the prior, without replacement."""
    head, edges = tree.head[0], edges_of(tree, ROOT)
    head.candidates = min(head.candidates, len(edges))
    for position in range(len(edges)):
        wait = -math.log(1 - random_fraction(tree.stream)) + 1e-30
        spare[position] = edges[position].prior / wait
    for place in range(head.candidates):
        best = place
        for position in range(place + 1, len(edges)):
            best = position if spare[position] > spare[best] else best
        swap(edges, place, best)
        tree.ranks[place], spare[best] = math.log(spare[best]), spare[place]


@inline
def _visits_due(simulation: int, candidates: int, budget: int) -> int:
    """How many visits the moves that are still in the running have before this simulation."""
    rounds, visits = max(1, math.ceil(math.log2(candidates))), 0
    while True:
        each = max(1, budget // (rounds * candidates))
        if simulation < each * candidates:
            return visits + simulation // candidates
        simulation, visits = simulation - each * candidates, visits + each
        candidates = max(2, candidates // 2)


@inline
def _promise(tree: Tree, position: int) -> float:
    """Of a candidate that has been tried."""
    head, edge = tree.head[0], edges_of(tree, ROOT)[position]
    rank = tree.ranks[min(position, head.candidates - 1)]
    return rank + TILT * tree.values[edge.child, tree.nodes[ROOT].mover] / head.unit


@inline
def select_candidate(tree: Tree) -> int:
    """The most promising of those that are due a visit. Returns a position among the edges."""
    head, root, edges = tree.head[0], tree.nodes[ROOT], edges_of(tree, ROOT)
    if root.tried < head.candidates:
        return root.tried
    due = _visits_due(head.simulations, head.candidates, head.budget)
    best, best_rank = root.tried, (-np.inf, -np.inf)
    for position in range(root.tried):
        child = edges[position].child
        rank = -float(abs(tree.nodes[child].visits - due)), _promise(tree, position)
        if not is_proven(tree, child) and rank > best_rank:
            best, best_rank = position, rank
    return best


@inline
def best_candidate(tree: Tree) -> int:
    """The most promising of the last round's, or of those that are proven."""
    root, edges, most = tree.nodes[ROOT], edges_of(tree, ROOT), 0
    for edge in edges[: root.tried]:
        most = most if is_proven(tree, edge.child) else max(most, tree.nodes[edge.child].visits)
    best, best_promise = 0, -np.inf
    for position in range(root.tried):
        child = edges[position].child
        running = is_proven(tree, child) or tree.nodes[child].visits >= most - 1
        if running and _promise(tree, position) > best_promise:
            best, best_promise = position, _promise(tree, position)
    return best
