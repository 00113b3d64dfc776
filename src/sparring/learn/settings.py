"""What can be set for a run, and the defaults that follow from the game and the budget."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparring.errors import SparringError, unknown
from sparring.learn.memory import row_bytes
from sparring.machine import memory_limit
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.search import tree_bytes

Fraction = Annotated[float, Field(ge=0, le=1)]

_MOVES_A_CORE_MINUTE = 500_000
_SLOTS_A_THREAD = 192
_LIBRARY_BYTES = 500 << 20
_WINDOW_BYTES = 500 << 20

# For a budget of up to so many core-minutes: (features, width, blocks).
_NETWORKS = [
    (4, (256, 64, 2)),
    (20, (512, 80, 2)),
    (120, (768, 160, 3)),
    (math.inf, (1024, 256, 4)),
]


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
    wander: Fraction = 0.1
    trace: Fraction = 0.9

    # Learning.
    window: int = Field(ge=1, le=1_000_000_000)
    batch_size: int = Field(2048, ge=1, le=1_000_000)
    reuse: float = Field(3.5, gt=0, le=1000)
    learning_rate: float = Field(0.012, ge=0)

    @property
    def budget(self) -> tuple[str, float]:
        """The count in a run's progress that ends it, and at what."""
        return ("iteration", self.iterations) if self.iterations else ("seconds", 60 * self.minutes)


def choose_settings(game: Game, threads: int, asked: Mapping[str, Any]) -> Settings:
    """The settings asked for, with defaults for the rest."""
    typical = survey(rules_of(game))
    derived = ("features", "width", "blocks", "slots", "simulations", "opening", "window")
    budget = _validate({**dict.fromkeys(derived, 1), **asked})
    # In core-minutes. An iteration's work is fixed, so the threads do not add to it.
    work = budget.minutes * threads
    if budget.iterations:
        work = budget.iterations * budget.moves / _MOVES_A_CORE_MINUTE
    features, width, blocks = next(size for most, size in _NETWORKS if work <= most)
    # Few enough games at once that most of them end within an iteration of fixed work.
    finishable = budget.moves // math.ceil(typical.length) if budget.iterations else math.inf
    defaults = {
        "width": width,
        "blocks": blocks,
        "features": features,
        "slots": max(1, min(_SLOTS_A_THREAD * threads, finishable)),
        "simulations": round(min(max(20, 8 * math.sqrt(typical.branching)), 200)),
        "opening": round(0.6 * typical.length),
        "window": min(int(max(100_000, 40_000 * work)), _WINDOW_BYTES // row_bytes(game)),
    }
    settings = _validate({**defaults, **asked})
    if (needed := memory_needed(game, settings)) > (available := memory_limit()):
        raise SparringError(
            f"These settings need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{available / 1e9:,.1f}. Lower slots, simulations, window or the network's size."
        )
    return settings


def memory_needed(game: Game, settings: Settings) -> int:
    """A rough estimate of a run's peak, in bytes."""
    in_flight = settings.slots * math.ceil(survey(rules_of(game)).length)
    logged = 3 * (in_flight + (settings.moves if settings.iterations else settings.window // 8))
    examples = logged * (8 * game.words + 5 * game.mask_size + 8 * game.seats + 8)
    layers = [
        game.observation_size,
        settings.features,
        *[settings.width] * (2 * settings.blocks + 1),
        game.mask_size,
    ]
    parameters = sum(inputs * outputs for inputs, outputs in pairwise(layers))
    network = 40 * parameters + 16 * settings.batch_size * sum(layers)
    trees = settings.slots * tree_bytes(game, settings.simulations)
    return _LIBRARY_BYTES + settings.window * row_bytes(game) + examples + network + trees


def _validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            raise unknown("setting", name, Settings.model_fields) from None
        raise SparringError(f"Setting {name}={first['input']!r}: {first['msg']}.") from None
