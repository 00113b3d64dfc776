"""Checkers games in Portable Draughts Notation: reading, judging and writing them."""

from sparring.apps.pdn.mistakes import Mistake
from sparring.apps.pdn.review import ReviewedGame, annotated, read_text, review
from sparring.apps.pdn.variants import GAME_TYPES
from sparring.apps.pdn.writing import game_text

__all__ = ["GAME_TYPES", "Mistake", "ReviewedGame", "annotated", "game_text", "read_text", "review"]
