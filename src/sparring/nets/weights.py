"""A network as plain arrays."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from sparring.native import Array

Weights: TypeAlias = dict[str, Array]  # named as in `Network.state_dict`


class Shape(NamedTuple):
    inputs: int
    actions: int
    seats: int
    features: int  # the size of the wide first layer; 0 leaves it out
    width: int
    blocks: int

    @staticmethod
    def of(weights: Weights, seats: int) -> Shape:
        if missing := {"centre", "gain", "stem.bias", "head.bias"} - weights.keys():
            raise ValueError(f"its weights lack {min(missing)}")
        features, width = len(weights.get("features.bias", ())), len(weights["stem.bias"])
        blocks = sum(name.endswith("inner.weight") for name in weights)
        return Shape(
            len(weights["centre"]),
            len(weights["head.bias"]) - seats,
            seats,
            features,
            width,
            blocks,
        )
