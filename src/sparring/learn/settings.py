"""What can be set for a run, and the defaults that follow from the game and the budget."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparring.errors import SparringError, unknown
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey

Fraction = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """docs/training.md says what each one does."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # The budget: the clock, or else a fixed amount of work.
    minutes: float = Field(gt=0, le=525_600)
    iterations: int | None = Field(None, ge=1, le=10_000_000)
    moves: int = Field(16_384, ge=1, le=10_000_000)
    seed: int = Field(0, ge=0, lt=2**63)

    # The network.
    width: int = Field(ge=1, le=4096)
    blocks: int = Field(ge=0, le=64)
    features: int = Field(ge=0, le=16_384)
    precision: Literal["auto", "int8", "fp32"] = "auto"

    # Self-play.
    slots: int = Field(ge=1, le=1_000_000)
    simulations: int = Field(ge=1, le=100_000)
    opening: int = Field(ge=0, le=1_000_000)
    noise: Fraction = 0.2
    wander: Fraction = 0.3
    trace: Fraction = 0.8

    # Learning.
    window: int = Field(ge=1, le=1_000_000_000)
    batch_size: int = Field(1024, ge=1, le=1_000_000)
    reuse: float = Field(3, gt=0, le=1000)
    learning_rate: float = Field(0.008, ge=0)

    @property
    def budget(self) -> tuple[str, float]:
        """The count in a run's progress that ends it, and at what."""
        return ("iteration", self.iterations) if self.iterations else ("seconds", 60 * self.minutes)


def choose_settings(game: Game, threads: int, asked: Mapping[str, Any]) -> Settings:
    """The settings asked for, with defaults for the rest."""
    typical = survey(rules_of(game))
    smallest = {"width": 1, "blocks": 0, "features": 0, "slots": 1, "simulations": 1, "opening": 0}
    budget = _validate({**smallest, "window": 1, **asked})
    # In core-minutes. An iteration's work is fixed, so the threads do not add to it.
    work = budget.iterations * budget.moves / 500_000 if budget.iterations else budget.minutes * threads
    width, blocks, features = next(size for most, size in _NETWORKS if work <= most)
    row_bytes = 8 * game.words + 5 * game.mask_size + 4 * game.seats + 16
    defaults = {
        "width": width,
        "blocks": blocks,
        "features": features,
        "slots": min(256 * threads, max(1, budget.moves // math.ceil(typical.length))),
        "simulations": int(min(max(32, 12 * math.sqrt(typical.branching)), 200)),
        "opening": round(0.6 * typical.length),
        "window": min(1_000_000, _WINDOW_BYTES // row_bytes),
    }
    return _validate({**defaults, **asked})


_WINDOW_BYTES = 200 << 20  # merging holds about three copies for a moment

# Up to so many core-minutes: (width, blocks, features).
_NETWORKS = [(4, (64, 2, 256)), (20, (96, 2, 512)), (120, (160, 3, 768)), (math.inf, (256, 4, 1024))]


def _validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            raise unknown("setting", name, Settings.model_fields) from None
        raise SparringError(f"Setting {name}={first['input']!r}: {first['msg']}.") from None
