"""Running the network for search, with ONNX Runtime."""

import os
import timeit
from functools import cached_property
from typing import Any

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.graph import INPUT, OUTPUTS, FloatGraph, IntegerGraph
from sparring.nets.weights import Shape, Weights

# The mean error in values and in move probabilities beyond which int8 is not used.
_TOLERANCE = 0.05


class NetworkEvaluator:
    """Observations to logits and values. Runs on the calling thread; threads may share it."""

    def __init__(self, graph: FloatGraph, outputs: tuple[str, ...] = OUTPUTS) -> None:
        self.precision = "int8" if isinstance(graph, IntegerGraph) else "fp32"
        self._model, self._outputs = graph.model(outputs).SerializeToString(), list(outputs)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @cached_property
    def _session(self) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which it reads as it loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller has loaded it already
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(
            self._model, options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, observations: Array) -> Any:
        """The graph's outputs: by default, logits and values."""
        return self._session.run(self._outputs, {INPUT: observations})


def exact_evaluator(weights: Weights, seats: int) -> NetworkEvaluator:
    return NetworkEvaluator(FloatGraph(weights, Shape.of(weights, seats)))


def integer_evaluator(weights: Weights, seats: int, typical: Batch) -> NetworkEvaluator:
    """An int8 evaluator scaled to `typical` positions; the exact one if int8 strays on them.

    Each of those has its `observation` and its `legal` mask.
    """
    shape, seen = Shape.of(weights, seats), typical.observation
    graph = FloatGraph(weights, shape)
    logits, values, *activations = NetworkEvaluator(graph, (*OUTPUTS, *graph.activations))(seen)
    tensors = zip([INPUT, *graph.activations], [seen, *activations], strict=True)
    ranges = {name: (float(tensor.min()), float(tensor.max())) for name, tensor in tensors}
    evaluator = NetworkEvaluator(IntegerGraph(weights, shape, ranges))
    rough_logits, rough_values = evaluator(seen)
    moved = np.abs(_softmax(rough_logits, typical.legal) - _softmax(logits, typical.legal))
    policy_error, value_error = moved.sum(axis=1).mean() / 2, np.abs(rough_values - values).mean()
    return evaluator if max(policy_error, value_error) <= _TOLERANCE else NetworkEvaluator(graph)


def faster_precision(weights: Weights, seats: int, typical: Batch) -> str:
    """Whether "int8" or "fp32" evaluates this network sooner on this processor."""
    seen = typical.observation[:256]

    def seconds(evaluator: NetworkEvaluator) -> float:
        return min(timeit.repeat(lambda: evaluator(seen), number=1, repeat=8))

    candidates = exact_evaluator(weights, seats), integer_evaluator(weights, seats, typical)
    return min(candidates, key=seconds).precision


def _softmax(logits: Array, legal: Array) -> Array:
    """Over the legal moves, since nothing teaches or reads the others' logits."""
    logits = np.where(legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
