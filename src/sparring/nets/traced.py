"""A model that is stored with the ONNX graph of its module, and so plays without that code."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from onnx import ModelProto, TensorProto, numpy_helper

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.model import BatchNetwork, Model, Size
from sparring.nets.runtime import OnnxEvaluator
from sparring.nets.weights import GRAPH, Weights
from sparring.rules import Game


class TracedModel(Model):
    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        model = cls(game, Size())
        graph = model.export(weights).graph
        found = [_shape(each) for each in (*graph.input, *graph.output)]
        wanted = [game.observation_shape, (game.mask_size,), (game.seats,)]
        if found != wanted:
            raise ValueError(
                f"its network's observation, logits and values have the shapes {found}, and "
                f"{game.name} needs {wanted}"
            )
        return model

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        return OnnxEvaluator(self.export(weights))

    def export(self, weights: Weights) -> ModelProto:
        model = _read_graph(weights[GRAPH])
        for tensor in model.graph.initializer:
            if tensor.name in weights:
                if weights[tensor.name].shape != tuple(tensor.dims):
                    raise ValueError(f"the weights of {tensor.name} do not fit its graph")
                tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name], tensor.name))
        return model


def stored_graph(model: ModelProto, weights: Weights) -> Array:
    """Its bytes, without these weights, and without the notes that name the user's files."""
    for part in _parts(model):
        for note in {"doc_string", "metadata_props"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(note)
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.ClearField("raw_data")
    return np.frombuffer(model.SerializeToString(), np.uint8)


def _read_graph(stored: Array) -> ModelProto:
    """A run may be anyone's, so its graph may only compute, by the standard operators."""
    try:
        model = onnx.load_model_from_string(stored.tobytes())
    except DecodeError as error:
        raise ValueError("its graph cannot be read") from error
    if any(operators.domain for operators in model.opset_import):
        raise ValueError("its graph has operators that are not ONNX's own")
    # The walk is slow, and a tensor can name a file only under this key.
    if b"location" in stored.tobytes() and any(map(_is_external, _parts(model))):
        raise ValueError("its graph refers to other files")
    return model


def _is_external(part: Any) -> bool:
    return isinstance(part, TensorProto) and part.data_location == TensorProto.EXTERNAL


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _parts(inner)


def _shape(value: Any) -> tuple[int, ...]:
    """After the axis of rows."""
    return tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim[1:])
