"""A network as plain arrays, which is how it is stored and sent."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import TypeAlias

from sparring.native import Array

Weights: TypeAlias = dict[str, Array]  # named as in the module's `state_dict`

GRAPH = "graph.onnx"  # among the weights of a traced model: its description, as bytes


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
    def of_seat(seat: int) -> Weights:
        prefix = f"seats.{seat}."
        return {n.removeprefix(prefix): w for n, w in weights.items() if n.startswith(prefix)}

    return list(takewhile(bool, map(of_seat, count()))) or [weights]
