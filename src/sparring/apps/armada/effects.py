"""An attack up to its final pool: the roll, and the attacker's choices of effects.

That does not depend on the defender's hull and shields. So it is worked out once, as a graph of
choices and dice, and the solver then runs the values of all such states through it together.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sparring.apps.armada.rolls import Meaning, Pool, Reader, faces_of, rolls_of, with_die
from sparring.apps.armada.scenario import Attack
from sparring.apps.armada.upgrades import CONCENTRATE_FIRE, Effect
from sparring.games.armada.dice import ACCURACY, DAMAGE, SIDES
from sparring.native import Array

Effects = frozenset[Effect]


class Leaf(NamedTuple):
    meaning: Meaning
    used: Effects  # of those that a later attack must then do without


class _Stage(NamedTuple):
    nodes: Array  # [nodes]
    children: Array  # [nodes, width]
    odds: Array | None  # [nodes, width] for dice; None where the attacker chooses


def dice_effects(attack: Attack) -> Effects:
    kinds = ("add", "reroll", "aim")
    return frozenset(e for e in attack.effects if e.kind in kinds and attack.distance <= e.furthest)


def first_rolls(attack: Attack) -> list[tuple[int, ...]]:
    """The dice by colour: one choice, or one for each die that obstruction may take."""
    gathered = attack.gathered
    if not attack.obstructed:
        return [gathered] * any(gathered)
    fewer = [with_die(gathered, colour, -1) for colour in range(3) if gathered[colour]]
    return [counts for counts in fewer if any(counts)]


def added_dice(effects: Iterable[Effect]) -> int:
    return sum(effect.count for effect in effects if effect.kind == "add")


def evident_effects(attack: Attack, pool: Array) -> Effects:
    """The effects without which the attack could not have this many dice."""
    effects = dice_effects(attack)
    extra = pool.sum() - sum(first_rolls(attack)[0])
    return frozenset(e for e in effects if e.kind == "add" and extra > added_dice(effects - {e}))


def graph_size(attack: Attack, effects: Effects) -> int:
    """Roughly how many nodes building its graph would visit."""
    if not effects:
        return 0
    counts = list(attack.gathered)
    for effect in effects:
        if effect.kind == "add":
            counts[effect.colour or 0] += effect.count
    kinds = np.count_nonzero(SIDES, axis=1).tolist()
    # Rerolling any number of dice passes through every pool with fewer dice too.
    partial = any(effect.kind == "reroll" and effect.count > 2 for effect in effects)
    pools = math.prod(math.comb(n + k - 1 + partial, n) for n, k in zip(counts, kinds, strict=True))
    return pools * 2 ** len(effects) * (1 if partial else 3)


class AttackGraph:
    """With `shares_command`, concentrating fire takes the command from a later attack."""

    def __init__(
        self, attack: Attack, effects: Effects, reader: Reader, shares_command: bool = False
    ) -> None:
        self._reader, self._shares_command = reader, shares_command
        self._nodes: dict[object, int] = {}  # by what they do, so that equal ones are shared
        self._depths: list[int] = []
        self._choose, self._pick = cache(self._choice), cache(self._picking)
        self._roll = cache(self._die)
        starts = [self._start(counts, effects) for counts in first_rolls(attack)]
        self.leaves = {key: node for key, node in self._nodes.items() if isinstance(key, Leaf)}
        self.usages = {leaf.used for leaf in self.leaves}
        self._layers = list(self._in_layers())
        self._starts = np.zeros((len(starts), len(self._nodes)))
        for row, odds in enumerate(starts):
            self._starts[row, list(odds)] = list(odds.values())
        self.size = len(self._nodes)
        self.edges = sum(layer.children.size for layer in self._layers)
        del self._choose, self._pick, self._roll, self._nodes

    def value(self, values: Array) -> Array:
        """With best choices, [states], given the leaves' rows of `values` [size, states]."""
        for nodes, children, odds in self._layers:
            if odds is None:
                values[nodes] = values[children].max(axis=1)
            else:
                values[nodes] = np.einsum("nw,nws->ns", odds, values[children])
        return (self._starts @ values).max(axis=0)

    def _start(self, counts: tuple[int, ...], effects: Effects) -> dict[int, float]:
        odds: dict[int, float] = defaultdict(float)
        if not effects:
            for summary, chance in self._reader.roll(counts).items():
                odds[self._node(Leaf(self._reader.meaning(summary), effects), ())] += chance
            return odds
        for shown in product(*(rolls_of(colour, n).items() for colour, n in enumerate(counts))):
            pools, chances = zip(*shown, strict=True)
            pool = tuple(map(sum, zip(*pools, strict=True)))
            odds[self._choose(pool, effects, frozenset())] += math.prod(chances)
        return odds

    def _choice(self, pool: Pool, left: Effects, used: Effects) -> int:
        """The attacker stops here, or uses one of the effects that are `left`."""
        options = [self._node(Leaf(self._reader.meaning(self._reader.summary(pool)), used), ())]
        there = [die for die, count in enumerate(pool) if count]
        for effect in left:
            after = left - {effect}, used | self._used_up(effect)
            if effect.kind == "add":
                colours = {die // 6 for die in there} if effect.colour is None else [effect.colour]
                options += [
                    self._roll(pool, (colour,) * effect.count, *after) for colour in colours
                ]
            elif effect.kind == "aim":
                for die in there:
                    if DAMAGE[die % 6] and SIDES[die // 6, ACCURACY]:
                        aimed = with_die(with_die(pool, die, -1), die // 6 * 6 + ACCURACY)
                        options.append(self._choose(aimed, *after))
            else:
                paid = [with_die(pool, die, -1) for die in there if die // 6 == effect.cost]
                for rest in [pool] if effect.cost is None else paid:
                    options.append(self._pick(rest, (), effect, *after))
        return self._best(options)

    def _used_up(self, effect: Effect) -> Effects:
        if effect in CONCENTRATE_FIRE and self._shares_command:
            return CONCENTRATE_FIRE
        return frozenset({effect} if effect.once else ())

    def _picking(
        self, pool: Pool, picked: tuple[int, ...], effect: Effect, left: Effects, used: Effects
    ) -> int:
        """The dice to reroll are picked one at a time. `picked` has their colours."""
        options = [self._roll(pool, picked, left, used)]
        for die, count in enumerate(pool if len(picked) < effect.count else ()):
            if count and effect.colour in (None, die // 6):
                more = tuple(sorted((*picked, die // 6)))
                options.append(self._pick(with_die(pool, die, -1), more, effect, left, used))
        return self._best(options)

    def _die(self, pool: Pool, colours: tuple[int, ...], left: Effects, used: Effects) -> int:
        if not colours:
            return self._choose(pool, left, used)
        faces = faces_of(colours[0])
        children = tuple(
            self._roll(with_die(pool, die), colours[1:], left, used) for die, _ in faces
        )
        return self._node((children, tuple(chance for _, chance in faces)), children)

    def _best(self, options: list[int]) -> int:
        children = tuple(sorted(set(options)))
        return self._node((children, None), children) if children[1:] else children[0]

    def _node(self, key: object, children: tuple[int, ...]) -> int:
        if key not in self._nodes:
            self._nodes[key] = len(self._nodes)
            self._depths.append(1 + max((self._depths[child] for child in children), default=-1))
        return self._nodes[key]

    def _in_layers(self) -> Iterator[_Stage]:
        """Nodes of one depth, kind and width, whose children all come earlier."""
        groups = defaultdict(list)
        for key, node in self._nodes.items():
            if isinstance(key, tuple) and not isinstance(key, Leaf):
                groups[self._depths[node], key[1] is None, len(key[0])].append((node, *key))
        for (_, chooses, _), members in sorted(groups.items()):
            nodes, children, odds = zip(*members, strict=True)
            yield _Stage(np.array(nodes), np.array(children), None if chooses else np.array(odds))
