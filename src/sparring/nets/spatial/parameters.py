"""The arrays that a convolutional network is stored as."""

import math

from sparring.nets.spatial.geometry import Geometry
from sparring.nets.weights import Weights

SUMMARY = 2  # units in the layer that sums up the board, for each channel


def pooling_factor(cells: int) -> float:
    """On a sum over the board. A mean would be too faint to count stones by."""
    return 0.5 / math.sqrt(cells)


def geometry_in(weights: Weights) -> Geometry:
    return Geometry._make(weights[name] for name in Geometry._fields)


def block_names(weights: Weights) -> list[str]:
    return [f"blocks.{n}" for n in range(sum(name.endswith("inner.weight") for name in weights))]


def weight_shapes(
    geometry: Geometry, seats: int, channels: int, blocks: int
) -> dict[str, tuple[int, ...]]:
    """Of all but the geometry's own."""
    height, width, planes = geometry.sources.shape
    shapes: dict[str, tuple[int, ...]] = {
        **dict.fromkeys(("gain", "floor", "foreseen"), (planes,)),
        "stem.weight": (channels, planes, 3, 3),
        "places": (height, width, channels),
    }
    layers: dict[str, tuple[int, ...]] = {
        "cell_head": (geometry.kind_count, channels),
        "summary": (SUMMARY * channels, channels),
        "head": (geometry.loose_count + seats, SUMMARY * channels),
        "later_head": (planes, channels),
    }
    for block in range(blocks):
        shapes[f"blocks.{block}.inner.weight"] = channels, channels, 3, 3
        layers[f"blocks.{block}.outer"] = channels, channels, 3, 3
        layers[f"blocks.{block}.pooled"] = channels, channels
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes
