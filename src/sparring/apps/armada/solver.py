"""The exact chance to destroy a ship, with best play by both sides.

It works back from the last attack. For each attack and each `Stance` that can arise by then, it
finds the value of every state of the hull and shields at once, as one vector.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sparring.apps.armada.problem import Problem
from sparring.apps.armada.scenario import Scenario
from sparring.apps.armada.stances import Stance
from sparring.apps.armada.step import Step
from sparring.native import Array

# Beyond these a problem is refused.
MAX_WORK = 2e11  # operations on single numbers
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
                attack = Step(self.problem, later, partial(self._vector, later + 1))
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
