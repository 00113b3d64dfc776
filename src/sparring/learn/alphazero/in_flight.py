"""Self-play shared between workers."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from sparring.data import Batch
from sparring.data.archive import open_archive, save_archive
from sparring.learn.alphazero.log import joined, new_log, with_moves_listed
from sparring.learn.alphazero.selfplay import (
    NEW,
    Rollout,
    SelfPlaySettings,
    new_slots,
    roll_out,
)
from sparring.learn.workers import WorkerPool
from sparring.native import Array
from sparring.play.deadlines import Deadline
from sparring.rules.compiled import Rules
from sparring.rules.results import ResultRange
from sparring.search import Evaluator, Tuning


class GamesInFlight:
    """The games in flight. They outlast an iteration, and any number of workers can play them."""

    def __init__(
        self,
        rules: Rules,
        slots: int,
        seed: int,
        on_results: Callable[[Array, ResultRange], None] = lambda finished, searched: None,
    ) -> None:
        """`on_results` is told those of the games that end, and the range that searches meet."""
        self.rules, self._seed, self._on_results = rules, seed, on_results
        self.slots = new_slots(rules, slots, seed)
        self.pending = new_log(rules, 0)
        self._rounds = 0

    def __len__(self) -> int:
        return len(self.slots)

    def grow_to(self, slots: int) -> None:
        if slots > len(self.slots):
            further = new_slots(self.rules, slots, self._seed)[len(self.slots) :]
            self.slots = Batch.cat([self.slots, further])

    def save(self, path: Path) -> None:
        save_archive(path, "SelfPlay", {"table": self.slots, "pending": self.pending})

    def load(self, path: Path) -> None:
        """Compiled code will trust these games, so they are checked here."""
        with open_archive(path, "SelfPlay") as content:
            slots, pending = content["table"](), content["pending"]()
        slots = Batch.cat([self.slots[:0], slots])
        if "so_far" not in pending:  # as in format 1
            pending.so_far = np.zeros_like(pending.value)
        pending = joined([self.pending[:0], with_moves_listed(pending)])
        if not np.isin(pending.mover, range(self.rules.game.seats)).all():
            raise ValueError("it holds a move of no seat")
        if not np.isin(pending.slot, range(len(slots))).all():
            raise ValueError("it holds moves of a game that is not there")
        going = slots.ply != NEW
        # Rules that were mended since may have ended a game.
        going[going] = self.rules.inspect(slots.state[going], slots.ply[going]).mover >= 0
        slots.ply[~going] = NEW
        self.slots, self.pending = slots, pending[going[pending.slot]]

    def play(
        self,
        evaluator: Evaluator,
        tuning: Tuning,
        settings: SelfPlaySettings,
        moves: int,
        workers: WorkerPool,
        deadline: Deadline,
        meanwhile: Callable[[], object] = lambda: None,
        idle: int = 0,
    ) -> tuple[Batch, Counter[str]]:
        """Play about `moves` moves. Returns the examples that are ready, and counts.

        The caller does `meanwhile`, and until that is done `idle` workers leave it their cores.
        """
        shares = min(workers.size, len(self))
        spans = list(pairwise(np.linspace(0, len(self), shares + 1).astype(int).tolist()))
        early = max(1, shares - idle)
        job = partial(roll_out, self.rules, evaluator, tuning, settings, -(-moves // early))
        submit, futures = workers.assign(job), {}

        def send(some: list[tuple[int, int]]) -> None:
            for start, end in some:
                pending = self.pending[(start <= self.pending.slot) & (self.pending.slot < end)]
                pending.slot -= start
                futures[start] = submit(self.slots[start:end], pending, deadline)

        # The games take turns to wait, so that none grows stale.
        self._rounds += bool(idle)
        spans = spans[self._rounds % shares :] + spans[: self._rounds % shares]
        send(spans[:early])
        meanwhile()
        send([] if deadline() else spans[early:])
        rollouts = {start: future.result() for start, future in futures.items()}
        return self._gather(sorted(spans), rollouts)

    def _gather(
        self, spans: list[tuple[int, int]], rollouts: dict[int, Rollout]
    ) -> tuple[Batch, Counter[str]]:
        """`rollouts` has those of the spans that were played, by their first slots."""
        examples, pending, counts = [], [], Counter[str]()
        waited = np.ones(len(self.slots), bool)
        for start, end in spans:
            if rollout := rollouts.get(start):
                self.slots[start:end], waited[start:end] = rollout.slots, False
                pending.append(Batch({**rollout.pending, "slot": rollout.pending.slot + start}))
                examples.append(rollout.examples)
                counts.update(rollout.counts)
                self._on_results(rollout.finished, rollout.results)
        self.pending = joined([self.pending[waited[self.pending.slot]], *pending])
        return joined(examples), counts
