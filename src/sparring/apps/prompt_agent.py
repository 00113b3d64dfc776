"""An agent that does not keep a person waiting."""

import time

from sparring.learn.agent import Agent
from sparring.native import Array
from sparring.rules import Position

_SECONDS = 0.12  # that it aims at, since the next move may cost twice what the last did
_FEWEST_SIMULATIONS, _PROBE_SIMULATIONS = 16, 48
_RECOVERY = 0.9  # one cheap move, such as a forced one, says little about the next


class PromptAgent(Agent):
    """Searches less than `agent` does, where the game is costly or the machine slow."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.game, agent.player)
        self._cost = 0.0  # seconds for a simulation
        self._probes = 2  # to come; the first may have to load compiled code

    def move(self, position: Position | str = "", stream: Array | None = None) -> str:
        if self.simulations <= _FEWEST_SIMULATIONS:
            return super().move(position, stream)
        if self._probes:
            self._probes, self._cost = self._probes - 1, 0.0
            move = self._timed_move(position, stream, _PROBE_SIMULATIONS)
            if self._cost * _PROBE_SIMULATIONS > _SECONDS / 2:  # too late for a second search
                return move
        affordable = max(int(_SECONDS / self._cost), _FEWEST_SIMULATIONS)
        return self._timed_move(position, stream, affordable)

    def _timed_move(self, position: Position | str, stream: Array | None, simulations: int) -> str:
        simulations, start = min(simulations, self.simulations), time.perf_counter()
        move = self.with_simulations(simulations).move(position, stream)
        self._cost = max((time.perf_counter() - start) / simulations, _RECOVERY * self._cost)
        return move
