"""Random games, played compiled."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sparring.data import Batch
from sparring.machine import thread_count
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.streams import scramble
from sparring.rules.calls import Handle, copy_row, play_randomly
from sparring.rules.compiled import rules_of
from sparring.rules.position import Position
from sparring.rules.survey import cut_short_result

_GAMES_A_TASK = 4096


@kernel
def _play_out(
    rules: Handle, start: Array, ply: int, seed: int, spare: Array, scores: Array, plies: Array
) -> None:
    state, following, stream = spare[0], spare[1], spare[2, :1]
    for row in range(len(plies)):
        stream[0] = scramble(np.uint64(seed + row))
        copy_row(start, state)
        plies[row] = play_randomly(rules, state, ply, rules.max_length, stream, following) - ply
        copy_row(rules.scores, scores[row])


def playouts(position: Position, games: int, seed: int = 0, threads: int | None = None) -> Batch:
    """Play on at random to the end, many times. Returns `scores` [games, seats] and `plies`."""
    rules = rules_of(position.game)
    scores, plies = np.empty((games, position.game.seats)), np.empty(games, np.int64)
    cut_short = cut_short_result(rules) if position.game.endless else 0.0
    first_seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]) >> 2

    def work(first: int) -> None:
        rows, spare = slice(first, first + _GAMES_A_TASK), rules.starts(3)
        start = position.state, position.ply, first_seed + first
        with rules.handle(cut_short) as handle:
            _play_out(handle, *start, spare, scores[rows], plies[rows])

    with ThreadPoolExecutor(thread_count(threads)) as pool:
        list(pool.map(work, range(0, games, _GAMES_A_TASK)))
    return Batch(scores=scores, plies=plies)
