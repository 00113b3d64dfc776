"""A player that looks its moves up in a solved table."""

import numpy as np

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.nets.policy_table import PolicyTable
from sparring.play.player import Player
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.knowledge import information_states_of, view_keys
from sparring.rules.results import ResultRange


class TablePlayer(Player):
    needs_history = True
    deterministic = True

    def __init__(self, game: Game, table: PolicyTable, results: ResultRange) -> None:
        self.game, self._table, self.results = game, table, results
        self._by_state = np.unique(table.information_states, return_index=True)
        self._by_view = np.unique(table.views, return_index=True)

    def decide(self, roots: Batch) -> Batch:
        """In place of a `history`, the roots may have their `information_state`."""
        table = self._table
        turns = Batch(rules_of(self.game).inspect(roots.state, roots.ply), state=roots.state)
        rows = self._rows(roots, turns)
        places = table.starts[rows, None] + turns.legal.cumsum(axis=1) - 1
        policy = table.probabilities.take(places, mode="clip") * turns.legal
        return Batch(
            action=policy.argmax(axis=1),
            policy=policy,
            value=table.values[rows],
            proven=np.zeros(len(roots), bool),
        )

    def _rows(self, roots: Batch, turns: Batch) -> Array:
        rules = rules_of(self.game)
        if "information_state" in roots:
            (keys, rows), wanted = self._by_state, roots.information_state
        elif "history" in roots:
            (keys, rows), wanted = self._by_state, information_states_of(rules, roots)
        else:
            (keys, rows), wanted = self._by_view, view_keys(rules, turns)
        places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        if (keys[places] != wanted).any():
            raise SparringError(
                f"The solution of {self.game.name} lacks this position: it cannot arise from the "
                "start, or the state's fields or `hidden` have changed since it was solved."
            )
        return rows[places]
