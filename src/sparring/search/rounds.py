"""A round of search: every tree runs until it needs the network's next batch."""

from typing import NamedTuple

from sparring.native import Array
from sparring.native.jit import kernel, paste
from sparring.native.memory import prefetch
from sparring.native.requests import ask
from sparring.rules.calls import Handle, observe
from sparring.search import leaves
from sparring.search.backup import back_up
from sparring.search.descent import add_noise, descend, queue_next, take_win
from sparring.search.gumbel import draw_candidates
from sparring.search.tree import (
    CRAMPED,
    DONE,
    ROOT,
    SEARCHING,
    WAITING,
    Tree,
    Tuning,
    edges_of,
    move_count,
    observer,
    tree_at,
)

_BURST = 256  # simulations that one tree may run before Python gets a turn


class Scratch(NamedTuple):
    """The arrays that the trees share."""

    playouts: bool  # whether random games stand in for a network
    compiled: tuple[int, int]  # a `CompiledNetwork`'s addresses; otherwise zeros
    request: Array  # REQUEST [1], for that network
    actions: Array  # int32 [actions]: what it is asked about
    values: Array  # float32 [seats]: what it says
    wide_answer: Array  # float32 [seats + actions]: for a position that is too wide for the cache
    evaluations: Array  # int64 [1]: the positions that the network has seen
    cache: leaves.Cache
    observations: Array  # float32 [trees, size]: the network's next batch
    spare_states: Array  # uint64 [2, words]
    spare_weights: Array  # float64 [actions]


@paste
def _ask_directly(
    tree: Tree, rules: Handle, tuning: Tuning, scratch: Scratch, answer: Array
) -> None:
    leaf, seen = tree.head[0].cursor, scratch.observations[0]
    observe(rules, tree.states[leaf], observer(tree, leaf), seen)
    edges = edges_of(tree, leaf)[: move_count(tree, leaf)]
    for position in range(len(edges)):
        scratch.actions[position] = edges[position].action
    actions, logits = scratch.actions[: len(edges)], answer[len(scratch.values) :]
    ask(scratch.compiled, scratch.request, seen, actions, logits, scratch.values)
    leaves.finish_answer(tree, tuning, scratch.values, answer)
    scratch.evaluations[0] += 1


@paste
def _answer(
    tree: Tree,
    rules: Handle,
    tuning: Tuning,
    scratch: Scratch,
    replied: bool,
    logits: Array,
    values: Array,
) -> bool:
    """Get a value for the WAITING cursor. False if it has to wait for the next batch."""
    head, cache = tree.head[0], scratch.cache
    position_hash = leaves.hash_position(rules, tree.states[head.cursor])
    slot = leaves.slot_of(cache, position_hash)
    prefetch(cache.answers[slot].ctypes.data)  # beside the hash, and not after it
    known = cache.hashes[slot] == position_hash
    fits = len(scratch.values) + move_count(tree, head.cursor) <= cache.answers.shape[1]
    answer = cache.answers[slot] if fits else scratch.wide_answer
    # However unlikely the network finds it, a search never overlooks a win in one move.
    look = head.budget > 0 if head.cursor == ROOT else tuning.lookahead and not known
    if replied:
        leaves.pick_logits(tree, logits[head.row], answer)
        leaves.finish_answer(tree, tuning, values[head.row], answer)
    elif look and head.win == 1 and take_win(tree, rules):
        return True
    elif scratch.playouts:
        leaves.play_out(tree, rules, scratch.spare_states, answer)
    elif not known:
        if not scratch.compiled[0]:
            return False
        _ask_directly(tree, rules, tuning, scratch, answer)
    if fits and not scratch.playouts:
        cache.hashes[slot] = position_hash
    leaves.apply_answer(tree, answer)
    if head.cursor == ROOT:
        if head.noise > 0:
            add_noise(tree, scratch.spare_weights)
        if head.candidates:
            draw_candidates(tree, scratch.spare_weights)
        else:
            queue_next(tree, ROOT)
    return True


@kernel
def run_round(
    forest: Tree, rules: Handle, tuning: Tuning, scratch: Scratch, logits: Array, values: Array
) -> tuple[int, int, bool]:
    """Hand the network's replies to the trees, and run each until it needs another.

    Returns the rows to evaluate, the trees that are DONE, and whether any is CRAMPED.
    """
    rows, done, cramped = 0, 0, False
    for index in range(len(forest.head)):
        tree = tree_at(forest, index)
        head = tree.head[0]
        replied = head.status == WAITING
        for _ in range(_BURST):
            if head.status in (SEARCHING, CRAMPED):
                head.status = SEARCHING
                descend(tree, rules, tuning)
            if head.status == WAITING:
                if not _answer(tree, rules, tuning, scratch, replied, logits, values):
                    break
            elif head.status != SEARCHING:
                break
            back_up(tree, tuning)
            replied = False
        if head.status == WAITING:
            leaf = head.cursor
            observe(rules, tree.states[leaf], tree.nodes[leaf].mover, scratch.observations[rows])
            head.row = rows
            rows += 1
        done += head.status == DONE
        cramped |= head.status == CRAMPED
    return rows, done, cramped
