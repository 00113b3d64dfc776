"""Games small enough to solve on paper, and helpers to search them."""

from dataclasses import dataclass, replace

import numpy as np

from sparring import CHANCE, DEAL, Game, Position
from sparring.data import Batch
from sparring.native.streams import new_streams
from sparring.rules import random_below
from sparring.rules.compiled import rules_of
from sparring.search import Tuning, search

NODES, WIDTH, SEATS = 64, 6, 3


@dataclass
class Choice:
    seat: int
    children: list


@dataclass
class Die:
    children: list
    odds: list | None = None


def _mover(state):
    return state.movers[state.node]


def _legal(state, mask):
    for action in range(WIDTH):
        mask[action] = state.children[state.node, action] > 0


def _odds(state, odds):
    odds[:] = state.numbers[state.node]


def _play(state, action):
    state.node = state.children[state.node, action]


def _result(state, scores):
    scores[:] = state.numbers[state.node, : len(scores)]
    return state.children[state.node, 0] == 0


def _observe(state, seat, out):
    out[state.node] = 1


def tree_game(root, seats=2):
    """A game given as a tree of `Choice`, `Die` and tuples of results.

    The tree is in the state, so all such games share their compiled rules.
    """
    movers = np.zeros(NODES, np.int8)
    children = np.zeros((NODES, WIDTH), np.int8)
    numbers = np.zeros((NODES, WIDTH))
    nodes = [root]
    for index, node in enumerate(nodes):
        if isinstance(node, tuple):
            numbers[index, : len(node)] = node
            continue
        count = len(node.children)
        children[index, :count] = range(len(nodes), len(nodes) + count)
        nodes += node.children
        movers[index] = node.seat if isinstance(node, Choice) else CHANCE
        if isinstance(node, Die):
            numbers[index, :count] = node.odds or 1 / count
    tables = {"movers": movers, "children": children, "numbers": numbers}
    return Game(
        name="tree",
        state=[("node", np.int8), *((name, t.dtype, t.shape) for name, t in tables.items())],
        initial=tables,
        seats=seats,
        actions=WIDTH,
        outcomes=WIDTH,
        observation=NODES,
        max_length=NODES,
        mover=_mover,
        legal=_legal,
        odds=_odds,
        play=_play,
        resolve=_play,
        result=_result,
        observe=_observe,
    )


def solve(node, seats=2):
    """The exact value by seat, by plain recursion."""
    if isinstance(node, tuple):
        return np.array(node, float)
    values = np.array([solve(child, seats) for child in node.children])
    if isinstance(node, Die):
        return np.average(values, axis=0, weights=node.odds)
    return values[values[:, node.seat].argmax()]


WIN, DRAW, LOSS = (1, -1), (0, 0), (-1, 1)  # for seat 0


def _seat(state):
    return state.seat


def _may_take(state, mask):
    for action in range(len(mask)):
        mask[action] = action < state.stones


def _take(state, action):
    state.stones -= action + 1
    state.seat = 1 - state.seat


def _no_stones(state, scores):
    scores[state.seat], scores[1 - state.seat] = -1, 1
    return state.stones == 0


def _count_stones(state, seat, out):
    out[state.stones % len(out)] = 1


def nim(stones, seat=0, most=3, max_length=None):
    """Take 1 to `most` stones; whoever cannot move loses."""
    return Game(
        name="nim",
        state=[("stones", np.int32), ("seat", np.int8)],
        initial={"stones": stones, "seat": seat},
        actions=most,
        observation=32,
        max_length=max_length or stones,
        mover=_seat,
        legal=_may_take,
        play=_take,
        result=_no_stones,
        observe=_count_stones,
    )


def _pass_turn(state, action):
    state.seat = 1 - state.seat


def endless(max_length):
    """Two states, three ways to get from each to the other, and no end."""
    return replace(nim(3, max_length=max_length), name="endless", endless=True, play=_pass_turn)


def _dealer(state):
    return DEAL if state.stones < 0 else state.seat


def _deal(state, stream):
    state.stones = 1 + random_below(stream, 20)


def dealt_nim():
    return replace(nim(-1, max_length=21), name="dealt-nim", mover=_dealer, deal=_deal)


def constant(game, logits=0.0, value=0.0):
    """An evaluator that knows nothing."""
    return lambda rows: (
        np.full((len(rows), game.mask_size), logits, np.float32),
        np.full((len(rows), game.seats), value, np.float32),
    )


def search_start(game, simulations=200, evaluator=None, seeds=1, position="", lookahead=False):
    """A result for each seed."""
    start = Position.read(game, position)
    roots = Batch(
        state=[start.state] * seeds, ply=[start.ply] * seeds, stream=new_streams(seeds, 1)
    )
    tuning = Tuning(lookahead=lookahead)
    return search(rules_of(game), evaluator or constant(game), roots, simulations, tuning)
