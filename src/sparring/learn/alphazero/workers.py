"""Self-play shared between threads."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np

from sparring.data import Batch
from sparring.learn.alphazero.selfplay import NEW, Harvest, Recipe, new_log, new_table, play_table
from sparring.rules.compiled import Rules
from sparring.search import Evaluator, Tuning


class SelfPlay:
    """The games in flight. They outlast an iteration, and any number of threads can play them."""

    def __init__(self, rules: Rules, slots: int, seed: int) -> None:
        self.rules = rules
        self.table = new_table(rules, slots, seed)
        self.pending = new_log(rules, 0)

    def resume(self, table: Batch, pending: Batch) -> None:
        """Take up saved games. Compiled code will trust them, so they are checked here."""
        table, pending = Batch.cat([self.table[:0], table]), Batch.cat([self.pending[:0], pending])
        seats = self.rules.game.seats
        movers = self.rules.inspect(table.state, table.ply).mover[table.ply != NEW]
        if (movers < 0).any() or not np.isin(pending.mover, range(seats)).all():
            raise ValueError("it holds a game in which no seat is to move")
        self.table, self.pending = table, pending

    def play(
        self,
        evaluator: Evaluator,
        tuning: Tuning,
        recipe: Recipe,
        moves: int,
        pool: Executor,
        threads: int,
        stop: Callable[[], bool] = lambda: False,
    ) -> tuple[Batch, Counter[str]]:
        """Play about `moves` moves. Returns the examples of the games that ended, and counts."""
        threads = min(threads, len(self.table))
        spans = list(pairwise(np.linspace(0, len(self.table), threads + 1).astype(int).tolist()))

        def work(span: tuple[int, int]) -> Harvest:
            start, end = span
            pending = self.pending[(start <= self.pending.slot) & (self.pending.slot < end)]
            pending.slot -= start
            table, share = self.table[start:end], -(-moves // threads)
            harvest = play_table(self.rules, evaluator, tuning, recipe, table, pending, share, stop)
            harvest.pending.slot += start
            return harvest

        harvests = list(pool.map(work, spans))
        self.table = Batch.cat(harvest.table for harvest in harvests)
        self.pending = Batch.cat(harvest.pending for harvest in harvests)
        counts: Counter[str] = Counter()
        for harvest in harvests:
            counts.update(harvest.counts)
        return Batch.cat(harvest.examples for harvest in harvests), counts
