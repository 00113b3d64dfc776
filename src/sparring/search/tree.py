"""Search trees as flat arrays, and how one grows by a node."""

from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline, paste
from sparring.native.memory import load
from sparring.native.streams import random_below, scramble
from sparring.rules.adapters import OVER
from sparring.rules.calls import DEAL_SEEDS, Handle, copy_row, inspect
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.results import ResultRange

ROOT = 0
MAX_CANDIDATES = 16
NONE = -1
DEAL_SAMPLES = 32  # a deal is searched as this many equally likely ones

# What a tree is doing.
IDLE, SEARCHING, WAITING, CRAMPED, DONE = range(5)

HEAD = np.dtype(
    [
        ("status", np.int32),
        ("budget", np.int32),  # simulations to run
        ("simulations", np.int32),  # run so far
        ("nodes", np.int32),  # in use
        ("edges", np.int32),
        ("cursor", np.int32),  # the node that the current descent has reached
        ("row", np.int32),  # while WAITING: the cursor's row in the network's batch
        ("noise", np.float32),  # the share of the root's prior that is random
        ("candidates", np.int32),  # the root's first moves, among which its visits are halved
        ("win", np.float32),  # a result that none can beat; infinite for points
        ("unit", np.float32),  # a large difference in value, by what this search has seen
        ("mean", np.float64),  # of its leaves' values, for the root's mover
        ("squares", np.float64),  # the sum of their squared distances from it
        ("running", np.bool_),  # as in `ResultRange`
        ("lowest", np.float64),  # of the results that all this tree's searches have met
        ("highest", np.float64),
        ("luck", np.uint64),  # the source of this search's deals
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("parent", np.int32),
        ("mover", np.int32),  # a seat, CHANCE, DEAL or OVER
        ("ply", np.int32),
        ("visits", np.int32),
        ("first", np.int32),  # its edges are first : first + count
        ("count", np.int32),
        ("tried", np.int32),  # the edges that have a child, which are kept in front
        ("proof", np.int32),  # plies to the end once its value is exact, else NONE
        ("unproven", np.int32),  # edges whose value is not exact
        ("assured", np.int32),  # the best proven child, or NONE
        ("edge", np.int32),  # the parent's edge that leads here
        ("estimated", np.bool_),  # whether it is an afterstate that the network has judged
        ("weight", np.float64),  # of all that is in its sums
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("action", np.int32),
        ("prior", np.float32),
        ("child", np.int32),  # this and the rest only once it is tried
        ("value", np.float32),  # the child's, for whoever chooses it; -inf once that is proven
        ("bonus", np.float32),  # prior / (1 + the child's visits)
    ],
    align=True,
)


class Tuning(NamedTuple):
    exploration: float = 1.0  # PUCT's constant, in units of the spread of values
    first_play_urgency: float = 0.1  # an untried move is taken as so much worse than its node
    lookahead: bool = False  # whether to try every move of a new node for a win at once
    sharpness: float = 1.0  # the factor on the network's logits
    results: ResultRange = ResultRange()  # what the network's values stand for
    scale: tuple[float, float] = (0.0, 1.0)  # that range's, which kernels cannot ask it for
    cut_short: float = 0.0  # every seat's result at `max_length`
    afterstates: bool = False  # whether the network judges a position before its luck
    finest: float = 1.0  # the least that the spread of values is taken to be, as a share of theirs


class Tree(NamedTuple):
    """One search tree. In a forest, every array has a further first axis of trees."""

    head: Array  # HEAD [1]
    stream: Array  # uint64 [1]
    ranks: Array  # float32 [MAX_CANDIDATES]: each candidate's log prior, plus its Gumbel noise
    nodes: Array  # NODE [nodes]
    edges: Array  # EDGE [edges]
    states: Array  # uint64 [nodes, words]
    sums: Array  # float64 [nodes, seats]: of its own estimate and its children's values, by seat
    values: Array  # float32 [nodes, seats]: the search's value, by seat
    estimates: Array  # float32 [nodes, seats]: any running score, plus the network's value


@inline
def tree_at(forest: Tree, index: int) -> Tree:
    return Tree(
        forest.head[index],
        forest.stream[index],
        forest.ranks[index],
        forest.nodes[index],
        forest.edges[index],
        forest.states[index],
        forest.sums[index],
        forest.values[index],
        forest.estimates[index],
    )


@inline
def is_proven(tree: Tree, index: int) -> bool:
    return tree.nodes[index].proof != NONE


@inline
def is_forced(tree: Tree, rules: Handle, index: int) -> bool:
    """Whether the network has no need to know this node.

    With chance it does: its estimate before a forced roll is surer than one after it.
    """
    return tree.nodes[index].count == 1 and not rules.has_chance


