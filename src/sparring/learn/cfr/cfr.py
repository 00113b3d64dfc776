"""The learner that solves a game: it walks the tree, and minimises regret until little is left."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field

from sparring.errors import SparringError
from sparring.learn.cfr.regrets import minimise_regrets, new_regrets, normalised
from sparring.learn.cfr.tabulating import table_of
from sparring.learn.evaluation import Evaluation
from sparring.learn.learner import Context, Learner
from sparring.learn.settings import Settings
from sparring.native import Array
from sparring.nets.policy_table import TableModel
from sparring.nets.weights import Weights, with_results
from sparring.play.deadlines import Deadline
from sparring.play.exploitability import exploitation_of, plan_of, respond, trembling
from sparring.play.sampling import as_played
from sparring.play.trained import player_of
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.game_tree import GameTree, game_tree, require_walkable, smallest_tree
from sparring.rules.knowledge import view_keys
from sparring.rules.results import ResultRange
from sparring.rules.sequencing import unsequenced
from sparring.rules.survey import survey
from sparring.runs.checkpoint import NETWORK, OPTIMIZER, Stored, stored_weights
from sparring.runs.folder import PLAYTHROUGHS

_TARGET_SHARE = 3e-5  # of the range of results
_FIRST_STEPS, _GROWTH = 16, 4  # of the first iteration; and how many times as many each ends with
_STEPS_AN_ITERATION = 100  # with fixed work
_AT_ONCE = 8192


class CfrSettings(Settings):
    solve: bool = True
    target: float = Field(ge=0)  # the exploitability at which it stops

    @classmethod
    def choose(cls, game: Game, threads: int, asked: Mapping[str, Any], *_: object) -> Self:
        """As `GameSettings.choose`, though the machine makes no difference."""
        rules = rules_of(game)
        if not survey(rules).seen.is_duel:
            raise _not_a_duel(game)
        require_walkable(rules)
        low, high = survey(rules).results[:2]
        defaults = {"target": game.settings.get("target", _TARGET_SHARE * (high - low))}
        return cls.read({**defaults, "learning_rate": 0, **asked})


class Cfr(Learner[CfrSettings]):
    """Where nothing is hidden it takes best responses in turn, which is backward induction."""

    settings_class = CfrSettings
    tree: GameTree

    def __init__(self, game: Game, settings: CfrSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.game, self.rules = game, rules_of(game)
        self.evaluation = Evaluation(unsequenced(game), self.threads, self.run, self.progress)
        self._saved: Weights = {}
        self._table: Weights = {}  # of the regrets as they are, once it has been asked for

    def state(self) -> dict[str, Stored]:
        return {
            NETWORK: stored_weights(self._weights, lambda _: None),  # which the regrets give anew
            OPTIMIZER: stored_weights(lambda: self.regrets._asdict(), self._saved.update),
            PLAYTHROUGHS: self.evaluation.stored,
        }

    def warm_up(self) -> None:
        tree = smallest_tree()
        minimise_regrets(tree, regrets := new_regrets(tree), 1)
        exploitation_of(tree, regrets.policy)
        table_of(tree, tree.examples.information_state, regrets.policy)

    def begin(self) -> None:
        self.tree = tree = game_tree(self.rules)
        results = tree.endings.results / tree.endings.chance
        self._results = ResultRange().including(results)
        if np.ptp(results.sum(axis=0)) > 1e-6 * (self._results.high - self._results.low):
            raise _not_a_duel(self.game)
        pieces = tree.examples.split(_AT_ONCE)
        self._views = np.concatenate([view_keys(self.rules, some) for some in pieces])
        self.regrets = new_regrets(tree)
        if np.shape(self._saved.get("regret", ())) == (tree.sequences,):
            for name, array in self.regrets._asdict().items():
                array[:] = self._saved[name]
        self.progress.games, self.progress.positions = len(tree.endings.chance), tree.positions

    def iterate(self) -> dict[str, Any]:
        first, deadline = int(self.regrets.steps[0]), self.schedule.deadline()
        fixed = self.settings.iterations is not None
        last = first + _STEPS_AN_ITERATION if fixed else max(_FIRST_STEPS, _GROWTH * first)
        with self.timing("solving"):
            while True:
                is_settled = self._advance(last)
                self._found = exploitation_of(self.tree, self._policy())
                if is_settled and self._found.exploitability <= self.settings.target:
                    self.schedule.finish()
                    break
                if self.regrets.steps[0] >= last or deadline():
                    break
        steps = int(self.regrets.steps[0]) - first
        self.progress.steps += steps
        self.progress.evaluation, self._table = self._figures(), {}
        return {
            "steps_per_second": steps / self.seconds["solving"],
            "exploitability": self._found.exploitability,
        }

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        if self.progress.finished:
            networks = [(TableModel.of(self.game, self._weights()), self._weights())]
            player = as_played(self.game, player_of(networks, 0, results=self._results))
            self.evaluation.keep_records(player, deadline)
        return self._figures()

    def _figures(self) -> dict[str, Any]:
        return {"exploitability": self._found.exploitability, "value": self._found.value}

    def _advance(self, last: int) -> bool:
        """Some steps, between two looks at the exploitability. Returns whether it may stop."""
        tree, regrets = self.tree, self.regrets
        if self.game.hidden:
            steps = int(regrets.steps[0])
            affordable = math.ceil(5e7 / tree.positions)  # in about a fifth of a second
            minimise_regrets(tree, regrets, min(max(8, steps // 8), last - steps, affordable))
            return True
        before = regrets.policy.copy()
        for seat in range(2):
            respond(tree, seat, plan_of(tree, trembling(regrets.policy)), regrets.policy)
        regrets.steps[0] += 1
        is_deep_enough = regrets.steps[0] > tree.examples.ply.max()
        return bool(is_deep_enough or (before == regrets.policy).all())

    def _policy(self) -> Array:
        return (
            normalised(self.tree, self.regrets.average) if self.game.hidden else self.regrets.policy
        )

    def _weights(self) -> Weights:
        if not self._table:
            table = table_of(self.tree, self._views, self._policy())
            self._table = with_results(table._asdict(), self._results)
        return self._table


def _not_a_duel(game: Game) -> SparringError:
    fault = "results with different sums" if game.seats == 2 else f"{game.seats}"
    return SparringError(
        f"Solving needs two seats whose results are opposed, and {game.name} has {fault}. "
        "Train it with --set solve=false."
    )
