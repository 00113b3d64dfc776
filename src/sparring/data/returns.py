"""N-step returns, as a replay buffer's hook."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.data.arrays import to_numpy
from sparring.data.batch import Batch
from sparring.data.replay import ReplayBuffer
from sparring.native import Array


@dataclass(frozen=True)
class NStepReturns:
    """Adds up to `steps` discounted rewards from each row on, within its episode.

    It needs `reward`, and `terminated` or `done`, and adds three fields:

    - `returns`: that sum, plus the value of what follows if `value` is given;
    - `last`: the index of the last step in the sum;
    - `bootstrap`: the discount on the value of what follows that step, 0 after a real ending.

    `value(steps)` estimates the value of the state after each of those stored steps. Where a
    row holds several environments, the three fields get that axis too.
    """

    steps: int
    discount: float = 0.99
    value: Callable[[Batch], Any] | None = None

    def __post_init__(self) -> None:
        if self.steps < 1 or not 0 <= self.discount <= 1:
            raise ValueError("N-step returns need at least 1 step, and a discount from 0 to 1.")

    def __call__(self, rows: Batch, buffer: ReplayBuffer, indices: Array) -> Batch:
        for name in rows.keys() & {"returns", "last", "bootstrap"}:
            raise ValueError(f"N-step returns would overwrite the field {name!r}.")
        if "reward" not in rows or not rows.keys() & {"terminated", "done"}:
            raise ValueError("N-step returns need the fields `reward`, and `terminated` or `done`.")
        shape, first, environment = _starts(buffer, indices)
        returns, last, taken = self._sum_rewards(buffer, first, environment)

        bootstrap = np.where(_really_ended(buffer, last, environment), 0, self.discount**taken)
        if self.value is not None and len(open_ended := np.flatnonzero(bootstrap)):
            fields = [name for name, _ in rows.items() if name in buffer]
            steps = _steps(buffer, fields, last[open_ended], _among(environment, open_ended))
            values = to_numpy(self.value(steps)).reshape(returns[open_ended].shape)
            returns[open_ended] += (values.T * bootstrap[open_ended]).T

        stored = buffer["reward"].dtype
        dtype = stored if stored.kind == "f" else np.float64
        rows.returns = returns.astype(dtype).reshape(shape + returns.shape[1:])
        rows.last = last.reshape(shape)
        rows.bootstrap = bootstrap.astype(dtype).reshape(shape)
        return rows

    def _sum_rewards(
        self, buffer: ReplayBuffer, first: Array, environment: Array | None
    ) -> tuple[Array, Array, Array]:
        """From each first step: the discounted sum, the slot of its last step, and its length."""
        returns = _field(buffer, "reward", first, environment).astype(np.float64)
        last, taken, going = first.copy(), np.ones(len(first)), np.arange(len(first))
        for step in range(1, min(self.steps, len(buffer))):
            going = going[buffer.continues(last[going], _among(environment, going))]
            last[going] = buffer.later(last[going])
            rewards = _field(buffer, "reward", last[going], _among(environment, going))
            returns[going] += self.discount**step * rewards.astype(np.float64)
            taken[going] += 1
        return returns, last, taken


def _starts(buffer: ReplayBuffer, indices: Array) -> tuple[tuple[int, ...], Array, Array | None]:
    """The shape of the returns; for each, its slot, and its environment if a row has several."""
    count = buffer.environments_in_row
    if count == 1:
        return indices.shape, indices.ravel(), None
    return (*indices.shape, count), indices.repeat(count), np.tile(np.arange(count), indices.size)


def _among(environment: Array | None, chosen: Array) -> Array | None:
    return None if environment is None else environment[chosen]


def _field(buffer: ReplayBuffer, name: str, slots: Array, environment: Array | None) -> Any:
    column = buffer[name]
    if environment is None:
        return column[slots]
    _require_axis(name, column, buffer.environments_in_row)
    return column[slots, environment]


def _steps(
    buffer: ReplayBuffer, names: list[str], slots: Array, environment: Array | None
) -> Batch:
    """Stored steps, each of one environment."""
    if environment is None:
        return buffer[slots]
    return Batch({name: _field(buffer, name, slots, environment) for name in names})


def _require_axis(name: str, column: Batch | Array, environments: int) -> None:
    if isinstance(column, Batch):
        for inner, field in column.items():
            _require_axis(f"{name}.{inner}", field, environments)
    elif column.shape[1:2] != (environments,):
        raise ValueError(
            f"By its end flags a row holds {environments} environments, "
            f"but field {name!r} has shape {column.shape[1:]} in each row."
        )


def _really_ended(buffer: ReplayBuffer, indices: Array, environment: Array | None) -> Array:
    """Whether each step ended its episode, and not merely by a time limit.

    A game that `Env` has `cut_short` did end: it is scored as a draw, and its row shows a new game.
    """
    if "terminated" in buffer:
        return buffer.flag("terminated", indices, environment)
    done = buffer.flag("done", indices, environment)
    return done & ~buffer.flag("truncated", indices, environment)
