"""PPO's settings and defaults."""

import math
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from sparring.errors import unknown
from sparring.learn.settings import Budget, Fraction
from sparring.learn.sizing import LIBRARY_BYTES, GameSettings, usual_opening
from sparring.nets.model import Model
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

FEWEST_EPISODES = 16
_PLIES_A_BATCH, _ROLLOUT_BYTES = 40_000, 64 << 20
_EVERY_PART = "all"


class PpoSettings(GameSettings):
    method: Literal["ppo", "reinforce"] = "ppo"
    shared: bool = True  # one network for all seats

    memory: bool = False

    opening: int = Field(0, ge=0, le=1_000_000)
    episodes: int = Field(ge=1, le=10_000_000)
    epochs: int = Field(1, ge=1, le=100)
    clip: float = Field(0.2, gt=0)
    trace: Fraction = 0.8
    novelty: float = Field(0.0, ge=0)
    entropy: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)  # by part

    shrinkable: ClassVar[dict[str, int]] = {"episodes": 2, "batch_size": 64}

    @field_validator("entropy", mode="before")
    @classmethod
    def _by_part(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {_EVERY_PART: value}

    @classmethod
    def defaults(
        cls, game: Game, threads: int, budget: Budget, gpu: bool, network: str
    ) -> dict[str, Any]:
        work, length = budget.core_minutes(threads, gpu), survey(rules_of(game)).length
        plies = rules_of(game).affordable(_PLIES_A_BATCH)
        plies = min(plies, budget.moves) if budget.iterations else plies
        width = 64 if work <= 4 else 96 if work <= 20 else 192
        return {
            "features": 0,
            "width": width,
            "blocks": 2,
            "learning_rate": 0.003,
            # Without them self-play settles into one line. With secrets, they would mislead.
            "opening": 0 if game.hidden or game.seats == 1 else usual_opening(game),
            "episodes": max(FEWEST_EPISODES, min(round(plies / length), roomy_episodes(game))),
        }

    def entropy_weights(self, game: Game) -> list[float]:
        """For each part of a move."""
        return [
            self.entropy.get(part.name, self.entropy.get(_EVERY_PART, part.entropy))
            for part in game.named_parts
        ]

    def require_fit(self, model: Model) -> None:
        names = {part.name for part in model.game.named_parts}
        for name in self.entropy.keys() - names - {_EVERY_PART}:
            raise unknown("part of a move", name, names)

    def memory_needed(self, model: Model, threads: int) -> int:
        game = model.game
        rows = self.episodes * math.ceil(survey(rules_of(game)).length)
        playing = self.episodes * (4 * game.observation_size + 20 * game.mask_size)
        policies = self.network_bytes(model.cost, game.mask_size) * (
            1 if self.shared else game.seats
        )
        views = game.seats * game.observation_size if game.hidden else 0  # the critic's inputs
        critic = views * (40 * self.width + 12 * self.batch_size)
        return LIBRARY_BYTES + 3 * rows * _row_bytes(game) + playing + policies + critic


def roomy_episodes(game: Game) -> int:
    """The most games whose moves take only a moderate amount of memory."""
    return int(_ROLLOUT_BYTES / _row_bytes(game) / survey(rules_of(game)).length)


def _row_bytes(game: Game) -> int:
    """What a move takes in a batch of games."""
    return 8 * game.words + game.mask_size + 18 * len(game.parts) + 8 * game.seats + 24
