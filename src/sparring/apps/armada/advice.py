"""The best locks or the best defence for the dice on the table, and what the others cost."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from sparring.apps.armada.activations import numbered, wants_command_later
from sparring.apps.armada.effects import Effects, evident_effects, first_rolls
from sparring.apps.armada.problem import TooBigError
from sparring.apps.armada.scenario import Scenario
from sparring.apps.armada.solver import Solver
from sparring.apps.armada.tabletop import AttackValues, lay_out, with_pool
from sparring.apps.armada.upgrades import CONCENTRATE_FIRE, DIAL
from sparring.errors import SparringError
from sparring.games.armada import layout, rules
from sparring.games.armada.notation import action_words
from sparring.games.armada.ships import SPECIAL
from sparring.native import Array
from sparring.rules import Position
from sparring.rules.plain import PlainState

# States [rows, words] and an action for each, to the chance of a kill after it.
Estimate = Callable[[Array, Array], Array]
_CHOOSING = (layout.LOCK, layout.DEFEND, layout.EVADING, layout.REDIRECTING)


@dataclass(frozen=True)
class Option:
    steps: list[str]
    kill_probability: float | None  # exact, unless the solver cannot reach it
    cost: float | None  # what it gives away, beside the best
    estimate: float | None  # a lifetime model's


@dataclass(frozen=True)
class Advice:
    side: str  # "attacker" or "defender"
    options: list[Option]  # the best first


def advise(
    scenario: Scenario,
    pool: Array,
    locked: Array | None = None,
    spent: Array | None = None,
    attack: int = 1,
    estimate: Estimate | None = None,
    concentrated: bool | None = None,
) -> Advice:
    """For the round's `attack`, from 1, once any effects have changed its dice.

    Without `locked` or `spent` tokens, accuracies in the `pool` make it the attacker choose.
    `concentrated` is whether the attacking ship has concentrated fire in this round.
    """
    if not 1 <= attack <= len(scenario.attacks):
        raise SparringError(f"The attack on the table is one of 1 to {len(scenario.attacks)}.")
    if not first_rolls(scenario.attacks[attack - 1]):
        raise SparringError("The attack on the table has no dice at its range.")
    if locked is not None and (locked.ravel() > scenario.defender.tokens).any():
        raise SparringError("A locked token is not one that the defender has. Is its colour right?")
    used = _used_up(scenario, attack - 1, pool, concentrated)
    # As the fight's last attack, so that the game readies no tokens: the solver knows when to.
    alone = lay_out(replace(scenario, rounds=1), [scenario.attacks[attack - 1]])
    start, exact, guesses = with_pool(alone, pool, locked, spent), None, None
    lines = list(_lines(start))
    try:
        solver = Solver(scenario)
        ends = np.array([start.after(*line).state for line in lines])
        exact = AttackValues(solver, attack - 1, used).of(ends)
    except TooBigError:
        if estimate is None:
            raise
    if estimate:
        whole = with_pool(_for_the_model(scenario, attack), pool, locked, spent)
        states = np.array([whole.after(*line[:-1]).state for line in lines])
        guesses = estimate(states, np.array([line[-1] for line in lines]))

    ranked = np.asarray(guesses if exact is None else exact) * (1 if start.mover else -1)
    zones = scenario.defender.ship.around(scenario.defender.zone)
    options = [
        Option(
            steps=_words(start, lines[row], zones),
            kill_probability=None if exact is None else float(exact[row]),
            cost=None if exact is None else float(ranked[row] - ranked.min()),
            estimate=None if guesses is None else float(guesses[row]),
        )
        for row in _best_first(start, lines, ranked)
    ]
    return Advice(("attacker", "defender")[start.mover], options)


def _used_up(scenario: Scenario, place: int, pool: Array, concentrated: bool | None) -> Effects:
    """What the attacking ship has used up, as far as the player says or the dice show."""
    attacks = numbered(scenario.attacks)
    attack = attacks[place]
    evident = evident_effects(attack, pool)
    cards = evident & attack.discards
    if concentrated or DIAL in evident:
        return cards | CONCENTRATE_FIRE
    so_far = [each for each in attacks[: place + 1] if each.attacker == attack.attacker]
    could_have = any(each.commands and first_rolls(each) for each in so_far)
    if concentrated is None and could_have and wants_command_later(attacks, place):
        raise SparringError(
            f"{attack.ship.name} concentrates fire once a round, and attacks again. "
            "Add --concentrated if it has done so, or --no-concentrated if it still may."
        )
    return cards


def _lines(start: Position) -> Iterator[tuple[int, ...]]:
    """The mover's ways to go on until dice, a card or the other side come in; each end once."""
    begun, seen = [(start, tuple[int, ...]())], set()
    for position, line in begun:
        for action in np.flatnonzero(position.turn.legal[0]).tolist():
            after = position.after(action)
            if (key := after.state.tobytes()) not in seen and _is_sensible(position, line, action):
                seen.add(key)
                phase = PlainState(after.game.dtype, after.state).phase
                if after.mover == start.mover and phase in _CHOOSING:
                    begun.append((after, (*line, action)))
                else:
                    yield (*line, action)


def _is_sensible(position: Position, line: tuple[int, ...], action: int) -> bool:
    """An evade that rerolls comes first, since the other tokens can wait for its result."""
    state = PlainState(position.game.dtype, position.state)
    evading = state.phase == layout.DEFEND and (action - layout.TOKEN) // 2 == rules.EVADE
    return not (evading and line)


def _best_first(start: Position, lines: list[tuple[int, ...]], costs: Array) -> list[int]:
    """Of equally good lines, a sure one that leaves the defender best off, or locks the most."""

    def wear(line: tuple[int, ...]) -> tuple[int, ...]:
        state = PlainState(start.game.dtype, start.after(*line).state)
        if start.mover == 0:
            return (-state.locked.sum(),)
        return (
            state.phase == layout.REROLL,
            -state.hull[1],
            -state.tokens[1].sum(),
            -state.shields[1].sum(),
            len(line),
        )

    return sorted(range(len(lines)), key=lambda row: (costs[row].round(12), wear(lines[row])))


def _words(start: Position, line: tuple[int, ...], zones: list[str]) -> list[str]:
    words = [
        action_words(PlainState(start.game.dtype, start.after(*line[:n]).state), action, zones)
        for n, action in enumerate(line)
        if action != layout.DONE
    ]
    return words or [("lock nothing", "spend nothing")[start.mover]]


def _for_the_model(scenario: Scenario, attack: int) -> Position:
    attacks, defender = scenario.attacks, scenario.defender
    alike = len({(each.ship.size, each.distance) for each in attacks}) == 1
    unusual = any(each.effects or each.obstructed or each.arc == SPECIAL for each in attacks)
    plain = not defender.halted and not unusual
    if len(attacks) > 2 or scenario.rounds > rules.ROUNDS or not (alike and plain):
        raise SparringError(
            "The lifetime model knows up to six rounds of one or two attacks, at one range and by "
            "ships of one size, without upgrades, ignition, obstruction or speed 0. "
            "Leave out --run."
        )
    return lay_out(scenario, attacks, attack - 1)
