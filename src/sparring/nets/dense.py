"""A dense layer whose outputs are computed one at a time, so that only the wanted ones cost."""

import numpy as np

from sparring.native import Array, lanes
from sparring.native.jit import inline
from sparring.native.lanes import LANES, LANES_BYTES
from sparring.native.memory import view


def dense_matrix(weight: Array, bias: Array) -> Array:
    """From [outputs, inputs]: rows of whole lanes, each followed by a lane that holds its bias."""
    padded = np.pad(weight, [(0, 0), (0, -weight.shape[1] % LANES)])
    return np.pad(np.column_stack([padded, bias]), [(0, 0), (0, LANES - 1)])


@inline
def dense_output(matrix: int, row: int, source: int, inputs: int) -> np.float32:
    """`matrix` and `source` are addresses, and `inputs` is a multiple of the lanes."""
    weights, sums = matrix + 4 * row * (inputs + LANES), lanes.full(0)
    for offset in range(0, 4 * inputs, LANES_BYTES):
        sums += lanes.load(weights + offset) * lanes.load(source + offset)
    return lanes.total(sums) + view(weights, inputs + 1, np.float32)[inputs]
