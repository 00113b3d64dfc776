"""Gymnasium environments in which the learner has one seat, and any players have the others."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparring.errors import SparringError, unknown

try:
    import gymnasium
except ModuleNotFoundError:
    raise SparringError(
        'GymEnv and GymVectorEnv need the gymnasium extra: pip install ".[gymnasium]" in a clone.'
    ) from None
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from sparring.apps.versus import Opponents, Versus
from sparring.envs import spaces
from sparring.envs.batched import checked_actions
from sparring.envs.rendering import RENDER_MODES, checked_render_mode, render
from sparring.games.loading import as_game
from sparring.native import Array
from sparring.rules import Game, Position

type Info = dict[str, Any]

_METADATA = {"render_modes": RENDER_MODES, "render_fps": 1}


class GymEnv(gymnasium.Env[Array, Any]):
    """One game. The reward is the learner's result, at the end. An illegal action is an error.

    `opponent` is an agent for all the other seats, or a list with one for each, in seat order.
    Without a `seat`, the learner's is drawn for each episode. `threads` is for opponents' search.
    """

    metadata = _METADATA
    action_space: spaces.MaskedSpace

    def __init__(
        self,
        game: Game | str | Path,
        opponent: Opponents = "random",
        seat: int | None = None,
        *,
        render_mode: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._versus = Versus(as_game(game), 1, opponent, seat, threads)
        self.observation_space = spaces.observation_space(self.game)
        self.action_space = spaces.masked_space(self.game)
        self._early_sample: Any = None  # what `action_space.sample()` gave before `reset`

    @property
    def game(self) -> Game:
        return self._versus.game

    @property
    def position(self) -> Position:
        """The whole position, with whatever is hidden from the learner."""
        return self._versus.position(0)

    def action_masks(self) -> Array:
        """bool [actions], true if legal. For a move of several parts, their choices end to end."""
        return self._versus.legal[0]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._versus.restart(np.ones(1, bool), [self.np_random])
        self._early_sample = self.action_space.last_sample
        return self._show()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        if self._versus.over[0]:
            raise SparringError("The episode is over. Call `reset`.")
        actions, notes = self._checked(action)
        self._versus.step(actions, [self.np_random])
        reward, terminated, truncated = (each.item() for each in self._versus.outcomes())
        observation, info = self._show()
        return observation, reward, terminated, truncated, info | notes

    def render(self) -> Any:
        return render(self.position, self.render_mode)

    def _checked(self, action: Any) -> tuple[Array, Info]:
        """`check_env` samples, resets and only then steps, so that one sample may be redrawn."""
        rules, legal = self._versus.rules, self.action_masks()
        try:
            return checked_actions(rules, action, legal), {}
        except SparringError:
            if action is None or action is not self._early_sample:
                raise
        redrawn = self.action_space.draw(legal, self.np_random)
        return checked_actions(rules, redrawn, legal), {"redrawn_action": redrawn}

    def _show(self) -> tuple[Array, Info]:
        self.action_space.legal = legal = self.action_masks()
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": legal.astype(np.int8), "seat": int(self._versus.seats[0])}
        return self._versus.observe()[0], info


class GymVectorEnv(VectorEnv[Array, Array, Array]):
    """`games` of `GymEnv` at once. An opponent is asked for all the games in which it is to move.

    Game n of `reset(seed=s)` is that of a `GymEnv` with the seed s + n.
    """

    action_space: spaces.MaskedSpace

    def __init__(
        self,
        game: Game | str | Path,
        games: int = 1,
        opponent: Opponents = "random",
        seat: int | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self.autoreset_mode = _checked_autoreset_mode(autoreset_mode)
        self.metadata = _METADATA | {"autoreset_mode": self.autoreset_mode}
        self._versus = Versus(as_game(game), games, opponent, seat, threads)
        self.num_envs = games
        self.single_observation_space = spaces.observation_space(self.game)
        self.single_action_space = spaces.action_space(self.game)
        self.observation_space = batch_space(self.single_observation_space, games)
        self.action_space = spaces.masked_space(self.game, games)
        self._rngs = np.random.default_rng().spawn(games)

    @property
    def game(self) -> Game:
        return self._versus.game

    def action_masks(self) -> Array:
        """bool [games, actions]: see `GymEnv.action_masks`."""
        return self._versus.legal

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Array, Info]:
        """All the games, or those in `options["reset_mask"]`."""
        which, seeds = self._reset_mask(options or {}), self._seeds(seed)
        if isinstance(seed, int):
            super().reset(seed=seed)
        for row in np.flatnonzero(which).tolist():
            if seeds[row] is not None:
                self._rngs[row], _ = seeding.np_random(seeds[row])
        self._versus.restart(which, self._rngs)
        return self._show(which)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        versus, finals = self._versus, {}
        if self.autoreset_mode != AutoresetMode.NEXT_STEP and versus.over.any():
            raise SparringError(f"Game {versus.over.argmax()} is over. Call `reset` for it.")
        versus.step(checked_actions(versus.rules, actions, versus.legal), self._rngs)
        rewards, terminated, truncated = versus.outcomes()
        if self.autoreset_mode == AutoresetMode.SAME_STEP and versus.over.any():
            finals = self._finals()
            versus.restart(versus.over, self._rngs)
        observations, info = self._show(np.ones(self.num_envs, bool))
        return observations, rewards, terminated, truncated, info | finals

    def render(self) -> Any:
        positions = map(self._versus.position, range(self.num_envs))
        return tuple(render(position, self.render_mode) for position in positions)

    def _reset_mask(self, options: Info) -> Array:
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise SparringError(
                f"`reset_mask` must be bool ({self.num_envs},), not {mask.dtype} {mask.shape}."
            )
        return mask

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int):
            return range(seed, seed + self.num_envs)
        if np.array(seed).shape != (self.num_envs,):
            raise SparringError(f"`seed` must be an int, or a list of {self.num_envs}.")
        return seed

    def _show(self, which: Array) -> tuple[Array, Info]:
        self.action_space.legal = self.action_masks()
        if self.render_mode == "human":
            self.render()
        return self._versus.observe(), self._info(which)

    def _info(self, which: Array) -> Info:
        masks = self.action_masks().astype(np.int8)
        return _flagged({"action_mask": masks, "seat": self._versus.seats}, which)

    def _finals(self) -> Info:
        """The last observation and info of the games that have just ended."""
        over, seen = self._versus.over, self._versus.observe()
        observations = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over):
            observations[row] = seen[row].copy()
        return _flagged({"final_obs": observations, "final_info": self._info(over)}, over)


def _flagged(info: Info, which: Array) -> Info:
    """Beside each key, Gymnasium has `_key`: the games for which it holds."""
    return info | {f"_{key}": which.copy() for key in info}


def _checked_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise unknown("autoreset mode", str(mode), [each.value for each in AutoresetMode]) from None
