"""The exact chance to destroy a ship, with best play by both sides.

It works back from the last attack. For each attack and each `Stance` that can arise by then, it
finds the value of every state of the hull and shields at once, as one vector.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce

import numpy as np

from sparring.apps.armada.effects import first_rolls
from sparring.apps.armada.hulls import Hulls
from sparring.apps.armada.problem import Group, Problem
from sparring.apps.armada.scenario import Scenario
from sparring.apps.armada.stances import Defence, Plan, Stance, after_cards
from sparring.games.armada import rules
from sparring.native import Array

# Beyond these a problem is refused.
MAX_WORK = 6e10  # operations on single numbers
MAX_STANCES = 30_000  # over all the attacks


@dataclass(frozen=True)
class Odds:
    kill_probability: float
    by_round: list[float]  # what each further round adds to it


def solve(scenario: Scenario) -> Odds:
    solver, defender = Solver(scenario), scenario.defender
    # What is left of a fight with k rounds to go is a whole fight of k rounds.
    starts = range(0, solver.problem.steps + 1, len(scenario.attacks))
    by_end = [
        solver.value(s, solver.problem.start, defender.hull, defender.shields) for s in starts
    ]
    return Odds(by_end[0], np.diff(by_end[::-1]).clip(0).tolist())


class Solver:
    """Solves what it is asked for, and all that follows from it, and remembers."""

    def __init__(self, scenario: Scenario) -> None:
        self.problem = Problem(scenario)
        self._values: list[dict[Stance, Array]] = [{} for _ in range(self.problem.steps)]
        self._work = self._stances = 0

    def value(self, step: int, stance: Stance, hull: int, shields: Sequence[int]) -> float:
        """The chance of a kill from just before an attack."""
        index = self.problem.full.index(np.array(hull), np.array(shields))
        return float(self._vector(step, stance)[index].clip(0, 1))

    def _vector(self, step: int, stance: Stance) -> Array:
        if step == self.problem.steps:
            return np.append(np.zeros(len(self.problem.full)), 1)
        if stance not in self._values[step]:
            for later, stances in reversed(self._unsolved(step, stance)):
                attack = _Step(self.problem, later, partial(self._vector, later + 1))
                self._values[later] |= {each: attack.value(each) for each in stances}
        return self._values[step][stance]

    def _unsolved(self, first: int, stance: Stance) -> list[tuple[int, set[Stance]]]:
        """For each step, what can arise by then. Nothing is solved until it is known to fit."""
        problem, stances, found = self.problem, {stance}, []
        for step in range(first, problem.steps):
            if not (stances := stances - self._values[step].keys()):
                break
            found.append((step, stances))
            following: set[Stance] = set()
            for each in stances:
                successors, work = problem.successors(problem.attack(step), each)
                following |= successors
                self._work, self._stances = self._work + work, self._stances + 1
                if self._work > MAX_WORK or self._stances > MAX_STANCES:
                    raise problem.too_big()
            stances = {problem.next_stance(step, each) for each in following}
        return found


class _Step:
    """One attack, given the values before the next. Its tables are shared between the stances."""

    def __init__(self, problem: Problem, step: int, following: Callable[[Stance], Array]) -> None:
        self._problem, self._step, self._following = problem, step, following
        self._attack = problem.attack(step)
        self._suffered, self._best = cache(self._new_suffered), cache(self._new_best)
        self._table = cache(self._new_table)

    def value(self, stance: Stance) -> Array:
        problem, attack, hulls = self._problem, self._attack, self._problem.hulls(stance)
        if not first_rolls(attack):
            return self._after(problem.full, stance)
        graph, lockable = problem.graph(attack, stance), len(problem.defences(attack, stance)) - 1
        values = np.empty((graph.size, len(hulls)))
        for (used, accuracies), group in problem.groups(graph, lockable).items():
            outcome = cache(partial(self._outcome, hulls, group))
            locks = problem.defences(attack, stance, used)[accuracies]
            values[group.nodes] = reduce(
                np.maximum, (reduce(np.minimum, map(outcome, left)) for left in locks)
            )
        self._best.cache_clear()
        value = np.append(graph.value(values), 1)
        return value if hulls is problem.full else value[problem.as_bare]

    def _outcome(self, hulls: Hulls, group: Group, defence: Defence) -> Array:
        """For each of the group's pools, [pools, states], with the best dice evaded."""
        table = self._best(hulls, defence.plans).reshape(-1, len(hulls))
        odds = group.odds[defence.evaded]
        residues = np.ones((len(odds) + 1, len(hulls)))  # the last stands for no such choice
        np.matmul(odds, table, out=residues[:-1])
        return reduce(
            np.minimum, (residues.take(rows, axis=0) for rows in group.choices[defence.evaded])
        )

    def _new_best(self, hulls: Hulls, plans: frozenset[Plan]) -> Array:
        first, *others = (self._table(hulls, plan) for plan in plans)
        best = first.copy() if others else first
        for table in others:
            np.minimum(best, table, out=best)
        return best

    def _new_table(self, hulls: Hulls, plan: Plan) -> Array:
        table = self._suffered(hulls, plan.after, plan.redirect)
        if plan.brace or plan.scatter:
            table = table.take(rules.total_of(hulls.damages, plan.brace, plan.scatter), axis=1)
        return np.broadcast_to(table[0], table.shape) if plan.contain else table

    def _new_suffered(self, hulls: Hulls, stance: Stance, redirect: bool) -> Array:
        if redirect:
            allowed = rules.may_spend(rules.REDIRECT, rules.GREEN, hulls.shields[0], stance.cards)
            table = self._suffered(hulls, stance, False)
            return hulls.redirected(table, self._attack.redirect_limit, allowed)
        facedown = self._after(hulls, stance)
        if not self._problem.scenario.criticals:
            return hulls.suffered(facedown, facedown)
        by_card = hulls.immediate_cards(facedown)
        for card, choices in after_cards(stance).items():
            by_card[card] = reduce(np.minimum, (self._after(hulls, each)[:-1] for each in choices))
        gains = sum(
            rules.COPIES[card] * (values - facedown[:-1]) for card, values in by_card.items()
        )
        return hulls.suffered(facedown, facedown + np.append(gains, 0) / sum(rules.COPIES))

    def _after(self, hulls: Hulls, stance: Stance) -> Array:
        values = self._following(self._problem.next_stance(self._step, stance))
        return values if hulls is self._problem.full else values[self._problem.as_full]
