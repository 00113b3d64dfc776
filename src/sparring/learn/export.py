"""A run's network as a file for any ONNX runtime."""

import json
from pathlib import Path

import onnx

from sparring.errors import SparringError
from sparring.files import replacing
from sparring.learn.run import NETWORK, Run, reading
from sparring.nets.graph import PortableGraph
from sparring.nets.weights import Shape
from sparring.rules import Game


def export(run: str | Path, file: str | Path, game: Game | str | Path | None = None) -> None:
    """Write the newest network. `game` gives the rules of a run that was trained elsewhere."""
    folder, path = Run(run), Path(file).expanduser()
    if path.suffix.lower() != ".onnx":  # a slip must not replace some other file
        raise SparringError(f"The name of an ONNX file ends in .onnx, and {path} does not.")
    if not path.parent.is_dir():
        raise SparringError(f"There is no folder {path.parent}.")
    game, weights = folder.game(game), folder.weights()
    with reading(folder.folder / NETWORK):
        model = PortableGraph(
            weights, Shape.of(weights, game.seats), game.observation_shape
        ).model()
    onnx.helper.set_model_props(model, {"game": game.name, "options": json.dumps(game.options)})
    with replacing(path) as out:
        out.write(model.SerializeToString())
