"""Self-play on one thread: games in flight, each replaced the moment that it ends."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.learn.alphazero.log import (
    CUT_SHORT,
    ENDED,
    OFF_COURSE,
    Log,
    new_log,
    take_examples,
    widened,
    width_of,
)
from sparring.native import Array
from sparring.native.jit import inline, kernel, paste
from sparring.native.streams import (
    new_streams,
    random_below,
    random_fraction,
    random_index,
    scramble,
)
from sparring.rules.adapters import OVER
from sparring.rules.calls import Handle, copy_row, inspect, play_randomly, step
from sparring.rules.compiled import Rules
from sparring.rules.game import CHANCE, DEAL
from sparring.rules.results import ResultRange
from sparring.search import Evaluator, Searcher, Tuning
from sparring.search.root import read_target, read_value
from sparring.search.tree import (
    DONE,
    IDLE,
    ROOT,
    Tree,
    is_forced,
    is_proven,
    plant,
    tree_at,
)

NEW = -1  # the ply of a slot whose next game has yet to start


class SelfPlaySettings(NamedTuple):
    simulations: int
    noise: float  # the random share of each root's prior
    opening: int  # a game starts with up to this many random plies
    wander: float  # the chance that a move is drawn from the search's policy and not its best
    trace: float  # how much of a value target comes from the next move's: TD(lambda)
    candidates: int = 0  # the moves that each root samples and halves; with 0, PUCT chooses
    afterstates: bool = False  # whether those are logged too


class Slots(NamedTuple):
    """The games in flight, one in each slot."""

    state: Array  # uint64 [slots, words]
    ply: Array  # int64 [slots]
    seed: Array  # uint64 [slots]: gives each game in the slot its own stream


class Rollout(NamedTuple):
    examples: Batch  # see `take_examples`
    slots: Batch  # to go on with
    pending: Batch  # the log of the games still in flight
    counts: dict[str, float]
    finished: Array  # [games, seats]: the results of those that were played out
    results: ResultRange  # that holds all that search met


@paste
def _open_game(
    slots: Slots, slot: int, rules: Handle, settings: SelfPlaySettings, stream: Array, spare: Array
) -> None:
    """Start a game, from spare[0], with a random opening that does not end it."""
    slots.seed[slot] += np.uint64(1)
    stream[0] = scramble(slots.seed[slot])
    length = random_below(stream, settings.opening + 1)
    while True:
        copy_row(spare[0], slots.state[slot])
        slots.ply[slot] = play_randomly(rules, slots.state[slot], 0, length, stream, spare[1])
        if inspect(rules, slots.state[slot], slots.ply[slot]) != OVER:
            return
        length //= 2


@inline
def _log_position(log: Log, row: int, slot: int, tree: Tree, rules: Handle, state: Array) -> None:
    """The root's, or its afterstate, as the root's mover sees it."""
    log.slot[row], log.mover[row] = slot, tree.nodes[ROOT].mover
    for word in range(len(rules.key_mask)):
        log.key[row, word] = state[word] & rules.key_mask[word]
    if tree.head[0].running:
        inspect(rules, state, 0)
        copy_row(rules.scores, log.so_far[row])


@paste
def _log_search(log: Log, row: int, tree: Tree, by_action: Array) -> int:
    """Returns the best action. `by_action` [actions] is negative before and after."""
    best, column = read_target(tree, by_action), 0
    read_value(tree, by_action, log.value[row])
    for action in range(len(by_action)):
        if by_action[action] >= 0:
            log.moves[row, column], log.legal[row, column] = action, True
            log.policy[row, column], by_action[action] = by_action[action], -1
            column += 1
    return best


@paste
def _choose_move(log: Log, row: int, tree: Tree, best: int, wander: float) -> int:
    action = best
    if random_fraction(tree.stream) < wander:
        action = int(np.int64(log.moves[row, random_index(tree.stream, log.policy[row])]))
    log.sequel[row] = OFF_COURSE if action != best or is_proven(tree, ROOT) else 0
    return action


@kernel
def _move_on(
    forest: Tree,
    rules: Handle,
    tuning: Tuning,
    settings: SelfPlaySettings,
    slots: Slots,
    log: Log,
    rows: int,
    spare: Array,
    by_action: Array,
) -> tuple[int, int, int]:
    """Play the move of every finished search, and start the next search.

    Returns the rows now in the log, the simulations that those searches ran, and the width that
    the log must be given before it can take the others.
    """
    simulations = width = 0
    for slot in range(len(slots.ply)):
        tree, state = tree_at(forest, slot), slots.state[slot]
        if tree.head[0].status == DONE:
            if tree.nodes[ROOT].count > log.moves.shape[1]:
                width = max(width, tree.nodes[ROOT].count)
                continue
            simulations += tree.head[0].simulations
            _log_position(log, rows, slot, tree, rules, tree.states[ROOT])
            best = _log_search(log, rows, tree, by_action)
            action = _choose_move(log, rows, tree, best, settings.wander)
            step(rules, tree.states[ROOT], action, state)
            if settings.afterstates and inspect(rules, state, slots.ply[slot] + 1) in (
                CHANCE,
                DEAL,
            ):
                rows += 1
                _log_position(log, rows, slot, tree, rules, state)
                copy_row(log.value[rows - 1], log.value[rows])
            ply = play_randomly(rules, state, slots.ply[slot] + 1, 0, tree.stream, spare[1])
            if inspect(rules, state, ply) == OVER:
                copy_row(rules.scores, log.result[rows])
                log.sequel[rows] |= ENDED if inspect(rules, state, 0) == OVER else ENDED | CUT_SHORT
                ply = NEW
            slots.ply[slot] = ply
            rows += 1
        elif tree.head[0].status != IDLE:
            continue
        if slots.ply[slot] == NEW:
            _open_game(slots, slot, rules, settings, tree.stream, spare)
        plant(tree, rules, tuning, state, slots.ply[slot], settings.simulations)
        tree.head[0].noise, tree.head[0].candidates = settings.noise, settings.candidates
        if is_forced(tree, rules, ROOT):
            tree.head[0].budget = 0
    return rows, simulations, width


def new_slots(rules: Rules, slots: int, seed: int) -> Batch:
    return Batch(
        state=rules.starts(slots),
        ply=np.full(slots, NEW),
        seed=new_streams(slots, seed)[:, 0],
        stream=np.zeros((slots, 1), np.uint64),
    )


def roll_out(
    rules: Rules,
    evaluator: Evaluator,
    tuning: Tuning,
    settings: SelfPlaySettings,
    moves: int,
    slots: Batch,
    pending: Batch,
    stop: Callable[[], bool] = lambda: False,
) -> Rollout:
    """Play `moves` more moves, or until `stop`. Searches then under way start over next time."""
    start = time.perf_counter()
    slots, limit = Batch.cat([slots]), len(pending) + moves
    log = new_log(rules, limit + 2 * len(slots), width_of(pending))
    log[: len(pending)] = widened(pending, width_of(log))
    searcher = Searcher(rules, evaluator, tuning, slots.stream, settings.simulations)
    games, arrays = Slots(slots.state, slots.ply, slots.seed), Log(**log)
    spares = rules.starts(2), np.full(rules.game.mask_size, -1, np.float32)
    rows, simulations, done = len(pending), 0, True
    with rules.handle(tuning.cut_short) as handle:
        while True:
            if done:
                rows, run, width = _move_on(
                    searcher.forest, handle, searcher.tuning, settings, games, arrays, rows, *spares
                )
                simulations += run
                if width:  # with some to spare, so that this is rare
                    log = widened(log, min(width + width // 8, rules.game.mask_size))
                    arrays = Log(**log)
            if rows >= limit or stop():
                break
            done = searcher.advance(handle) > 0
    slots.stream = searcher.forest.stream

    log = log[:rows]
    examples, pending_now = take_examples(rules, log, len(slots), settings.trace)
    counts = {
        "games": int(np.count_nonzero(log.sequel & ENDED)),
        "cut_short": int(np.count_nonzero(log.sequel & CUT_SHORT)),
        "positions": rows - len(pending),  # with the afterstates
        "simulations": simulations,
        "evaluations": searcher.evaluations,
        "seconds": time.perf_counter() - start,
    }
    finished = log.result[(log.sequel & (ENDED | CUT_SHORT)) == ENDED]
    return Rollout(examples, slots, pending_now, counts, finished, searcher.results)
