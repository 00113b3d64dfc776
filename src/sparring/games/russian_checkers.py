"""Russian checkers. White moves first."""

from sparring.games.draughts import variant

game = variant(
    "russian-checkers", "Russian checkers: men capture backwards too, and kings fly.", russian=True
)
