"""Predictive, discounted CFR+ on a game's tree, with the seats updated in turn.

See Farina et al. 2021, "Faster Game Solving via Predictive Blackwell Approachability", and Brown
and Sandholm 2019, "Solving Imperfect-Information Games via Discounted Regret Minimization".
"""

from typing import NamedTuple

import numpy as np

from sparring.native import Array
from sparring.native.jit import inline, kernel
from sparring.play.exploitability import collect_results, plan_of, realise
from sparring.rules.game_tree import Decisions, Endings, GameTree

_REGRET_POWER, _AVERAGE_POWER = 2, 4  # of the step's number: how soon the early ones are forgotten
_PREDICTION = 0.5  # in full it is slower on poker, and without it on games of bids


class Regrets(NamedTuple):
    """Each float64 [sequences], but for the count."""

    steps: Array  # int64 [1]
    regret: Array  # for not having always taken that action; never below 0
    policy: Array  # the current one
    average: Array  # of its realisation plans, unnormalised: this is what converges


def new_regrets(tree: GameTree) -> Regrets:
    regret, average = np.zeros((2, tree.sequences))
    return Regrets(np.zeros(1, np.int64), regret, normalised(tree, regret), average)


def normalised(tree: GameTree, weights: Array) -> Array:
    """As a policy, which is uniform where an information state has no weight."""
    starts, weights = tree.decisions.starts, weights + 1e-300
    totals = np.add.reduceat(weights, starts[:-1]).repeat(np.diff(starts))
    return np.concatenate([[1.0], weights[1:] / totals])


@inline
def _match_regrets(regrets: Regrets, first: int, end: int, values: Array, discount: float) -> float:
    """Update one information state. Returns its value under the policy that it had."""
    value = total = 0.0
    for sequence in range(first, end):
        value += regrets.policy[sequence] * values[sequence]
    for sequence in range(first, end):
        gain = values[sequence] - value
        regrets.regret[sequence] = max(discount * regrets.regret[sequence] + gain, 0.0)
        # The next step's gain is predicted to be like this one's.
        regrets.policy[sequence] = max(regrets.regret[sequence] + _PREDICTION * gain, 0.0)
        total += regrets.policy[sequence]
    for sequence in range(first, end):
        regrets.policy[sequence] = (
            regrets.policy[sequence] / total if total > 0 else 1 / (end - first)
        )
    return value


@kernel
def _minimise(
    decisions: Decisions, endings: Endings, regrets: Regrets, plan: Array, values: Array, steps: int
) -> None:
    for _ in range(steps):
        regrets.steps[0] += 1
        step = float(regrets.steps[0])
        discount = 1 - 1 / (step**_REGRET_POWER + 1)
        for seat in range(len(decisions.seat_starts) - 1):
            collect_results(decisions, endings, seat, plan, values)
            first, end = decisions.seat_starts[seat], decisions.seat_starts[seat + 1]
            for decision in range(end - 1, first - 1, -1):
                span = decisions.starts[decision], decisions.starts[decision + 1]
                value = _match_regrets(regrets, span[0], span[1], values, discount)
                values[decisions.parent[decision]] += value
            realise(decisions, seat, regrets.policy, plan)
        kept = (1 - 1 / step) ** _AVERAGE_POWER
        for sequence in range(len(plan)):
            regrets.average[sequence] = kept * regrets.average[sequence] + plan[sequence]


def minimise_regrets(tree: GameTree, regrets: Regrets, steps: int) -> None:
    plan, values = plan_of(tree, regrets.policy), np.empty(tree.sequences)
    _minimise(tree.decisions, tree.endings, regrets, plan, values, steps)
