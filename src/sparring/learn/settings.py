"""What can be set for any run. Each learner adds settings and defaults of its own."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparring.errors import SparringError, unknown

Fraction = Annotated[float, Field(ge=0, le=1)]

USUAL_BATCH = 2048
_MOVES_A_CORE_MINUTE = 500_000
_SLOWDOWN = 8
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

    def slowed(self, is_slow: bool) -> Self:
        """The budget in which compiled rules would play as much as ones that run as Python."""
        return self.model_copy(update={"minutes": self.minutes / _SLOWDOWN}) if is_slow else self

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
    batch_size: int = Field(USUAL_BATCH, ge=1, le=1_000_000)
    learning_rate: float = Field(ge=0)

    def changes_for(self, larger: Self, mostly_ahead: bool) -> dict[str, Any]:
        """What a run takes over, beside the budget, from the settings for a larger one."""
        return {}
