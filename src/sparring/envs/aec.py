"""One game as a PettingZoo AEC environment. Needs the `pettingzoo` extra."""

import secrets
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from sparring.envs.rendering import RENDER_MODES, checked_render_mode, render
from sparring.envs.spaces import action_space, observation_space
from sparring.errors import SparringError
from sparring.games.loading import as_game
from sparring.native.streams import new_streams
from sparring.rules import Game, Position
from sparring.rules.compiled import rules_of
from sparring.rules.packing import Portable
from sparring.rules.survey import survey


class PettingZooEnv(AECEnv):  # type: ignore[misc]
    """Seat n is `player_n`. Chance is played inside, and an illegal action raises an error."""

    def __init__(self, game: Game | str | Path, render_mode: str | None = None) -> None:
        super().__init__()
        self.game, self.render_mode = as_game(game), checked_render_mode(render_mode)
        self.metadata = {"name": self.game.name, "render_modes": RENDER_MODES}
        self.possible_agents = [f"player_{seat}" for seat in range(self.game.seats)]
        self.observation_spaces = {name: self._observations() for name in self.possible_agents}
        self.action_spaces = {name: action_space(self.game) for name in self.possible_agents}
        self._rules = rules_of(self.game)
        survey(self._rules)  # refuses a game in which no seat ever moves
        self._stream = new_streams(1, secrets.randbits(64))

    def __getstate__(self) -> dict[str, Any]:
        # Machine code belongs to one process, and the position holds the game too.
        state: dict[str, Any] = vars(self) | {"game": Portable(self.game), "_rules": None}
        if position := state.get("position"):  # from the first `reset` on
            state["position"] = position.state, position.ply, position.played, position.history
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        game = state["game"].game
        self.__dict__.update(state, game=game, _rules=rules_of(game))
        if "position" in state:
            self.position = Position(game, *state["position"])

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._stream = new_streams(1, seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {name: {} for name in self.agents}
        self._settle(Position.read(self.game))
        while self.position.over:  # by chance alone
            self._settle(Position.read(self.game))

    def observe(self, agent: str) -> dict[str, Any]:
        game, seat = self.game, self.possible_agents.index(agent)
        seen = self._rules.observe(self.position.state[None], seat).reshape(game.observation_shape)
        mask = (self.position.turn.legal[0] & (seat == self.position.mover)).astype(np.int8)
        parts = tuple(np.split(mask, np.cumsum(game.parts)[:-1])) if game.parts[1:] else mask
        return {"observation": seen, "action_mask": parts}

    def step(self, action: Any) -> None:
        if self.position.over:
            self._was_dead_step(action)
            return
        number = -1
        if self.action_space(self.agent_selection).contains(action):
            number = int(np.ravel_multi_index(tuple(np.atleast_1d(action)), self.game.parts))
        if self._rules.find_illegal(self.position.turn.legal, np.array([number])) is not None:
            raise SparringError(f"Action {action} is not legal for {self.agent_selection}.")
        self._settle(self.position.after(number))
        if self.position.over:
            ended = not self.position.cut_short
            self.terminations = dict.fromkeys(self.agents, ended)
            self.truncations = dict.fromkeys(self.agents, not ended)
            self.rewards = dict(zip(self.agents, self.position.scores, strict=True))
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return render(self.position, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _settle(self, position: Position) -> None:
        """Play chance, up to the next decision."""
        while position.mover < 0 and not position.over:
            position = position.after(
                *self._rules.random_actions(position.state[None], self._stream)
            )
        self.position = position
        self.agent_selection = self.possible_agents[max(position.mover, 0)]

    def _observations(self) -> Any:
        masks = list(map(spaces.MultiBinary, self.game.parts))
        return spaces.Dict(
            observation=observation_space(self.game),
            action_mask=spaces.Tuple(masks) if masks[1:] else masks[0],
        )
