"""What can be set for any run. Each learner adds settings and defaults of its own."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparring.errors import SparringError, unknown
from sparring.machine import memory_limit
from sparring.rules import Game

Fraction = Annotated[float, Field(ge=0, le=1)]

LIBRARY_BYTES = 500 << 20
_MOVES_A_CORE_MINUTE = 500_000
_CORES_A_GPU = 32  # in choosing the size of the network


class Budget(BaseModel):
    """The clock, or else a fixed amount of work."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    minutes: float = Field(gt=0, le=525_600)
    iterations: int | None = Field(None, ge=1, le=10_000_000)
    moves: int = Field(16_384, ge=1, le=10_000_000)

    @property
    def budget(self) -> tuple[str, float]:
        """The count in a run's progress that ends it, and at what."""
        return ("iteration", self.iterations) if self.iterations else ("seconds", 60 * self.minutes)

    def core_minutes(self, threads: int, gpu: bool = False) -> float:
        """An iteration's work is fixed, so there the machine does not add to it."""
        if self.iterations:
            return self.iterations * self.moves / _MOVES_A_CORE_MINUTE
        return self.minutes * (threads + _CORES_A_GPU * gpu)

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            name = ".".join(map(str, first["loc"]))
            if first["type"] == "extra_forbidden":
                raise unknown(f"{values['learner']} setting", name, cls.model_fields) from None
            raise SparringError(f"Setting {name}={first['input']!r}: {first['msg']}.") from None


class Settings(Budget):
    """docs/training.md says what each one does."""

    learner: str
    seed: int = Field(0, ge=0, lt=2**63)
    batch_size: int = Field(2048, ge=1, le=1_000_000)
    learning_rate: float = Field(ge=0)

    def changes_for(self, larger: Self, mostly_ahead: bool) -> dict[str, Any]:
        """What a run takes over, beside the budget, from the settings for a larger one."""
        return {}


class GameSettings(Settings):
    features: int = Field(ge=0, le=16_384)
    width: int = Field(ge=1, le=4096)
    blocks: int = Field(ge=0, le=64)

    @classmethod
    def choose(cls, game: Game, threads: int, asked: Mapping[str, Any], gpu: bool = False) -> Self:
        """The settings asked for; for the rest, what the game suggests, or else the defaults."""
        budget = Budget.read({name: asked[name] for name in Budget.model_fields if name in asked})
        suggested = {
            name: game.settings[name] for name in game.settings if name in cls.model_fields
        }
        settings = cls.read({**cls.defaults(game, threads, budget, gpu), **suggested, **asked})
        settings.require_fit(game)
        if (needed := settings.memory_needed(game)) > (available := memory_limit()):
            raise SparringError(
                f"These settings need about {needed / 1e9:,.1f} GB of memory, and there are "
                f"{available / 1e9:,.1f}. Choose fewer games at once, or a smaller network."
            )
        return settings

    @classmethod
    def defaults(cls, game: Game, threads: int, budget: Budget, gpu: bool) -> dict[str, Any]:
        """Those that follow from the game, the cores and the budget."""
        raise NotImplementedError

    def require_fit(self, game: Game) -> None:
        """Raise if this game cannot be learned so."""
        raise NotImplementedError

    def memory_needed(self, game: Game) -> int:
        """A rough estimate of a run's peak, in bytes."""
        raise NotImplementedError

    def network_bytes(self, inputs: int, outputs: int) -> int:
        """With its optimiser, and a batch passing through it."""
        layers = [
            inputs,
            self.features or self.width,
            *[self.width] * (2 * self.blocks + 1),
            outputs,
        ]
        parameters = sum(a * b for a, b in pairwise(layers))
        return 40 * parameters + 16 * self.batch_size * sum(layers)
