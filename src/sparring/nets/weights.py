"""A network as plain arrays, which is how it is stored and sent."""

from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np

from sparring.native import Array
from sparring.rules.results import ResultRange

type Weights = dict[str, Array]  # named as in the module's `state_dict`

GRAPH = "graph.onnx"  # among the weights of a traced model: its description, as bytes
_RESULTS = "result_range"  # beside the weights, for points: what values of -1 and 1 stand for


def join_seats(networks: Sequence[Weights]) -> Weights:
    """One network for all the seats stays as it is. One for each seat goes under its number."""
    if len(networks) == 1:
        return networks[0]
    return {
        f"seats.{seat}.{name}": array
        for seat, weights in enumerate(networks)
        for name, array in weights.items()
    }


def split_seats(weights: Weights) -> list[Weights]:
    """Each network as its `Model` knows it, without the range of results."""

    def of_seat(seat: int) -> Weights:
        prefix = f"seats.{seat}."
        return {n.removeprefix(prefix): w for n, w in weights.items() if n.startswith(prefix)}

    shared = {name: array for name, array in weights.items() if name != _RESULTS}
    return list(takewhile(bool, map(of_seat, count()))) or [shared]


def with_results(weights: Weights, results: ResultRange) -> Weights:
    return weights | {_RESULTS: np.array(results, np.float64)} if results.is_points else weights


def stored_results(weights: Weights) -> ResultRange:
    """A `ValueError` if it is damaged."""
    stored = weights.get(_RESULTS, np.array(ResultRange()))
    if stored.shape != (3,) or not -np.inf < stored[0] < stored[1] < np.inf:
        raise ValueError("its range of results is not a lowest and a highest")
    return ResultRange(float(stored[0]), float(stored[1]), bool(stored[2]))
