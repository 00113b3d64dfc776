"""The sizes of an MLP, which its weights show."""

from typing import NamedTuple

from sparring.nets.weights import Weights


class Shape(NamedTuple):
    inputs: int
    actions: int
    seats: int
    features: int  # the size of the wide first layer; 0 leaves it out
    width: int
    blocks: int
    afterstates: bool = False  # whether it has a second head of values, for those

    @property
    def layers(self) -> list[int]:
        """The size of each, from the inputs on."""
        wide = [self.features] if self.features else []
        hidden = [self.width] * (2 * self.blocks + 1)
        return [self.inputs, *wide, *hidden, self.actions + self.seats]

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
            "after_head.bias" in weights,
        )
