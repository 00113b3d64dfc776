"""The built-in games, and loading a game by name or from a file."""

from sparring.games.grids import square_symmetries
from sparring.games.loading import BUILT_IN, as_game, load_game, new_game, option_defaults

__all__ = ["BUILT_IN", "as_game", "load_game", "new_game", "option_defaults", "square_symmetries"]
