"""What can be set for any run. Each learner adds settings and defaults of its own."""

import math
from collections.abc import Container, Mapping
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparring.errors import SparringError, unknown
from sparring.machine import memory_limit
from sparring.rules import Game

Fraction = Annotated[float, Field(ge=0, le=1)]

LIBRARY_BYTES = 550 << 20
_MEMORY_SHARE = 0.5  # of the machine's, that defaults may take
_USUAL_BATCH, _USUAL_ROW_COST = 2048, 200_000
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
            raise _refusal(first) from None

    @classmethod
    def read_one(cls, name: str, value: Any) -> None:
        """Raise if this value is wrong, whatever the other settings are."""
        try:
            cls.model_validate({name: value})
        except ValidationError as error:
            for fault in error.errors():
                if fault["loc"][0] == name:
                    raise _refusal(fault) from None


def _refusal(fault: Mapping[str, Any]) -> SparringError:
    name = ".".join(map(str, fault["loc"]))
    return SparringError(f"Setting {name}={fault['input']!r}: {fault['msg']}.")


class Settings(Budget):
    """docs/training.md says what each one does."""

    learner: str
    seed: int = Field(0, ge=0, lt=2**63)
    batch_size: int = Field(_USUAL_BATCH, ge=1, le=1_000_000)
    learning_rate: float = Field(ge=0)

    def changes_for(self, larger: Self, mostly_ahead: bool) -> dict[str, Any]:
        """What a run takes over, beside the budget, from the settings for a larger one."""
        return {}


class GameSettings(Settings):
    features: int = Field(ge=0, le=16_384)
    width: int = Field(ge=1, le=4096)
    blocks: int = Field(ge=0, le=64)

    # Defaults that are halved in turn until a run fits in memory, each with its least.
    shrinkable: ClassVar[dict[str, int]] = {}

    @classmethod
    def choose(cls, game: Game, threads: int, asked: Mapping[str, Any], gpu: bool = False) -> Self:
        """The settings asked for; for the rest, what the game suggests, or else the defaults."""
        budget = Budget.read({name: asked[name] for name in Budget.model_fields if name in asked})
        suggested = {
            name: game.settings[name] for name in game.settings if name in cls.model_fields
        }
        settings = cls.read({**cls.defaults(game, threads, budget, gpu), **suggested, **asked})
        settings.require_fit(game)
        available = memory_limit()
        while settings.memory_needed(game, threads) > _MEMORY_SHARE * available:
            if (smaller := settings._halved(asked)) == settings:
                break
            settings = smaller
        if (needed := settings.memory_needed(game, threads)) > available:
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

    def memory_needed(self, game: Game, threads: int) -> int:
        """An estimate of a run's peak, in bytes."""
        raise NotImplementedError

    def network_bytes(self, inputs: int, outputs: int) -> int:
        """With its optimiser, and a batch passing through it."""
        layers = layer_sizes(inputs, self.features, self.width, self.blocks, outputs)
        return 40 * count_weights(layers) + self.batch_size * (12 * sum(layers) + 16 * outputs)

    def _halved(self, fixed: Container[str]) -> Self:
        sizes = {name: getattr(self, name) for name in self.shrinkable if name not in fixed}
        return self.model_copy(
            update={n: size // 2 for n, size in sizes.items() if size // 2 >= self.shrinkable[n]}
        )


def layer_sizes(inputs: int, features: int, width: int, blocks: int, outputs: int) -> list[int]:
    return [inputs, *[features] * bool(features), *[width] * (2 * blocks + 1), outputs]


def count_weights(layers: list[int]) -> int:
    return sum(inputs * outputs for inputs, outputs in pairwise(layers))


def affordable_batch(layers: list[int], core_minutes: float) -> int:
    """The usual rows in a gradient step, or fewer where a row costs so much that steps are scarce.

    An action costs far more than a weight, in the passes that mask and normalise the policy.
    """
    cost = count_weights(layers) + 20 * layers[0] + 100 * layers[-1]
    rows = _USUAL_BATCH * _USUAL_ROW_COST * max(1.0, core_minutes / 4) / cost
    return 2 ** int(math.log2(min(max(rows, 128), _USUAL_BATCH)))
