"""The files of a checkpoint."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save

from sparring.errors import SparringError
from sparring.files import replacing
from sparring.nets.weights import Weights
from sparring.runs.integrity import reading

NETWORK, OPTIMIZER, PROGRESS = "network.safetensors", "optimizer.safetensors", "progress.json"


class Stored(NamedTuple):
    """How one part of a learner's state goes to its file, and comes back."""

    save: Callable[[Path], None]
    load: Callable[[Path], None]


def is_essential(name: str) -> bool:
    """Without any other file, training can go on and make its content anew."""
    return name == NETWORK or name.endswith(".json")


def stored_weights(get: Callable[[], Weights], put: Callable[[Weights], None]) -> Stored:
    return Stored(lambda path: write_weights(path, get()), lambda path: put(read_weights(path)))


def write_weights(path: Path, weights: Weights) -> None:
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise SparringError("The weights became NaN or infinite. Is learning_rate too high?")
    with replacing(path) as file:
        file.write(save(weights))


def read_weights(path: Path) -> Weights:
    with reading(path):
        return load(path.read_bytes())
