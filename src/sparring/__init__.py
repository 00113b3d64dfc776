"""Write a turn-based game's rules in plain Python; get a strong agent by self-play."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparring.envs.batched import Env
    from sparring.errors import SparringError
    from sparring.games.grids import square_symmetries
    from sparring.games.loading import load_game
    from sparring.learn.agent import Agent
    from sparring.learn.arena import match
    from sparring.learn.checking import check
    from sparring.learn.export import export
    from sparring.learn.training import train
    from sparring.rules import CHANCE, DEAL, Game, Grid, Part, Position
    from sparring.rules.playouts import playouts

__all__ = [
    "CHANCE",
    "DEAL",
    "Agent",
    "Env",
    "Game",
    "Grid",
    "Part",
    "Position",
    "SparringError",
    "check",
    "export",
    "load_game",
    "match",
    "playouts",
    "square_symmetries",
    "train",
]

# Loaded on first use, so that `sparring --help` and `sparring.data` pay for none of it.
_HOMES = {
    "Agent": "learn.agent",
    "Env": "envs.batched",
    "SparringError": "errors",
    "check": "learn.checking",
    "export": "learn.export",
    "load_game": "games.loading",
    "match": "learn.arena",
    "playouts": "rules.playouts",
    "square_symmetries": "games.grids",
    "train": "learn.training",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    return getattr(import_module(f"sparring.{_HOMES.get(name, 'rules')}"), name)
