"""The settings of magnetic mirror descent, and their defaults."""

from typing import Any, ClassVar

from pydantic import Field

from sparring.errors import SparringError
from sparring.learn.settings import Budget, Fraction
from sparring.learn.sizing import GameSettings
from sparring.nets.model import Model
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.game_tree import is_walkable
from sparring.rules.survey import survey

_NODES, _BATCH_BYTES = 32_768, 64 << 20
_FEWEST_GAMES = 192  # in a batch


class MmdSettings(GameSettings):
    memory: bool = False

    nodes: int = Field(ge=1, le=100_000_000)
    exploration: Fraction
    trace: Fraction = 0.8

    # Each in standard deviations of the results.
    magnet: float = Field(ge=0)
    temperature: float = Field(ge=0)

    momentum: float = Field(ge=0, lt=1)
    averaging: Fraction

    shrinkable: ClassVar[dict[str, int]] = {"nodes": 256, "batch_size": 64}

    @classmethod
    def defaults(
        cls, game: Game, threads: int, budget: Budget, gpu: bool, network: str
    ) -> dict[str, Any]:
        work = budget.core_minutes(threads, gpu)
        rules = rules_of(game)
        # Each ply of a tree has a cost of its own, which too few games would not repay.
        fewest = min(int(_FEWEST_GAMES * survey(rules).length), _NODES)
        nodes = budget.moves if budget.iterations else max(rules.affordable(_NODES), fewest)
        nodes = min(nodes, _BATCH_BYTES // _node_bytes(game))
        # What they cost adds up over a game, and the more turns a seat has, the less one matters.
        turns = max(2.0, survey(rules).length / game.seats - 1)
        is_small = is_walkable(rules, _NODES)  # so that a step has no noise
        return {
            "features": 0,
            "width": 64 if work <= 4 else 128 if work <= 40 else 256,
            "blocks": 1 if is_small else 2,
            "learning_rate": 0.025 if is_small else 0.01,
            "averaging": 0.01 if is_small else 0.03,
            "exploration": min(0.05, 0.3 / turns),
            "momentum": 0.5 if is_small else 0.9,
            "magnet": 0.4 / turns,
            "temperature": 0.12 / turns,
            "nodes": max(nodes, 64),
        }

    def require_fit(self, model: Model) -> None:
        if model.sequential or len(model.game.parts) > 1:
            raise SparringError(
                "Only learner=ppo can teach that network, or moves of so many parts."
            )

    def memory_needed(self, model: Model, threads: int) -> int:
        return super().memory_needed(model, threads) + 3 * self.nodes * _node_bytes(model.game)


def _node_bytes(game: Game) -> int:
    return 16 * game.words + 14 * game.mask_size + 8 * game.outcomes + 20 * game.seats + 100
