"""Self-play shared between workers."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparring.data import Batch
from sparring.learn.alphazero.selfplay import NEW, Harvest, Recipe, new_log, new_table, play_table
from sparring.learn.crew import Crew
from sparring.learn.deadlines import Deadline
from sparring.rules.compiled import Rules
from sparring.search import Evaluator, Tuning


class Aside(NamedTuple):
    """What the caller does while the games go on."""

    work: Callable[[], object] = lambda: None
    workers: int = 0  # that stay idle until it is done, to leave it their cores


_NOTHING = Aside()


class SelfPlay:
    """The games in flight. They outlast an iteration, and any number of workers can play them."""

    def __init__(self, rules: Rules, slots: int, seed: int) -> None:
        self.rules, self._seed = rules, seed
        self.table = new_table(rules, slots, seed)
        self.pending = new_log(rules, 0)
        self._rounds = 0

    def grow_to(self, slots: int) -> None:
        if slots > len(self.table):
            further = new_table(self.rules, slots, self._seed)[len(self.table) :]
            self.table = Batch.cat([self.table, further])

    def resume(self, table: Batch, pending: Batch) -> None:
        """Take up saved games. Compiled code will trust them, so they are checked here."""
        table, pending = Batch.cat([self.table[:0], table]), Batch.cat([self.pending[:0], pending])
        if not np.isin(pending.mover, range(self.rules.game.seats)).all():
            raise ValueError("it holds a move of no seat")
        if not np.isin(pending.slot, range(len(table))).all():
            raise ValueError("it holds moves of a game that is not there")
        going = table.ply != NEW
        # Rules that were mended since may have ended a game.
        going[going] = self.rules.inspect(table.state[going], table.ply[going]).mover >= 0
        table.ply[~going] = NEW
        self.table, self.pending = table, pending[going[pending.slot]]

    def play(
        self,
        evaluator: Evaluator,
        tuning: Tuning,
        recipe: Recipe,
        moves: int,
        crew: Crew,
        deadline: Deadline,
        aside: Aside = _NOTHING,
    ) -> tuple[Batch, Counter[str]]:
        """Play about `moves` moves. Returns the examples of the games that ended, and counts."""
        workers = min(crew.size, len(self.table))
        spans = list(pairwise(np.linspace(0, len(self.table), workers + 1).astype(int).tolist()))
        early = max(1, workers - aside.workers)
        job = partial(play_table, self.rules, evaluator, tuning, recipe, -(-moves // early))
        submit, futures = crew.assign(job), {}

        def send(some: list[tuple[int, int]]) -> None:
            for start, end in some:
                pending = self.pending[(start <= self.pending.slot) & (self.pending.slot < end)]
                pending.slot -= start
                futures[start] = submit(self.table[start:end], pending, deadline)

        # The games take turns to wait, so that none grows stale.
        self._rounds += bool(aside.workers)
        spans = spans[self._rounds % workers :] + spans[: self._rounds % workers]
        send(spans[:early])
        aside.work()
        send([] if deadline() else spans[early:])
        harvests = {start: future.result() for start, future in futures.items()}
        return self._gather(sorted(spans), harvests)

    def _gather(
        self, spans: list[tuple[int, int]], harvests: dict[int, Harvest]
    ) -> tuple[Batch, Counter[str]]:
        """`harvests` has those of the spans that were played, by their first slots."""
        examples, pending, counts = [], [], Counter[str]()
        waited = np.ones(len(self.table), bool)
        for start, end in spans:
            if harvest := harvests.get(start):
                self.table[start:end], waited[start:end] = harvest.table, False
                pending.append(Batch({**harvest.pending, "slot": harvest.pending.slot + start}))
                examples.append(harvest.examples)
                counts.update(harvest.counts)
        self.pending = Batch.cat([self.pending[waited[self.pending.slot]], *pending])
        return Batch.cat(examples), counts
