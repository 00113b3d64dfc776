"""The MLP for self-play's batches: exact, or in int8 where that is close enough."""

import numpy as np

from sparring.data import Batch
from sparring.native import Array
from sparring.nets.mlp.graph import FloatGraph, IntegerGraph
from sparring.nets.mlp.shape import Shape
from sparring.nets.runtime import INPUT, OUTPUTS, OnnxEvaluator
from sparring.nets.weights import Weights

# The mean error in values and in move probabilities beyond which int8 is not used.
_TOLERANCE = 0.05


def exact_evaluator(weights: Weights, seats: int) -> OnnxEvaluator:
    return OnnxEvaluator(FloatGraph(weights, Shape.of(weights, seats)).model())


def integer_evaluator(weights: Weights, seats: int, typical: Batch) -> OnnxEvaluator:
    """An int8 evaluator scaled to `typical` positions; the exact one if int8 strays on them.

    Each of those has its `observation`, and which actions are `legal`: of all, or of its `moves`.
    """
    shape, seen = Shape.of(weights, seats), typical.observation
    graph = FloatGraph(weights, shape)
    revealing = OnnxEvaluator(graph.model((*OUTPUTS, *graph.activations)))
    logits, values, *activations = revealing(seen)
    tensors = zip([INPUT, *graph.activations], [seen, *activations], strict=True)
    ranges = {name: (float(tensor.min()), float(tensor.max())) for name, tensor in tensors}
    evaluator = OnnxEvaluator(IntegerGraph(weights, shape, ranges).model(), "int8")
    rough_logits, rough_values = evaluator(seen)
    moved = np.abs(_softmax(rough_logits, typical) - _softmax(logits, typical))
    policy_error = moved.sum(axis=1).mean() / 2
    value_error = np.abs(rough_values - values).mean()
    is_close = max(policy_error, value_error) <= _TOLERANCE
    return evaluator if is_close else OnnxEvaluator(graph.model())


def _softmax(logits: Array, positions: Batch) -> Array:
    """Over the legal moves, since nothing teaches or reads the others' logits."""
    if "moves" in positions:
        logits = np.take_along_axis(logits, positions.moves, axis=1)
    logits = np.where(positions.legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
