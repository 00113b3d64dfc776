"""Defence tokens, damage and the damage deck (Rules Reference 1.6), for the game and the solver.

A ship's tokens are counted by [kind, GREEN or EXHAUSTED]. Its shields go round the ship from the
zone that faces the enemy. Functions of numbers also take arrays, as the solver gives them.
"""

from typing import Any

import numpy as np

from sparring.games.armada.dice import EXTREME, LONG
from sparring.native import Array

type Numbers = Any  # an integer, or an array of them

KINDS = ("brace", "redirect", "evade", "contain", "scatter", "salvo")
STATES = ("green", "red")
BRACE, REDIRECT, EVADE, CONTAIN, SCATTER, SALVO = range(6)
GREEN, EXHAUSTED = range(2)
ROUNDS = 6
UNLIMITED = 99

DECK = {
    "Structural Damage": 8,
    "Injured WorkerPool": 4,
    "Projector Misaligned": 2,
    "Shield Failure": 2,
    "Compartment Fire": 2,
    "Faulty Countermeasures": 2,
    "Capacitor Failure": 2,
    # These hinder the damaged ship's own attacks.
    "Blinded Gunners": 2,
    "Targeter Disruption": 2,
    "Damaged Munitions": 2,
    "Depowered Armament": 2,
    "Disengaged Fire Control": 2,
    "Coolant Discharge": 2,
    # Nine kinds of two each, about movement, commands and squadrons.
    "Other": 18,
}
COPIES = tuple(DECK.values())
STRUCTURAL, CREW, PROJECTOR, FAILURE, FIRE, FAULTY, CAPACITOR = range(7)
BLINDED, TARGETER, MUNITIONS, DEPOWERED, DISENGAGED, COOLANT, OTHER = range(7, 14)
FAILING_ZONES = 2


def may_spend(kind: int, state: int, shields: Numbers, faceup: Any) -> Numbers:
    """Given the defending zone's `shields`, and the ship's `faceup` cards counted by kind."""
    if state == EXHAUSTED and faceup[FAULTY] > 0:
        return shields < 0
    return shields >= (kind == REDIRECT and faceup[CAPACITOR] > 0)


def spend(tokens: Array, kind: int, state: int) -> None:
    """A green token turns red, and a red one is discarded."""
    tokens[kind, state] -= 1
    tokens[kind, EXHAUSTED] += state == GREEN


def evade_again(tokens: Array, state: int) -> None:
    """Taking the extra die discards the evade that was spent, even if it was green."""
    tokens[EVADE, EXHAUSTED] -= state == GREEN


def evaded_dice(distance: int) -> int:
    """How many dice an evade takes."""
    return 2 if distance == EXTREME else 1


def may_evade_again(attacker_size: int, defender_size: int) -> bool:
    """Whether an evade may take one extra die."""
    return attacker_size > defender_size


def evade_rerolls(distance: int) -> bool:
    """Otherwise it cancels."""
    return distance < LONG


def ready(tokens: Array, faceup: Any) -> None:
    """At the end of a round."""
    for kind in range(len(KINDS) * int(faceup[FIRE] == 0)):
        tokens[kind, GREEN] += tokens[kind, EXHAUSTED]
        tokens[kind, EXHAUSTED] = 0


def total_of(damage: Numbers, braced: bool, scattered: bool) -> Numbers:
    return 0 * damage if scattered else (damage + 1) // 2 if braced else damage


def most_redirected(total: Numbers, shields: Numbers, limit: int) -> Numbers:
    """To an adjacent zone with these `shields`."""
    return np.minimum(np.minimum(total, shields), limit)


def suffer(shields: Numbers, total: Numbers) -> tuple[Numbers, Numbers]:
    """The defending zone's shields afterwards, and the cards dealt."""
    absorbed = np.minimum(shields, total)
    return shields - absorbed, total - absorbed


def is_faceup(crits: Numbers, contained: bool, cards: Numbers) -> Numbers:
    """The standard critical."""
    return (crits > 0) & (cards > 0) & (not contained)


def is_strongest(shields: Array, zone: int) -> Numbers:
    """Whether Projector Misaligned may empty this zone. `shields` has the zones first."""
    most = np.maximum(np.maximum(shields[0], shields[1]), np.maximum(shields[2], shields[3]))
    return shields[zone] == most
