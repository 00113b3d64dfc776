"""Drawing an index in proportion to its weight, in logarithmic time."""

import numpy as np

from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.memory import prefetch

# Both kernels take all their paths one level at a time, so that their cache misses overlap.


@kernel
def _assign(sums: Array, minima: Array, nodes: Array, weights: Array) -> None:
    for row in range(len(nodes)):
        sums[nodes[row]] = weights[row]
        minima[nodes[row]] = weights[row] if weights[row] > 0 else np.inf
    while len(nodes) and nodes[0] > 1:
        for row in range(len(nodes)):
            node = nodes[row] = nodes[row] >> 1
            if row == 0 or node != nodes[row - 1]:
                # From the children and not by difference, so that rounding never builds up.
                sums[node] = sums[2 * node] + sums[2 * node + 1]
                minima[node] = min(minima[2 * node], minima[2 * node + 1])


@kernel
def _descend(sums: Array, points: Array, nodes: Array) -> None:
    while 2 * nodes[0] < len(sums):
        for row in range(len(nodes)):
            left = 2 * nodes[row]
            # Rounding may carry a point past the end, but never into an empty branch.
            right = (points[row] >= sums[left]) & (sums[left + 1] > 0)
            points[row] -= right * sums[left]
            nodes[row] = left + right
            prefetch(sums.ctypes.data + 16 * nodes[row])


class SumTree:
    """Node 1 is the root, node n has the children 2n and 2n + 1, and the weights are the leaves."""

    def __init__(self, size: int) -> None:
        self._first_leaf = 1 << (size - 1).bit_length()
        self._sums = np.zeros(2 * self._first_leaf)
        self._minima = np.full(2 * self._first_leaf, np.inf)  # of the positive weights

    @property
    def weights(self) -> Array:
        return self._sums[self._first_leaf :]

    @property
    def total(self) -> float:
        return self._sums[1]

    @property
    def smallest(self) -> float:
        """The least weight above 0."""
        return self._minima[1]

    def assign(self, indices: Array, weights: Array) -> None:
        """Set weights, float64, at checked indices. Of repeats, the last wins."""
        _assign(self._sums, self._minima, indices + self._first_leaf, weights)

    def find(self, fractions: Array) -> Array:
        """The index at each fraction of the total; there is at least one. Its weight is above 0."""
        nodes = np.ones(len(fractions), np.int64)
        _descend(self._sums, fractions * self.total, nodes)
        return nodes - self._first_leaf
