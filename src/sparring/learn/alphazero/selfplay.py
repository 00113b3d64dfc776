"""Self-play on one thread: games in flight, each replaced the moment that it ends."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.native.jit import kernel, paste
from sparring.native.streams import (
    new_streams,
    random_below,
    random_fraction,
    random_index,
    scramble,
)
from sparring.rules import Game
from sparring.rules.adapters import OVER
from sparring.rules.calls import Handle, copy_row, inspect, play_randomly, step
from sparring.rules.compiled import Rules
from sparring.search import Evaluator, Searcher, Tuning
from sparring.search.root import read_target
from sparring.search.tree import (
    DONE,
    IDLE,
    ROOT,
    Tree,
    edges_of,
    is_forced,
    is_proven,
    plant,
    tree_at,
)

NEW = -1  # the ply of a slot whose next game has yet to start

# Flags for how a logged move's game went on.
OFF_COURSE = 1  # what followed says little about the position: the move explored, or it is proven
ENDED = 2
CUT_SHORT = 4  # beside ENDED: by reaching `max_length`


class SelfPlaySettings(NamedTuple):
    simulations: int
    noise: float  # the random share of each root's prior
    opening: int  # a game starts with up to this many random plies
    wander: float  # the chance that a move is drawn from the search's policy and not its best
    trace: float  # how much of a value target comes from the next move's: TD(lambda)


class Slots(NamedTuple):
    """The games in flight, one in each slot."""

    state: Array  # uint64 [slots, words]
    ply: Array  # int64 [slots]
    seed: Array  # uint64 [slots]: gives each game in the slot its own stream


class Log(NamedTuple):
    """Searched moves, in the order played."""

    slot: Array  # int32 [rows]
    key: Array  # uint64 [rows, words]: the state, without the fields outside the game's key
    mover: Array  # int8 [rows]
    legal: Array  # bool [rows, actions]
    policy: Array  # float32 [rows, actions]
    value: Array  # float32 [rows, seats]: the search's, by seat
    sequel: Array  # int8 [rows]: OFF_COURSE, ENDED and CUT_SHORT
    result: Array  # float32 [rows, seats]: by seat, where the game ended


class Rollout(NamedTuple):
    examples: Batch  # of finished games: key, mover, legal, policy, and value from the mover on
    slots: Batch  # to go on with
    pending: Batch  # the log of the games still in flight
    counts: dict[str, float]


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


@paste
def _log_move(
    log: Log, row: int, slot: int, tree: Tree, rules: Handle, settings: SelfPlaySettings
) -> int:
    """Log a finished search, and return the action to play."""
    log.slot[row], log.mover[row] = slot, tree.nodes[ROOT].mover
    for word in range(len(rules.key_mask)):
        log.key[row, word] = tree.states[ROOT, word] & rules.key_mask[word]
    for edge in edges_of(tree, ROOT):
        log.legal[row, edge.action] = True
    copy_row(tree.values[ROOT], log.value[row])
    action = best = read_target(tree, log.policy[row])
    if random_fraction(tree.stream) < settings.wander:
        action = random_index(tree.stream, log.policy[row])
    log.sequel[row] = OFF_COURSE if action != best or is_proven(tree, ROOT) else 0
    return action


@kernel
def _move_on(
    forest: Tree,
    rules: Handle,
    settings: SelfPlaySettings,
    slots: Slots,
    log: Log,
    rows: int,
    spare: Array,
) -> tuple[int, int]:
    """Play the move of every finished search, and start the next search.

    Returns the rows now in the log, and the simulations that those searches ran.
    """
    simulations = 0
    for slot in range(len(slots.ply)):
        tree, state = tree_at(forest, slot), slots.state[slot]
        if tree.head[0].status == DONE:
            simulations += tree.head[0].simulations
            step(rules, tree.states[ROOT], _log_move(log, rows, slot, tree, rules, settings), state)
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
        plant(tree, rules, state, slots.ply[slot], settings.simulations, settings.noise)
        if is_forced(tree, rules, ROOT):
            tree.head[0].budget = 0
    return rows, simulations


@kernel
def _assign_targets(log: Log, trace: float, later: Array, targets: Array) -> None:
    """Work back from each game's end, mixing every move's search value with what followed.

    Where the game went OFF_COURSE, the search's value stands alone.
    `later` [slots, seats] and `targets` [rows, seats] start as NaN, which remains
    for unfinished games. Targets run from the mover on.
    """
    seats = targets.shape[1]
    for row in range(len(targets) - 1, -1, -1):
        following = later[log.slot[row]]
        if log.sequel[row] & ENDED:
            copy_row(log.result[row], following)
        share = 0.0 if log.sequel[row] & OFF_COURSE else trace
        for seat in range(seats):
            following[seat] = share * following[seat] + (1 - share) * log.value[row, seat]
            targets[row, (seat - log.mover[row]) % seats] = following[seat]


def new_slots(rules: Rules, slots: int, seed: int) -> Batch:
    return Batch(
        state=rules.starts(slots),
        ply=np.full(slots, NEW),
        seed=new_streams(slots, seed)[:, 0],
        stream=np.zeros((slots, 1), np.uint64),
    )


def new_log(rules: Rules, rows: int) -> Batch:
    game = rules.game
    return Batch(
        slot=np.zeros(rows, np.int32),
        key=np.zeros((rows, game.words), np.uint64),
        mover=np.zeros(rows, np.int8),
        legal=np.zeros((rows, game.mask_size), bool),
        policy=np.zeros((rows, game.mask_size), np.float32),
        value=np.zeros((rows, game.seats), np.float32),
        sequel=np.zeros(rows, np.int8),
        result=np.zeros((rows, game.seats), np.float32),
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
    log = new_log(rules, limit + len(slots))
    log[: len(pending)] = pending
    searcher = Searcher(rules, evaluator, tuning, slots.stream, settings.simulations)
    arrays = Slots(slots.state, slots.ply, slots.seed), Log(**log)
    spare = rules.starts(2)
    rows, simulations, done = len(pending), 0, True
    with rules.handle() as handle:
        while True:
            if done:
                rows, run = _move_on(searcher.forest, handle, settings, *arrays, rows, spare)
                simulations += run
            if rows >= limit or stop():
                break
            done = searcher.advance(handle) > 0
    slots.stream = searcher.forest.stream

    log, seats = log[:rows], rules.game.seats
    targets = np.full((rows, seats), np.nan, np.float32)
    _assign_targets(Log(**log), settings.trace, np.full((len(slots), seats), np.nan), targets)
    finished = ~np.isnan(targets[:, 0])
    useful = finished & ((log.legal.sum(axis=1) > 1) | rules.game.has_chance)  # see `is_forced`
    examples = Batch(
        key=log.key, mover=log.mover, legal=log.legal, policy=log.policy, value=targets
    )
    counts = {
        "games": int(np.count_nonzero(log.sequel & ENDED)),
        "cut_short": int(np.count_nonzero(log.sequel & CUT_SHORT)),
        "positions": rows - len(pending),
        "simulations": simulations,
        "evaluations": searcher.evaluations,
        "seconds": time.perf_counter() - start,
    }
    return Rollout(examples[useful], slots, log[~finished], counts)


def logged_bytes(game: Game) -> int:
    """What a move takes in the log."""
    return 8 * game.words + 5 * game.mask_size + 8 * game.seats + 6
