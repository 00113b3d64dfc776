"""The ONNX evaluators against torch, and the optimiser against linear algebra."""

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from sparring import export
from sparring.learn.run import Run
from sparring.nets.evaluator import exact_evaluator, integer_evaluator
from sparring.nets.network import Network
from sparring.nets.optimizer import _orthogonalize
from sparring.nets.weights import Shape

BOARDS = (np.random.default_rng(0).random((500, 20)) < 0.3).astype(np.float32)


def network(features=48, blocks=2, typical=BOARDS):
    made = Network(Shape(inputs=20, actions=5, seats=3, features=features, width=32, blocks=blocks))
    made.standardise(typical)
    made.head.weight.data *= 5
    return made


@pytest.mark.parametrize(("features", "blocks"), [(48, 2), (0, 2), (48, 0)])
def test_both_graphs_compute_what_torch_does(features, blocks):
    original = network(features, blocks)
    assert Shape.of(original.weights(), 3) == original.shape
    with torch.no_grad():
        logits, values = original(torch.tensor(BOARDS))
    rough = integer_evaluator(original.weights(), 3, BOARDS)
    assert rough.precision == "int8"
    for evaluator, tolerance in [(exact_evaluator(original.weights(), 3), 1e-4), (rough, 0.1)]:
        assert evaluator(BOARDS)[0] == pytest.approx(logits.numpy(), abs=tolerance)
        assert evaluator(BOARDS)[1] == pytest.approx(values.tanh().numpy(), abs=tolerance)
    assert logits.std() > 0.3


def test_an_int8_row_does_not_depend_on_its_batch():
    evaluator = integer_evaluator(network().weights(), 3, BOARDS)
    assert np.array_equal(evaluator(BOARDS)[0][:7], evaluator(BOARDS[:7])[0])


def test_int8_is_not_used_where_bytes_would_lose_the_inputs():
    mixed = BOARDS * np.float32([10_000] + [1] * 19)
    assert integer_evaluator(network(typical=mixed).weights(), 3, mixed).precision == "fp32"


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalizing_keeps_the_directions_and_evens_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ _orthogonalize(matrix) @ right.T
    assert sizes.numpy() == pytest.approx(np.diag(sizes.diagonal()), abs=1e-3)
    assert sizes.diagonal().numpy() == pytest.approx(1, abs=0.35)


def test_an_exported_file_gives_the_outputs_of_the_torch_network(connect_four_run, tmp_path):
    export(connect_four_run.run, tmp_path / "net.onnx")
    model = onnx.load(tmp_path / "net.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [operators.domain for operators in model.opset_import] == [""]

    weights = Run(connect_four_run.run).weights()
    network = Network(Shape.of(weights, 2))
    network.load(weights)
    seen = np.random.default_rng(0).integers(2, size=(9, 2, 6, 7)).astype(np.float32)
    logits, values = ReferenceEvaluator(model).run(None, {"observations": seen})
    with torch.no_grad():
        expected = network(torch.tensor(seen).flatten(1))
    assert logits == pytest.approx(expected[0].numpy(), abs=1e-3)
    assert values == pytest.approx(expected[1].tanh().numpy(), abs=1e-4)
