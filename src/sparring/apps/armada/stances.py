"""All of a defender's state but its hull and shields, and the ways in which it can defend."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from sparring.apps.armada.scenario import LASTING, Attacker, Tokens
from sparring.apps.armada.upgrades import CONCENTRATE_FIRE, Effect
from sparring.games.armada import rules
from sparring.games.armada.rules import BRACE, CONTAIN, EVADE, REDIRECT, SCATTER
from sparring.native import Array

remembered = lru_cache(maxsize=1 << 16)


class Stance(NamedTuple):
    tokens: Tokens
    faceup: frozenset[int]  # the cards that last
    unlocks: int  # locked tokens that it may still spend
    used: frozenset[tuple[Attacker, Effect]]  # the effects that are gone, for good or for the round

    @property
    def cards(self) -> list[int]:
        """As the rules count them."""
        return [card in self.faceup for card in range(len(rules.DECK))]

    def holds(self, kind: int) -> bool:
        return any(self.tokens[2 * kind : 2 * kind + 2])

    def having_used(self, attacker: Attacker, effects: frozenset[Effect]) -> Stance:
        return self._replace(used=self.used | {(attacker, effect) for effect in effects})


class Plan(NamedTuple):
    """The tokens that are spent once any evade is over."""

    brace: bool
    redirect: bool
    contain: bool
    scatter: bool
    after: Stance


class Evade(NamedTuple):
    """What an evade can take from an attack."""

    dice: int  # 0 if the defender cannot evade
    again: bool  # whether it may take one more, for the token

    @property
    def most(self) -> int:
        return self.dice + self.again


class Defence(NamedTuple):
    evaded: int  # dice
    plans: frozenset[Plan]  # to choose from on seeing the result


@remembered
def defences(stance: Stance, kinds: tuple[int, ...], evade: Evade) -> list[set[frozenset[Defence]]]:
    """By the number of accuracies: for each way to lock tokens of `kinds`, the defences left."""
    lockable = [token for token in _each(stance.tokens) if _is_live(stance, token, kinds)]
    return [
        {_defences(stance, _without(lockable, locked), locked, evade) for locked in set(locks)}
        for locks in (combinations(lockable, count) for count in range(len(lockable) + 1))
    ]


@remembered
def readied(stance: Stance) -> Stance:
    tokens = _array(stance.tokens)
    rules.ready(tokens, stance.cards)
    return stance._replace(tokens=_flat(tokens))


@remembered
def without_commands(stance: Stance) -> Stance:
    """Once no later attack in the round depends on who has concentrated fire."""
    cards = frozenset(entry for entry in stance.used if entry[1] not in CONCENTRATE_FIRE)
    return stance._replace(used=cards)


@remembered
def after_cards(stance: Stance) -> dict[int, list[Stance]]:
    """For each card that changes a stance, those that the defender may choose between."""
    discards = [_less(stance.tokens, token) for token in set(_each(stance.tokens))]
    return {
        rules.CREW: [stance._replace(tokens=tokens) for tokens in discards] or [stance],
        **{card: [stance._replace(faceup=stance.faceup | {card})] for card in LASTING},
    }


def _is_live(stance: Stance, token: int, kinds: tuple[int, ...]) -> bool:
    """Whether spending it could be allowed, and of use."""
    return token // 2 in kinds and bool(rules.may_spend(token // 2, token % 2, 1, stance.cards))


def _defences(
    stance: Stance, free: tuple[int, ...], locked: tuple[int, ...], evade: Evade
) -> frozenset[Defence]:
    found = [Defence(0, _plans(stance, free, locked))]
    for token, after in _spendings(stance, EVADE, free, locked):
        # Fewer will do, for a pool that has fewer dice with damage.
        found += [Defence(n + 1, _plans(after, free, locked)) for n in range(evade.dice)]
        if evade.again:
            tokens = _array(after.tokens)
            rules.evade_again(tokens, token % 2)
            discarded = after._replace(tokens=_flat(tokens))
            found.append(Defence(evade.most, _plans(discarded, free, locked)))
    return frozenset(found)


@remembered
def _plans(stance: Stance, free: tuple[int, ...], locked: tuple[int, ...]) -> frozenset[Plan]:
    plans = {
        Plan(False, False, False, True, s) for _, s in _spendings(stance, SCATTER, free, locked)
    }
    for wanted in product((False, True), repeat=3):
        stances = [stance]
        for kind, spent in zip((BRACE, REDIRECT, CONTAIN), wanted, strict=True):
            if spent:
                stances = [s for each in stances for _, s in _spendings(each, kind, free, locked)]
        plans |= {Plan(wanted[0], wanted[1], wanted[2], False, after) for after in stances}
    return frozenset(plans)


def _spendings(
    stance: Stance, kind: int, free: tuple[int, ...], locked: tuple[int, ...]
) -> Iterator[tuple[int, Stance]]:
    for token in (2 * kind, 2 * kind + 1):
        if token in free or (token in locked and stance.unlocks):
            yield token, _spent(stance, token, token not in free)


@remembered
def _spent(stance: Stance, token: int, unlocking: bool) -> Stance:
    tokens = _array(stance.tokens)
    rules.spend(tokens, token // 2, token % 2)
    return stance._replace(tokens=_flat(tokens), unlocks=stance.unlocks - unlocking)


def _each(tokens: Tokens) -> list[int]:
    """Every single token, as 2 * kind + state."""
    return [token for token, count in enumerate(tokens) for _ in range(count)]


def _without(tokens: list[int], locked: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(t for t in sorted(set(tokens)) if tokens.count(t) > locked.count(t))


def _less(tokens: Tokens, token: int) -> Tokens:
    return tuple(count - (index == token) for index, count in enumerate(tokens))


def _array(tokens: Tokens) -> Array:
    return np.reshape(tokens, (6, 2))


def _flat(tokens: Array) -> Tokens:
    return tuple(tokens.ravel().tolist())
