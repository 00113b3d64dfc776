"""The values before one attack, given those before the next.

Many stances differ only in what no longer matters, such as a token's colour in the last attack.
So work is shared by the values that a defence leads to, and not by the stance that it leaves.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial, reduce
from typing import NamedTuple

import numpy as np

from sparring.apps.armada.effects import AttackGraph, first_rolls
from sparring.apps.armada.hulls import Hulls
from sparring.apps.armada.problem import Group, Problem
from sparring.apps.armada.stances import Plan, Stance, after_cards
from sparring.games.armada import rules
from sparring.native import Array

_TABLE_BYTES = 200 << 20


class _Sequel(NamedTuple):
    """What follows a total of damage. Arrays are held as their bytes, to be compared."""

    hulls: Hulls
    facedown: bytes  # the values once it is suffered
    faceup: bytes  # likewise, with a faceup card to come
    redirecting: bytes  # the states in which some of it is redirected first; empty for none


_Move = tuple[_Sequel, bool, bool, bool]  # and whether to brace, contain and scatter
_Choice = tuple[int, frozenset[_Move]]  # the dice to evade, and the moves that may follow
_Locks = frozenset[frozenset[_Choice]]  # for each way to lock tokens, the defender's choices


class Step:
    def __init__(self, problem: Problem, step: int, following: Callable[[Stance], Array]) -> None:
        self._problem, self._step, self._following = problem, step, following
        self._attack = problem.attack(step)
        self._moves, self._sequel = cache(self._new_moves), cache(self._new_sequel)
        self._value, self._best = cache(self._new_value), cache(self._new_best)
        kept = lru_cache(_TABLE_BYTES // (16 * len(problem.full) * len(problem.full.damages)))
        self._table, self._suffered = kept(self._new_table), kept(self._new_suffered)

    def value(self, stance: Stance) -> Array:
        problem, attack, hulls = self._problem, self._attack, self._problem.hulls(stance)
        if not first_rolls(attack):
            return self._after(problem.full, stance)
        graph, lockable = problem.graph(attack, stance), len(problem.defences(attack, stance)) - 1
        locks = tuple(
            frozenset(
                frozenset((evaded, self._moves(hulls, plans)) for evaded, plans in left)
                for left in problem.defences(attack, stance, used)[accuracies]
            )
            for used, accuracies in problem.groups(graph, lockable)
        )
        return self._value(hulls, graph, lockable, locks)

    def _new_value(
        self, hulls: Hulls, graph: AttackGraph, lockable: int, locks: tuple[_Locks, ...]
    ) -> Array:
        values = np.empty((graph.size, len(hulls)))
        for group, ways in zip(self._problem.groups(graph, lockable).values(), locks, strict=True):
            outcome = cache(partial(self._outcome, group))
            values[group.nodes] = reduce(
                np.maximum, (reduce(np.minimum, map(outcome, left)) for left in _hardest(ways))
            )
        self._best.cache_clear()
        value = np.append(graph.value(values), 1)
        return value if hulls is self._problem.full else value[self._problem.as_bare]

    def _outcome(self, group: Group, choice: _Choice) -> Array:
        """For each of the group's pools, [pools, states], with the best dice evaded."""
        evaded, table = choice[0], self._best(choice[1])
        odds, options, pools = group.evasions[evaded]
        residues = np.ones((len(odds) + 1, table.shape[2]))  # the last stands for no such choice
        np.matmul(odds, table.reshape(-1, table.shape[2]), out=residues[:-1])
        return residues.take(options, axis=0).min(axis=0).take(pools, axis=0)

    def _new_best(self, moves: frozenset[_Move]) -> Array:
        first, *others = (self._table(*move) for move in moves)
        best = first.copy() if others else first
        for table in others:
            np.minimum(best, table, out=best)
        return best

    def _new_table(self, sequel: _Sequel, brace: bool, contain: bool, scatter: bool) -> Array:
        table = self._suffered(sequel)
        if brace or scatter:
            table = table.take(rules.total_of(sequel.hulls.damages, brace, scatter), axis=1)
        return np.broadcast_to(table[0], table.shape) if contain else table

    def _new_suffered(self, sequel: _Sequel) -> Array:
        hulls, facedown, faceup, redirecting = sequel
        if not redirecting:
            return hulls.suffered(np.frombuffer(facedown), np.frombuffer(faceup))
        table = self._suffered(sequel._replace(redirecting=b""))
        return hulls.redirected(
            table, self._attack.redirect_limit, np.frombuffer(redirecting, bool)
        )

    def _new_moves(self, hulls: Hulls, plans: frozenset[Plan]) -> frozenset[_Move]:
        return frozenset(
            (self._sequel(hulls, plan.after, plan.redirect), plan.brace, plan.contain, plan.scatter)
            for plan in plans
        )

    def _new_sequel(self, hulls: Hulls, stance: Stance, redirect: bool) -> _Sequel:
        if redirect:
            may = rules.may_spend(rules.REDIRECT, rules.GREEN, hulls.shields[0], stance.cards)
            usable = hulls is self._problem.full
            return self._sequel(hulls, stance, False)._replace(redirecting=may.tobytes() * usable)
        facedown = faceup = self._after(hulls, stance)
        if self._problem.scenario.criticals:
            by_card = hulls.immediate_cards(facedown)
            for card, choices in after_cards(stance).items():
                by_card[card] = reduce(np.minimum, (self._after(hulls, s)[:-1] for s in choices))
            gains = sum(rules.COPIES[card] * (v - facedown[:-1]) for card, v in by_card.items())
            faceup = facedown + np.append(gains, 0) / sum(rules.COPIES)
        return _Sequel(hulls, facedown.tobytes(), faceup.tobytes(), b"")

    def _after(self, hulls: Hulls, stance: Stance) -> Array:
        values = self._following(self._problem.next_stance(self._step, stance))
        return values if hulls is self._problem.full else values[self._problem.as_full]


def _hardest(ways: _Locks) -> list[frozenset[_Choice]]:
    """Without the locks that leave the defender every move that another lock does."""

    def covers(wider: frozenset[_Choice], narrower: frozenset[_Choice]) -> bool:
        return all(any(n == m and few <= many for m, many in wider) for n, few in narrower)

    kept: list[frozenset[_Choice]] = []
    for way in ways:
        if not any(covers(way, other) for other in kept):
            kept = [other for other in kept if not covers(other, way)] + [way]
    return kept
