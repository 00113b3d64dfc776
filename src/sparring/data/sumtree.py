"""Drawing an index in proportion to its weight, in logarithmic time."""

import numpy as np

from sparring.native import Array
from sparring.native.jit import kernel
from sparring.native.memory import prefetch

_SUM, _MINIMUM = range(2)  # what a node holds of the positive weights below it

# Both kernels take all their paths one level at a time, so that their cache misses overlap.


@kernel
def _assign(tree: Array, nodes: Array, weights: Array) -> None:
    for node in nodes:
        prefetch(tree[node].ctypes.data)
    for row in range(len(nodes)):
        tree[nodes[row], _SUM] = weights[row]
        tree[nodes[row], _MINIMUM] = weights[row] if weights[row] > 0 else np.inf
    while len(nodes) and nodes[0] > 1:
        for row in range(len(nodes)):
            node = nodes[row] = nodes[row] >> 1
            left, right = tree[2 * node], tree[2 * node + 1]
            # From the children and not by difference, so that rounding never builds up.
            tree[node, _SUM] = left[_SUM] + right[_SUM]
            tree[node, _MINIMUM] = min(left[_MINIMUM], right[_MINIMUM])
            prefetch(tree[node >> 1].ctypes.data)


@kernel
def _descend(tree: Array, points: Array, nodes: Array) -> None:
    while 2 * nodes[0] < len(tree):
        for row in range(len(nodes)):
            left = 2 * nodes[row]
            # Rounding may carry a point past the end, but never into an empty branch.
            right = (points[row] >= tree[left, _SUM]) & (tree[left + 1, _SUM] > 0)
            points[row] -= right * tree[left, _SUM]
            nodes[row] = left + right
            prefetch(tree.ctypes.data + 2 * nodes[row] * tree.strides[0])


class SumTree:
    """Node 1 is the root, node n has the children 2n and 2n + 1, and the weights are the leaves."""

    def __init__(self, size: int) -> None:
        self._first_leaf = 1 << (size - 1).bit_length()
        self._tree = np.zeros((2 * self._first_leaf, 2))
        self._tree[:, _MINIMUM] = np.inf

    @property
    def weights(self) -> Array:
        return self._tree[self._first_leaf :, _SUM]

    @property
    def total(self) -> float:
        return self._tree[1, _SUM]

    @property
    def smallest(self) -> float:
        """The least weight above 0."""
        return self._tree[1, _MINIMUM]

    def assign(self, indices: Array, weights: Array) -> None:
        """Set weights, float64, at checked indices. Of repeats, the last wins."""
        _assign(self._tree, indices + self._first_leaf, weights)

    def find(self, fractions: Array) -> Array:
        """The index at each fraction of the total; there is at least one. Its weight is above 0."""
        nodes = np.ones(len(fractions), np.int64)
        _descend(self._tree, fractions * self.total, nodes)
        return nodes - self._first_leaf
