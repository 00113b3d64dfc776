"""The settings of magnetic mirror descent, and their defaults."""

from typing import Any, ClassVar

from pydantic import Field

from sparring.errors import SparringError
from sparring.learn.settings import Budget, Fraction
from sparring.learn.sizing import GameSettings
from sparring.nets.model import Model
from sparring.rules import Game

_BATCH_BYTES = 64 << 20


class MmdSettings(GameSettings):
    memory: bool = False

    nodes: int = Field(ge=1, le=100_000_000)
    exploration: Fraction = 0.05
    trace: Fraction = 0.9

    # Each in standard deviations of the results.
    magnet: float = Field(0.2, ge=0)
    temperature: float = Field(0.06, ge=0)

    averaging: float = Field(0.04, gt=0, le=1)

    shrinkable: ClassVar[dict[str, int]] = {"nodes": 256, "batch_size": 64}

    @classmethod
    def defaults(
        cls, game: Game, threads: int, budget: Budget, gpu: bool, network: str
    ) -> dict[str, Any]:
        work = budget.core_minutes(threads, gpu)
        nodes = min(
            budget.moves if budget.iterations else 32_768, _BATCH_BYTES // _node_bytes(game)
        )
        return {
            "features": 0,
            "width": 64 if work <= 4 else 128 if work <= 40 else 256,
            "blocks": 1,
            "learning_rate": 0.025,
            "nodes": max(nodes, 64),
        }

    def require_fit(self, model: Model) -> None:
        if model.sequential or len(model.game.parts) > 1:
            raise SparringError(
                "Only learner=ppo can teach that network, or moves of so many parts."
            )

    def memory_needed(self, model: Model, threads: int) -> int:
        game = model.game
        critic = game.seats * (game.observation_size + game.mask_size)
        critic *= 40 * self.width + 12 * self.batch_size
        return super().memory_needed(model, threads) + critic + 3 * self.nodes * _node_bytes(game)


def _node_bytes(game: Game) -> int:
    return 16 * game.words + 14 * game.mask_size + 8 * game.outcomes + 20 * game.seats + 100
