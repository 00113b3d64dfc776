"""An agent that a game supplies, compiled like its rules."""

import numpy as np

from sparring.data import Batch
from sparring.errors import RulesError
from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.memory import call
from sparring.play.player import CertainPlayer
from sparring.rules.codegen import compile_agent
from sparring.rules.compiled import rules_of
from sparring.rules.game import Game
from sparring.rules.guards import LOOP_SECONDS
from sparring.rules.plain import PlainState
from sparring.rules.referee import run_named
from sparring.rules.tracing import time_limit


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
        _choose_all(self._function.address, roots.state.copy(), legal.copy(), actions)
        if (row := rules.find_illegal(legal, actions)) is not None:
            state = PlainState(game.dtype, roots.state[row].copy())
            with time_limit(LOOP_SECONDS):  # as plain Python, it says how it fails
                action = run_named(game, self._name, game.agents[self._name], state, legal[row])
            raise RulesError(f"The agent {self._name} chose {action}, which is illegal in: {state}")
        return actions
