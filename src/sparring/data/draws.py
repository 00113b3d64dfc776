"""The random numbers behind a sample."""

import os
import sys

import numpy as np

from sparring.native import Array


class Draws:
    """A seeded generator whose copies in `DataLoader` workers do not repeat each other."""

    def __init__(self, seed: int | None) -> None:
        self.generator = np.random.default_rng(seed)
        self._process = os.getpid()

    def fractions(self, count: int, stored: int) -> Array:
        """A number from 0 up to 1 for each of `count` rows to be sampled out of `stored`."""
        if count < 1:
            raise ValueError(f"Cannot sample {count} rows. For every row, use all().")
        if not stored:
            raise ValueError("Cannot sample from an empty buffer.")
        if self._process != os.getpid():
            self._branch()
        return self.generator.random(count)

    def indices(self, count: int, stored: int) -> Array:
        # Cheaper than `Generator.integers` at a batch's size.
        return (self.fractions(count, stored) * stored).astype(np.int64)

    def _branch(self) -> None:
        self._process = os.getpid()
        loading = sys.modules.get("torch.utils.data")
        if loading and (worker := loading.get_worker_info()):
            # A worker's seed follows torch's own, and differs between workers and epochs.
            self.generator = np.random.default_rng([self.generator.integers(2**63), worker.seed])
