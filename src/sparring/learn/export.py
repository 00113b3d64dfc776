"""A run's network as a file for any ONNX runtime."""

import json
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from sparring.errors import SparringError
from sparring.files import replacing, require_replaceable
from sparring.learn.checkpoint import NETWORK
from sparring.learn.damage import reading
from sparring.learn.run import Run
from sparring.nets.graph import GRAPH_NAME, PortableGraph
from sparring.nets.weights import Shape
from sparring.rules import Game


def export(
    run: str | Path,
    file: str | Path,
    game: Game | str | Path | None = None,
    seat: int | None = None,
) -> None:
    """Write the newest network, or if each seat has its own, this `seat`'s.

    `game` gives the rules of a run that was trained elsewhere.
    """
    folder, path = Run(run), Path(file).expanduser()
    if path.suffix.lower() != ".onnx":  # a slip must not replace some other file
        raise SparringError(f"The name of an ONNX file ends in .onnx, and {path} does not.")
    if not path.parent.is_dir():
        raise SparringError(f"There is no folder {path.parent}.")
    require_replaceable(path, _is_exported)
    game, weights = folder.game(game), folder.weights()
    if folder.record().settings.get("network") == "lstm":
        raise SparringError(f"{run} has network=lstm, which cannot be exported.")
    if any(name.startswith("seats.") for name in weights):
        if seat not in range(game.seats):
            raise SparringError(f"Each seat has a network. Choose --seat 0 to {game.seats - 1}.")
        prefix = f"seats.{seat}."
        weights = {n.removeprefix(prefix): w for n, w in weights.items() if n.startswith(prefix)}
    with reading(folder.folder / NETWORK):
        model = PortableGraph(
            weights, Shape.of(weights, game.seats), game.observation_shape
        ).model()
    onnx.helper.set_model_props(model, {"game": game.name, "options": json.dumps(game.options)})
    with replacing(path) as out:
        out.write(model.SerializeToString())


def _is_exported(path: Path) -> bool:
    try:
        model = onnx.load(path, "protobuf", load_external_data=False)
    except DecodeError:
        return False
    return model.graph.name == GRAPH_NAME and "game" in {p.key for p in model.metadata_props}
