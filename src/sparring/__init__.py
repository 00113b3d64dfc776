"""Write a turn-based game's rules in plain Python; get a strong agent by self-play."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparring.apps.gym import GymEnv as GymEnv
    from sparring.apps.gym import GymVectorEnv as GymVectorEnv
    from sparring.envs.batched import Env
    from sparring.errors import SparringError
    from sparring.games.loading import load_game
    from sparring.games.squares import square_symmetries
    from sparring.learn.agent import Agent
    from sparring.learn.arena import match, record
    from sparring.learn.preflight import check
    from sparring.rules import CHANCE, DEAL, EVERYONE, Game, Grid, Part, Position, Secrets, View
    from sparring.rules.playouts import playouts
    from sparring.runs.export import export
    from sparring.terminal.front import exploit, solve, study, train

# Without GymEnv and GymVectorEnv, so that `from sparring import *` needs no extra.
__all__ = [
    "CHANCE",
    "DEAL",
    "EVERYONE",
    "Agent",
    "Env",
    "Game",
    "Grid",
    "Part",
    "Position",
    "Secrets",
    "SparringError",
    "View",
    "check",
    "exploit",
    "export",
    "load_game",
    "match",
    "playouts",
    "record",
    "solve",
    "square_symmetries",
    "study",
    "train",
]

# Loaded on first use, so that `sparring --help` and `sparring.data` pay for none of it.
_HOMES = {
    "Agent": "learn.agent",
    "Env": "envs.batched",
    "GymEnv": "apps.gym",
    "GymVectorEnv": "apps.gym",
    "SparringError": "errors",
    "check": "learn.preflight",
    "exploit": "terminal.front",
    "export": "runs.export",
    "load_game": "games.loading",
    "match": "learn.arena",
    "playouts": "rules.playouts",
    "record": "learn.arena",
    "solve": "terminal.front",
    "square_symmetries": "games.squares",
    "study": "terminal.front",
    "train": "terminal.front",
}


def __getattr__(name: str) -> Any:
    if name not in __all__ and name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(import_module(f"sparring.{_HOMES.get(name, 'rules')}"), name)
