"""An agent that a game supplies, compiled like its rules if it can be."""

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.memory import call
from sparring.play.player import CertainPlayer
from sparring.rules.compiled import rules_of
from sparring.rules.compiling.codegen import compile_agent
from sparring.rules.compiling.guards import LOOP_SECONDS
from sparring.rules.game import Game
from sparring.rules.plain import PlainState, state_text
from sparring.rules.referee import run_named
from sparring.rules.watchdog import time_limit


@kernel
def _choose_all(address: int, states: Array, legal: Array, actions: Array) -> None:
    for row in range(len(states)):
        actions[row] = call(address, states[row].ctypes.data, legal[row].ctypes.data, 0, 0)


class ScriptedPlayer(CertainPlayer):
    deterministic = True

    def __init__(self, game: Game, name: str) -> None:
        self.game, self._name, self._function = game, name, compile_agent(game, name)

    def act(self, roots: Batch) -> Array:
        game, rules = self.game, rules_of(self.game)
        legal, actions = rules.inspect(roots.state, roots.ply).legal, np.empty(len(roots), np.int64)
        if self._function:
            _choose_all(self._function.address, roots.state.copy(), legal.copy(), actions)
        else:
            actions[:] = self._choose_plainly(roots.state, legal)
        if (row := rules.find_illegal(legal, actions)) is not None:
            [action] = self._choose_plainly(roots.state[[row]], legal[[row]])  # to say how it fails
            state = state_text(game, roots.state[row])
            raise RulesError(f"The agent {self._name} chose {action}, which is illegal in: {state}")
        return actions

    @time_limit(LOOP_SECONDS)
    def _choose_plainly(self, states: Array, legal: Array) -> list[int]:
        game, agent = self.game, self.game.agents[self._name]
        return [
            run_named(game, self._name, agent, PlainState(game.dtype, state), mask)
            for state, mask in zip(states.copy(), legal.copy(), strict=True)
        ]
