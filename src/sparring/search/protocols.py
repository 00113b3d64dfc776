"""How search asks a network.

It gives a logit for each action, and a value from -1 to 1 for each seat: the mover's first,
then those of the seats after it.
"""

from collections.abc import Callable

from sparring.native import Array

# Observations, float32 [rows, size], to logits [rows, actions] and values [rows, seats]. One that
# is a `CompiledNetwork` is asked from within the search, for the legal moves' logits alone.
type Evaluator = Callable[[Array], tuple[Array, Array]]
