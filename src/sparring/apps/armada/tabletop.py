"""A scenario's attack as a state of the game, and the exact value of any state within an attack.

The game's own rules give every choice and chance up to the end of the attack. The solver knows
the rest.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sparring.apps.armada.effects import Effects
from sparring.apps.armada.scenario import LASTING, Attack, Scenario
from sparring.apps.armada.solver import Solver
from sparring.apps.armada.stances import Stance
from sparring.games.armada import fight, layout, setup
from sparring.games.armada.rules import ROUNDS
from sparring.games.loading import load_game
from sparring.native import Array
from sparring.rules import CHANCE, Game, Position, State
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of
from sparring.rules.plain import PlainState, start_of


def joust() -> Game:
    return load_game("armada", joust=True)


def lay_out(scenario: Scenario, attacks: Sequence[Attack], slot: int = 0) -> Position:
    """Just before `attacks[slot]` is rolled, with the scenario's rounds to go. At most two fit."""
    game, defender, attack = joust(), scenario.defender, attacks[slot]
    words = start_of(game)
    state: State = PlainState(game.dtype, words)
    state.distance, state.arcs, state.ship, state.facing = attack.distance, 1, 0, 0
    setup.place(state, 1, setup.figures(defender.ship, defender.zone))
    state.hull, state.shields[1] = (1, defender.hull), defender.shields
    state.tokens[1] = np.reshape(defender.tokens, (6, 2))
    state.faceup[1, sorted(defender.faceup)] = 1
    state.sizes[0], state.obstructed = attack.ship.size, attack.obstructed
    state.batteries[0, : len(attacks)] = [each.gathered for each in attacks]
    state.round, state.slot = max(ROUNDS - scenario.rounds, 0), slot
    state.deck = layout.REPLACED if scenario.criticals else layout.NO_CARDS
    state.halted, state.unlocks = defender.halted, scenario.unlocks
    state.redirect_limit = attack.redirect_limit
    if not fight.declare(state):
        fight.end_attack(state)
    return Position(game, words)


def with_pool(
    position: Position, pool: Array, locked: Array | None = None, spent: Array | None = None
) -> Position:
    """With these dice on the table: at the locks, or given those, at the defence.

    `locked` and `spent` count tokens by [kind, state].
    """
    words = position.state.copy()
    state: State = PlainState(position.game.dtype, words)
    state.pool, state.unrolled, state.picks = pool, 0, 0
    state.locked = 0 if locked is None else locked
    state.spent = 0 if spent is None else spent.any(axis=1)
    state.phase = (
        layout.LOCK if locked is None and spent is None and fight.has_lock(state) else layout.DEFEND
    )
    return Position(position.game, words)


class AttackValues:
    """The chance of a kill from the states of one attack, the solver's `step`. Seat 1 defends.

    `used` are the effects that the attacking ship has used up.
    """

    def __init__(self, solver: Solver, step: int, used: Effects = frozenset()) -> None:
        self._solver, self._step, self._used = solver, step, used
        self._rules, self._known = rules_of(joust()), dict[bytes, float]()
        self._leaf = cache(self._new_leaf)

    def of(self, states: Array) -> Array:
        """For states [rows, words] after the roll, or just after the attack."""
        keys = [state.tobytes() for state in states]
        new = {key: row for row, key in enumerate(keys) if key not in self._known}
        if new:
            self._known.update(zip(new, self._solve(states[list(new.values())]), strict=True))
        return np.array([self._known[key] for key in keys])

    def of_actions(self, state: Array) -> Array:
        """By action; NaN where it is not legal."""
        legal = self._rules.inspect(state[None]).legal[0]
        values, actions = np.full(len(legal), np.nan), np.flatnonzero(legal)
        values[actions] = self.of(self._rules.step(np.tile(state, (len(actions), 1)), actions))
        return values

    def _solve(self, states: Array) -> list[float]:
        records, turns = joust().records(states), self._rules.inspect(states)
        ended = (records["phase"] == layout.FIRING) | (turns.mover == OVER)
        values = np.zeros(len(states))
        values[ended] = [self._after(record) for record in records[ended]]
        rows, actions = np.nonzero(turns.legal & ~ended[:, None])
        if len(rows):
            # The defender's least is the most of its negatives.
            signs = np.where(turns.mover == 1, -1.0, 1.0)
            values[rows] = -np.inf
            np.maximum.at(
                values, rows, signs[rows] * self.of(self._rules.step(states[rows], actions))
            )
            values[rows] *= signs[rows]
        rows, outcomes = np.nonzero(turns.odds * (turns.mover == CHANCE)[:, None])
        if len(rows):
            following = self.of(self._rules.step(states[rows], outcomes))
            np.add.at(values, rows, turns.odds[rows, outcomes] * following)
        return values.tolist()

    def _after(self, record: Array) -> float:
        return self._leaf(
            int(record["hull"][1]),
            tuple(record["shields"][1].tolist()),
            tuple(record["tokens"][1].ravel().tolist()),
            frozenset(card for card in LASTING if record["faceup"][1, card]),
            int(record["unlocks"]),
        )

    def _new_leaf(
        self,
        hull: int,
        shields: tuple[int, ...],
        tokens: tuple[int, ...],
        faceup: frozenset[int],
        unlocks: int,
    ) -> float:
        if hull == 0:
            return 1.0
        problem = self._solver.problem
        stance = Stance(tokens, faceup, unlocks, frozenset())
        stance = stance.having_used(problem.attack(self._step).attacker, self._used)
        stance = problem.next_stance(self._step, stance)
        return self._solver.value(self._step + 1, stance, hull, shields)
