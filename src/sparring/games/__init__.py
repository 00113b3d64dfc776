"""The built-in games, and loading a game by name or from a file."""

from sparring.games.loading import BUILT_IN, load_game, option_defaults

__all__ = ["BUILT_IN", "load_game", "option_defaults"]
