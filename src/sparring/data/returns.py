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

    `value(steps)` estimates the value of the state after each of those stored steps.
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
        rewards, last = buffer["reward"], indices.flatten()
        returns, taken = rewards[last].astype(np.float64), np.ones(len(last))
        going = np.arange(len(last))
        for step in range(1, min(self.steps, len(buffer))):
            going = going[buffer.continues(last[going])]
            last[going] = (last[going] + 1) % buffer.capacity
            returns[going] += self.discount**step * rewards[last[going]].astype(np.float64)
            taken[going] += 1

        bootstrap = np.where(_really_ended(buffer, last), 0, self.discount**taken)
        if self.value is not None and len(open_ended := np.flatnonzero(bootstrap)):
            values = to_numpy(self.value(buffer[last[open_ended]])).reshape(
                returns[open_ended].shape
            )
            returns[open_ended] += (values.T * bootstrap[open_ended]).T

        dtype = rewards.dtype if rewards.dtype.kind == "f" else np.float64
        rows.returns = returns.astype(dtype).reshape(indices.shape + rewards.shape[1:])
        rows.last = last.reshape(indices.shape)
        rows.bootstrap = bootstrap.astype(dtype).reshape(indices.shape)
        return rows


def _really_ended(buffer: ReplayBuffer, indices: Array) -> Array:
    """Whether each step ended its episode, and not merely by a time limit."""
    if "terminated" in buffer:
        return buffer.flag("terminated", indices)
    return buffer.flag("done", indices) & ~buffer.flag("truncated", indices)
