"""What a roll means to the defender. Rolls that mean the same are solved once."""

import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from sparring.games.armada.dice import ACCURACY, CRITS, DAMAGE, SIDES
from sparring.native import Array

Pool = tuple[int, ...]  # counts by [colour, face], flat
EMPTY: Pool = (0,) * 18
_HARMFUL = [die for die in range(18) if DAMAGE[die % 6] and SIDES.flat[die]]


class Summary(NamedTuple):
    damage: int
    crits: int
    accuracies: int
    harmful: tuple[int, ...]  # how many of each such die an evade could take


class Residue(NamedTuple):
    """What is on the table once an evade has taken its dice."""

    damage: int
    crit: bool
    rerolled: tuple[int, ...]  # the colours of the dice to come back


class Meaning(NamedTuple):
    accuracies: int
    choices: tuple[tuple[Residue, ...], ...]  # by the number of dice evaded, the sensible ones


class Reader(NamedTuple):
    """Reads rolls for one kind of defence."""

    evadable: int  # dice: 0 without an evade
    rerolls: bool  # whether evaded dice come back
    tokens: int  # further accuracies are worth nothing

    def summary(self, pool: Pool) -> Summary:
        return self._capped(
            sum(n * DAMAGE[die % 6] for die, n in enumerate(pool) if n),
            sum(n * CRITS[die % 6] for die, n in enumerate(pool) if n),
            sum(pool[ACCURACY::6]),
            [pool[die] for die in _HARMFUL],
        )

    def roll(self, counts: Sequence[int]) -> dict[Summary, float]:
        """The odds of what so many dice of each colour show."""
        odds = {self.summary(EMPTY): 1.0}
        for colour, count in enumerate(counts):
            shown: dict[Summary, float] = defaultdict(float)
            for pool, chance in rolls_of(colour, count).items():
                shown[self.summary(pool)] += chance
            both: dict[Summary, float] = defaultdict(float)
            for first, first_chance in odds.items():
                for second, chance in shown.items():
                    both[self._together(first, second)] += first_chance * chance
            odds = both
        return odds

    def meaning(self, summary: Summary) -> Meaning:
        choices = (
            tuple(
                Residue(summary.damage - saved, crit, rerolled)
                for saved, crit, rerolled in _picks(summary.harmful, summary.crits, n, self.rerolls)
            )
            for n in range(self.evadable + 1)
        )
        return Meaning(summary.accuracies, tuple(choices))

    def _together(self, first: Summary, second: Summary) -> Summary:
        return self._capped(
            first.damage + second.damage,
            first.crits + second.crits,
            first.accuracies + second.accuracies,
            list(map(operator.add, first.harmful, second.harmful, strict=True)),
        )

    def _capped(self, damage: int, crits: int, accuracies: int, harmful: Sequence[int]) -> Summary:
        capped = tuple([min(n, self.evadable) for n in harmful])
        return Summary(damage, min(crits, self.evadable + 1), min(accuracies, self.tokens), capped)


def with_die(pool: Pool, die: int, change: int = 1) -> Pool:
    return (*pool[:die], pool[die] + change, *pool[die + 1 :])


def faces_of(colour: int) -> list[tuple[int, float]]:
    """Each face of a die, as its place in a pool, with its chance."""
    return [(6 * colour + face, n / 8) for face, n in enumerate(SIDES[colour].tolist()) if n]


@cache
def rolls_of(colour: int, count: int) -> dict[Pool, float]:
    if not count:
        return {EMPTY: 1.0}
    odds: dict[Pool, float] = defaultdict(float)
    for pool, chance in rolls_of(colour, count - 1).items():
        for die, face_chance in faces_of(colour):
            odds[with_die(pool, die)] += chance * face_chance
    return odds


def reroll_odds(residues: Sequence[Residue], most: int) -> Array:
    """For each residue, the odds of what it ends as: [residues, crit * (most + 1) + damage]."""
    odds = np.zeros((len(residues), 2, most + 1))
    for row, residue in enumerate(residues):
        for (damage, crit), chance in _added(residue.rerolled).items():
            odds[row, int(residue.crit or crit), residue.damage + damage] += chance
    return odds.reshape(len(residues), 2 * (most + 1))


@cache
def _added(colours: tuple[int, ...]) -> dict[tuple[int, bool], float]:
    if not colours:
        return {(0, False): 1.0}
    odds: dict[tuple[int, bool], float] = defaultdict(float)
    for (damage, crit), chance in _added(colours[1:]).items():
        for die, face_chance in faces_of(colours[0]):
            odds[damage + DAMAGE[die % 6], crit or CRITS[die % 6] > 0] += chance * face_chance
    return odds


@cache
def _picks(
    harmful: tuple[int, ...], crits: int, count: int, rerolls: bool
) -> list[tuple[int, bool, tuple[int, ...]]]:
    """The ways to evade `count` dice: the damage saved, whether a crit stays, and what comes back.

    One that leaves as much damage and as many crits as another, for the same reroll, is left out.
    """
    there, ways = Counter(dict(zip(_HARMFUL, harmful, strict=True))), set()
    for dice in combinations_with_replacement(+there, count):
        if all(dice.count(die) <= there[die] for die in dice):
            saved, gone = (sum(icons[die % 6] for die in dice) for icons in (DAMAGE, CRITS))
            ways.add((saved, crits > gone, tuple(die // 6 for die in dice if rerolls)))
    return [
        way
        for way in sorted(ways)
        if not any(o != way and o[0] >= way[0] and o[1] <= way[1] and o[2] == way[2] for o in ways)
    ]
