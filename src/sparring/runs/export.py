"""A run's network as a file for any ONNX runtime."""

import json
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from sparring.errors import SparringError
from sparring.files import replacing, require_replaceable
from sparring.nets.runtime import GRAPH_NAME
from sparring.rules import Game
from sparring.rules.results import ResultRange
from sparring.runs.folder import find_network


def export(
    run: str | Path,
    file: str | Path,
    game: Game | str | Path | None = None,
    seat: int | None = None,
) -> None:
    """Write the network of `RUN` or `RUN@N`, or if each seat has its own, this `seat`'s.

    `game` gives the rules of a run that was trained elsewhere.
    """
    (folder, iteration), path = find_network(run), Path(file).expanduser()
    if path.suffix.lower() != ".onnx":  # a slip must not replace some other file
        raise SparringError(f"The name of an ONNX file ends in .onnx, and {path} does not.")
    if not path.parent.is_dir():
        raise SparringError(f"There is no folder {path.parent}.")
    require_replaceable(path, _is_exported)
    game = folder.game(game)
    networks, results = folder.networks(game, iteration)
    if networks[1:] and not networks[0][0].sequential and seat not in range(game.seats):
        raise SparringError(f"Each seat has a network. Choose --seat 0 to {game.seats - 1}.")
    stored, weights = networks[(seat or 0) % len(networks)]
    model = stored.export(weights)
    notes = {"game": game.name, "options": json.dumps(game.options)}
    if results.is_points:
        _give_points(model.graph, results)
        notes["results"] = json.dumps([results.low, results.high])
        notes["values"] = "points to come" if results.running else "points"
    onnx.helper.set_model_props(model, notes)
    with replacing(path) as out:
        out.write(model.SerializeToString())


def _give_points(graph: onnx.GraphProto, results: ResultRange) -> None:
    """Scale the output `values`, which runs from -1 to 1."""
    output = graph.output[1].name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = ["points/values" if name == output else name for name in names]
    centre, radius = results.scale
    for name, number in {"points/centre": centre, "points/radius": radius}.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(number, np.float32), name))
    scale = onnx.helper.make_node("Mul", ["points/values", "points/radius"], ["points/scaled"])
    shift = onnx.helper.make_node("Add", ["points/scaled", "points/centre"], [output])
    graph.node.extend([scale, shift])


def _is_exported(path: Path) -> bool:
    try:
        model = onnx.load(path, "protobuf", load_external_data=False)
    except DecodeError:
        return False
    return model.graph.name == GRAPH_NAME and "game" in {p.key for p in model.metadata_props}
