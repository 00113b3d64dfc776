"""English checkers. Black moves first."""

from sparring.games.draughts import variant

game = variant("checkers", "English checkers: men capture forwards, and kings step.", russian=False)
