"""The built-in games, and loading a game by name or from a file."""
