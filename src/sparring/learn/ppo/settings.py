"""PPO's settings and defaults."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from sparring.errors import SparringError, unknown
from sparring.learn.settings import LIBRARY_BYTES, Budget, Fraction, GameSettings
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

_PLIES_A_BATCH = 40_000
_EVERY_PART = "all"


class PpoSettings(GameSettings):
    method: Literal["ppo", "reinforce"] = "ppo"
    network: Literal["mlp", "lstm"] = "mlp"
    shared: bool = True  # one network for all seats

    episodes: int = Field(ge=1, le=10_000_000)
    epochs: int = Field(1, ge=1, le=100)
    clip: float = Field(0.2, gt=0)
    trace: Fraction = 0.8
    novelty: float = Field(0.0, ge=0)
    entropy: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)  # by part

    @field_validator("entropy", mode="before")
    @classmethod
    def _by_part(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {_EVERY_PART: value}

    @classmethod
    def defaults(cls, game: Game, threads: int, budget: Budget, gpu: bool) -> dict[str, Any]:
        work = budget.core_minutes(threads, gpu)
        plies = min(_PLIES_A_BATCH, budget.moves) if budget.iterations else _PLIES_A_BATCH
        return {
            "features": 0,
            "width": 64 if work <= 4 else 96 if work <= 20 else 192,
            "blocks": 2,
            "learning_rate": 0.003,
            "episodes": max(16, round(plies / survey(rules_of(game)).length)),
        }

    def entropy_weights(self, game: Game) -> list[float]:
        """For each part of a move."""
        return [
            self.entropy.get(part.name, self.entropy.get(_EVERY_PART, part.entropy))
            for part in game.named_parts
        ]

    def require_fit(self, game: Game) -> None:
        names = {part.name for part in game.named_parts}
        for name in self.entropy.keys() - names - {_EVERY_PART}:
            raise unknown("part of a move", name, names)
        if self.network == "lstm" and not game.observation_dtype:
            raise SparringError(
                f"network=lstm needs an observation in named sections, which {game.name} lacks. "
                "Choose from: mlp."
            )

    def memory_needed(self, game: Game) -> int:
        views = game.seats if game.hidden else 1
        rows = self.episodes * math.ceil(survey(rules_of(game)).length)
        row = 4 * views * game.observation_size + 5 * game.mask_size + 24 * len(game.parts)
        networks = game.hidden + (1 if self.shared else game.seats)
        network = self.network_bytes(views * game.observation_size, game.mask_size)
        return LIBRARY_BYTES + 3 * rows * row + networks * network
