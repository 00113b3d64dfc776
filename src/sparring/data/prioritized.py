"""Prioritized replay (Schaul et al. 2016, the proportional kind)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sparring.data.arrays import to_numpy
from sparring.data.batch import Batch, Fields, as_rows
from sparring.data.replay import Process, ReplayBuffer
from sparring.data.sumtree import SumTree
from sparring.native import Array

_LARGEST = 1e100  # so that no sum of priorities overflows


class PrioritizedReplayBuffer(ReplayBuffer):
    """Samples a row in proportion to `priority ** alpha`; one of priority 0 is never sampled.

    Sampled rows gain the field `weight`: `(rows * probability) ** -beta`, over the largest such
    weight in the buffer. Raise `beta` towards 1 as training goes on.
    """

    _CHANGING = (*ReplayBuffer._CHANGING, "_tree")

    def __init__(
        self,
        capacity: int,
        process: Process | None = None,
        seed: int | None = 0,
        *,
        environments: int | None = None,
        alpha: float = 0.6,
        beta: float = 0.4,
    ) -> None:
        super().__init__(capacity, process, seed, environments=environments)
        if not (0 <= alpha < np.inf and 0 <= beta < np.inf):
            raise ValueError(
                f"alpha and beta cannot be negative, NaN or infinite: {alpha}, {beta}."
            )
        self._alpha, self.beta = float(alpha), float(beta)
        self._tree = SumTree(self.capacity)  # of priority ** alpha
        self._highest = 0.0  # weight that has been given so far

    @property
    def alpha(self) -> float:
        return self._alpha

    def add(self, batch: Fields, priorities: Any = None) -> Array:
        """Without priorities, rows get the highest so far, or 1, so that each is soon sampled."""
        batch = as_rows(batch)
        if "weight" in batch:
            raise ValueError(
                "Field 'weight' would be overwritten by the importance weights. Rename it."
            )
        with self.lock:
            if priorities is None:
                weights = np.full(len(batch), self._highest or 1.0)
            else:
                weights = self._weights(priorities, len(batch))
            indices = super().add(batch)
            self._assign(indices, weights[len(batch) - len(indices) :])
            return indices

    def update_priorities(self, indices: Any, priorities: Any) -> None:
        """Give rows new priorities: one each, or one for all."""
        with self.lock:
            indices = self._checked(indices).ravel()
            self._assign(indices, self._weights(priorities, len(indices)))

    def sample(self, count: int) -> tuple[Batch, Array]:
        with self.lock:
            fractions = self._draws.fractions(count, len(self))
            if not self._tree.total:
                raise ValueError("Cannot sample: every priority is 0.")
            indices = self._tree.find(fractions)
            rows = self._gather(indices)
            ratios = self._tree.smallest / self._tree.weights[indices]
            rows.weight = (ratios**self.beta).astype(np.float32)
            return self._processed(rows, indices), indices

    def clear(self) -> None:
        with self.lock:
            super().clear()
            self._tree, self._highest = SumTree(self.capacity), 0.0

    def _weights(self, priorities: Any, count: int) -> Array:
        values = to_numpy(priorities).astype(np.float64).ravel()
        if len(values) != count:
            if np.ndim(priorities):
                raise ValueError(f"{len(values)} priorities do not fit {count} rows.")
            values = values.repeat(count)
        if count and not values.min() >= 0:
            raise ValueError(f"A priority cannot be negative or NaN, as {values.min()} is.")
        with np.errstate(over="ignore"):
            weights = values**self._alpha if self._alpha else values / np.maximum(values, 5e-324)
        if count and not weights.max() <= _LARGEST:
            raise ValueError(f"The priority {values.max()} is too large.")
        return weights

    def _assign(self, indices: Array, weights: Array) -> None:
        self._tree.assign(indices, weights)
        self._highest = float(weights.max(initial=self._highest))

    def _state(self) -> dict[str, Any]:
        priorities = {"alpha": self._alpha, "beta": self.beta, "highest": self._highest}
        return super()._state() | priorities | {"weights": self._tree.weights[: len(self)]}

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self._alpha, self.beta, self._highest = (
            float(state[n]) for n in ("alpha", "beta", "highest")
        )
        weights = state["weights"]().astype(np.float64, copy=False)
        if weights.shape != (len(self),) or not ((weights >= 0) & (weights <= _LARGEST)).all():
            raise ValueError("its priorities do not fit its rows")
        self._assign(np.arange(len(self)), weights)
