"""AlphaZero's settings, and the defaults that follow from the game and the budget."""

import math
from typing import Any, Literal, Self

from pydantic import Field

from sparring.learn.alphazero.memory import row_bytes
from sparring.learn.settings import LIBRARY_BYTES, Budget, Fraction, GameSettings
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import require_searchable, tree_bytes

_SLOTS_A_THREAD = 192, 1024  # without a GPU, and with one
_LONGEST_OPENING = 24  # later positions of a random game are like none that players reach
_WINDOW_BYTES = 500 << 20

# For a budget of up to so many core-minutes: (features, width, blocks).
_NETWORKS = [
    (4, (512, 64, 1)),
    (20, (640, 80, 2)),
    (120, (1024, 128, 3)),
    (math.inf, (1024, 256, 4)),
]


class AlphaZeroSettings(GameSettings):
    precision: Literal["auto", "int8", "fp32"] = "auto"

    # Self-play.
    slots: int = Field(ge=1, le=1_000_000)
    simulations: int = Field(ge=1, le=100_000)
    opening: int = Field(ge=0, le=1_000_000)
    noise: Fraction = 0.2
    wander: Fraction = 0.15
    trace: Fraction = 0.85

    # Learning.
    window: int = Field(ge=1, le=1_000_000_000)
    reuse: float = Field(3.5, gt=0, le=1000)

    @classmethod
    def defaults(cls, game: Game, threads: int, budget: Budget, gpu: bool) -> dict[str, Any]:
        typical, work = survey(rules_of(game)), budget.core_minutes(threads, gpu)
        features, width, blocks = next(size for most, size in _NETWORKS if work <= most)
        # Few enough games at once that most of them end within an iteration of fixed work.
        finishable = budget.moves // math.ceil(typical.length) if budget.iterations else math.inf
        return {
            "features": features,
            "width": width,
            "blocks": blocks,
            "learning_rate": 0.012,
            "slots": max(1, min(_SLOTS_A_THREAD[gpu] * threads, finishable)),
            "simulations": round(min(max(20, 8 * math.sqrt(typical.branching)), 200)),
            "opening": min(round(0.85 * typical.length), _LONGEST_OPENING),
            "window": min(int(max(100_000, 40_000 * work)), _WINDOW_BYTES // row_bytes(game)),
        }

    def require_fit(self, game: Game) -> None:
        require_searchable(game)

    def memory_needed(self, game: Game) -> int:
        in_flight = self.slots * math.ceil(survey(rules_of(game)).length)
        logged = 3 * (in_flight + (self.moves if self.iterations else self.window // 8))
        examples = logged * (8 * game.words + 5 * game.mask_size + 8 * game.seats + 8)
        network = self.network_bytes(game.observation_size, game.mask_size)
        trees = self.slots * tree_bytes(game, self.simulations)
        return LIBRARY_BYTES + self.window * row_bytes(game) + examples + network + trees

    def changes_for(self, larger: Self, mostly_ahead: bool) -> dict[str, Any]:
        # A new network must catch up first, which pays only if most of the budget is still ahead.
        grows = larger.width > self.width and mostly_ahead
        network = larger.model_dump(include={"features", "width", "blocks"}) if grows else {}
        return network | {"window": max(self.window, larger.window)}