@inline
def observer(tree: Tree, index: int) -> int:
    """The seat that the network judges a node for: its mover, or the one that has just moved."""
    node = tree.nodes[index]
    return node.mover if node.mover >= 0 else tree.nodes[node.parent].mover


@inline
def move_count(tree: Tree, index: int) -> int:
    return tree.nodes[index].count if tree.nodes[index].mover >= 0 else 0


@inline
def has_room(tree: Tree, rules: Handle) -> bool:
    """Whether any node at all would fit."""
    widest = max(len(rules.legal), len(rules.odds), DEAL_SAMPLES)
    head = tree.head[0]
    return head.nodes < len(tree.nodes) and head.edges + widest <= len(tree.edges)


@inline
def _add_edge(tree: Tree, action: int, prior: float) -> None:
    edge = tree.edges[tree.head[0].edges]
    edge.action, edge.prior = action, prior
    tree.head[0].edges += 1


@inline
def _add_moves(tree: Tree, legal: Array) -> None:
    """An illegal move's edge is written over by the next, which saves an unpredictable branch."""
    free = np.uint64(tree.head[0].edges)
    for start in range(0, len(legal), 8):
        if start + 8 <= len(legal) and load(legal.ctypes.data + start) == 0:
            continue
        for action in range(start, min(start + 8, len(legal))):
            edge = tree.edges[free]
            edge.action, edge.prior = action, 0
            free += np.uint64(legal[np.uint64(action)])
    tree.head[0].edges = free


@inline
def _deals_above(tree: Tree, index: int) -> int:
    """The nth deals of all lines share their seeds, so that luck does not decide between moves."""
    count = 0
    while index != ROOT:
        index = tree.nodes[index].parent
        count += tree.nodes[index].mover == DEAL
    return count


@inline
def add_node(tree: Tree, rules: Handle, parent: int, ply: int) -> int:
    """Make a node, with its edges, for the state just written to the first free place."""
    head = tree.head[0]
    index = head.nodes
    head.nodes += 1
    node = tree.nodes[index]
    node.parent, node.ply, node.first, node.visits, node.tried = parent, ply, head.edges, 0, 0
    node.mover, node.proof = inspect(rules, tree.states[index], ply), NONE
    node.assured, node.weight, node.estimated = NONE, node.mover == OVER, False
    for seat in range(len(rules.scores)):
        tree.sums[index, seat] = rules.scores[seat] if node.mover == OVER else 0.0
        tree.estimates[index, seat] = rules.scores[seat] if head.running else 0.0
    if node.mover == OVER:
        for score in rules.scores:
            head.lowest, head.highest = min(head.lowest, score), max(head.highest, score)
    elif node.mover == CHANCE:
        for outcome in range(len(rules.odds)):
            if rules.odds[outcome] > 0:
                _add_edge(tree, outcome, rules.odds[outcome])
    elif node.mover == DEAL:
        first = head.luck + np.uint64(DEAL_SAMPLES * _deals_above(tree, index))
        for sample in range(DEAL_SAMPLES):
            seed = scramble(first + np.uint64(sample)) % np.uint64(DEAL_SEEDS)
            _add_edge(tree, int(np.int64(seed)), 1 / DEAL_SAMPLES)
    else:
        _add_moves(tree, rules.legal)
    node.count = node.unproven = head.edges - node.first
    return index


@paste
def edges_of(tree: Tree, index: int) -> Array:
    node = tree.nodes[index]
    return tree.edges[node.first : node.first + node.count]


@inline
def swap(edges: Array, first: int, second: int) -> None:
    """Exchange two edges that have no child yet."""
    one, other = edges[first], edges[second]
    one.action, other.action = other.action, one.action
    one.prior, other.prior = other.prior, one.prior


@inline
def plant(tree: Tree, rules: Handle, tuning: Tuning, state: Array, ply: int, budget: int) -> None:
    """Start a new search from a state in which a seat is to move."""
    head = tree.head[0]
    head.status, head.budget, head.noise, head.candidates = SEARCHING, budget, 0, 0
    head.win = 1 if tuning.results.low == -1 and tuning.results.high == 1 else np.inf
    head.unit, head.mean, head.squares, head.running = 1, 0, 0, tuning.results.running
    head.simulations, head.nodes, head.edges, head.cursor = 0, 0, 0, ROOT
    if rules.has_chance:
        head.luck = random_below(tree.stream, 2**53)
    copy_row(state, tree.states[ROOT])
    add_node(tree, rules, NONE, ply)
