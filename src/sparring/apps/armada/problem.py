"""What the solver needs to know of a scenario, whatever the values: its states and their size."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from sparring.apps.armada.activations import numbered, wants_command_later
from sparring.apps.armada.effects import (
    AttackGraph,
    Effects,
    added_dice,
    dice_effects,
    first_rolls,
    graph_size,
)
from sparring.apps.armada.hulls import Hulls
from sparring.apps.armada.rolls import Meaning, Reader, Residue, reroll_odds
from sparring.apps.armada.scenario import Attack, Scenario
from sparring.apps.armada.stances import (
    Defence,
    Evade,
    Stance,
    after_cards,
    defences,
    readied,
    without_commands,
)
from sparring.errors import SparringError
from sparring.games.armada import rules
from sparring.games.armada.dice import BLUE
from sparring.games.armada.rules import BRACE, CONTAIN, EVADE, REDIRECT, SCATTER
from sparring.games.armada.ships import HUGE
from sparring.native import Array

# Beyond these a problem is refused.
MAX_DICE = 24  # in an attack
MAX_TOKENS = 8
MAX_GRAPH = 300_000  # nodes visited
MAX_TABLE = 500_000  # numbers
MAX_VALUES = 40_000_000  # numbers, for all of a graph's nodes


class TooBigError(SparringError):
    """The solver cannot reach this problem."""


class Evasion(NamedTuple):
    odds: Array  # `reroll_odds` of the residues
    options: Array  # [width, sets]: the sets of residues to choose from, padded with -1
    pools: Array  # each pool's set


class Group(NamedTuple):
    """The final pools of an attack that have so many accuracies, and have used the same effects."""

    nodes: Array  # in the attack's graph
    evasions: list[Evasion]  # by the number of dice evaded


class Problem:
    """A step is an attack's number in the whole fight."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, defender = scenario, scenario.defender
        if defender.ship.size == HUGE:
            raise TooBigError(
                f"{defender.ship.name} is huge. The solver takes defenders up to large."
            )
        self._attacks = attacks = numbered(scenario.attacks)
        # Only after these must a stance record whether the ship has concentrated fire.
        self._sharing = {
            attack for place, attack in enumerate(attacks) if wants_command_later(attacks, place)
        }
        self.steps = scenario.rounds * len(scenario.attacks)
        self.start = Stance(defender.tokens, defender.faceup, scenario.unlocks, frozenset())
        useful = (BRACE, REDIRECT, EVADE, SCATTER, *[CONTAIN] * scenario.criticals)
        self._kinds = () if defender.halted else useful
        self._graph, self.groups = cache(self._new_graph), cache(self._new_groups)
        self.successors = cache(self._new_successors)

        dice = max(map(_dice, scenario.attacks))
        self._most = max(
            2 * _dice(each) - each.gathered[BLUE] for each in scenario.attacks
        )  # damage
        states = (defender.hull + defender.shields[0]) * np.prod(np.add(defender.shields[1:], 1))
        if dice > MAX_DICE or sum(defender.tokens) > MAX_TOKENS or states * self._most > MAX_TABLE:
            raise self.too_big()
        self.full, self.bare = (
            Hulls(defender, self._most, beside, scenario.criticals) for beside in (True, False)
        )
        self.as_bare = np.append(self.bare.index(self.full.hull, self.full.shields), -1)
        self.as_full = np.append(self.full.index(self.bare.hull, self.bare.shields), -1)

    def attack(self, step: int) -> Attack:
        return self._attacks[step % len(self._attacks)]

    def next_stance(self, step: int, stance: Stance) -> Stance:
        """From just after an attack to just before the next."""
        if stance.used and self.attack(step) not in self._sharing:
            stance = without_commands(stance)
        return stance if (step + 1) % len(self._attacks) else readied(stance)

    def hulls(self, stance: Stance) -> Hulls:
        # A card is drawn only once the defending zone is bare.
        failed = rules.CAPACITOR in stance.faceup - self.start.faceup
        return self.full if stance.holds(REDIRECT) and self._kinds and not failed else self.bare

    def graph(self, attack: Attack, stance: Stance) -> AttackGraph:
        left = frozenset(e for e in dice_effects(attack) if (attack.attacker, e) not in stance.used)
        rerolls, tokens = rules.evade_rerolls(attack.distance), sum(self.start.tokens)
        return self._graph(attack, left, Reader(self._evade(attack, stance).most, rerolls, tokens))

    def defences(
        self, attack: Attack, stance: Stance, used: Effects = frozenset()
    ) -> list[set[frozenset[Defence]]]:
        """As `stances.defences`, once the attacker has `used` these effects up."""
        if used:
            stance = stance.having_used(attack.attacker, used)
        return defences(stance, self._kinds, self._evade(attack, stance))

    def too_big(self) -> TooBigError:
        scenario = self.scenario
        ways = {
            "fewer --rounds": scenario.rounds > 1,
            "fewer attacks": len(scenario.attacks) > 1,
            "fewer upgrades that change dice": any(map(dice_effects, scenario.attacks)),
            "--no-criticals": scenario.criticals,
            "ships with fewer dice, shields or tokens": True,
        }
        advice = ", or ".join(way for way, helps in ways.items() if helps)
        return TooBigError(f"This problem is too big to solve exactly. Try {advice}.")

    def _evade(self, attack: Attack, stance: Stance) -> Evade:
        if not stance.holds(EVADE) or EVADE not in self._kinds:
            return Evade(0, again=False)
        again = rules.may_evade_again(attack.ship.size, self.scenario.defender.ship.size)
        return Evade(rules.evaded_dice(attack.distance), again)

    def _new_graph(self, attack: Attack, effects: Effects, reader: Reader) -> AttackGraph:
        if graph_size(attack, effects) > MAX_GRAPH:
            raise self.too_big()
        return AttackGraph(attack, effects, reader, attack in self._sharing)

    def _new_groups(self, graph: AttackGraph, lockable: int) -> dict[tuple[Effects, int], Group]:
        members: dict[tuple[Effects, int], dict[int, Meaning]] = defaultdict(dict)
        for (meaning, used), node in graph.leaves.items():
            members[used, min(meaning.accuracies, lockable)][node] = meaning
        return {key: _group(meanings, self._most) for key, meanings in members.items()}

    def _new_successors(self, attack: Attack, stance: Stance) -> tuple[set[Stance], int]:
        """The stances that an attack can leave, and roughly the operations to solve it."""
        if not first_rolls(attack):
            return {stance}, 0
        graph, states = self.graph(attack, stance), len(self.hulls(stance))
        if graph.size * states > MAX_VALUES:
            raise self.too_big()
        found, plans = set(), 0
        for used in graph.usages:
            ways = self.defences(attack, stance, used)
            each = [defence.plans for locks in ways for left in locks for defence in left]
            found |= {plan.after for some in set(each) for plan in some}
            plans += sum(map(len, each))
        if self.scenario.criticals:
            found |= {s for spent in found for some in after_cards(spent).values() for s in some}
        return found, (states + 50) * (
            2 * self._most * plans + 60 * len(graph.leaves) + 4 * graph.edges
        )


def _dice(attack: Attack) -> int:
    return sum(attack.gathered) + added_dice(attack.effects)


def _group(meanings: dict[int, Meaning], most: int) -> Group:
    by_evaded = zip(*(meaning.choices for meaning in meanings.values()), strict=True)
    return Group(np.array(list(meanings)), [_evasion(choices, most) for choices in by_evaded])


def _evasion(by_pool: tuple[tuple[Residue, ...], ...], most: int) -> Evasion:
    distinct = {choices: number for number, choices in enumerate(dict.fromkeys(by_pool))}
    residues: dict[Residue, int] = {}
    options = np.full((max(1, *map(len, distinct)), len(distinct)), -1)
    for choices, column in distinct.items():
        options[: len(choices), column] = [residues.setdefault(r, len(residues)) for r in choices]
    pools = np.array([distinct[choices] for choices in by_pool])
    return Evasion(reroll_odds(list(residues), most), options, pools)
