"""The two ways in which search can ask a network.

Either gives a logit for each action, and a value from -1 to 1 for each seat: the mover's first,
then those of the seats after it.
"""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from sparring.native import Array

# Observations, float32 [rows, size], to logits [rows, actions] and values [rows, seats].
BatchEvaluator: TypeAlias = Callable[[Array], tuple[Array, Array]]


class RowEvaluator(Protocol):
    """For one position: the address of `function(data, observation, out, scratch)`."""

    function: int
    data: int
    inputs: int  # float32 in an observation
    outputs: int  # float32 in `out`: the logits, and then the values
    scratch_bytes: int


Evaluator: TypeAlias = BatchEvaluator | RowEvaluator
