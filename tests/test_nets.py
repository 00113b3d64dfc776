"""The evaluators against torch, and the optimiser against linear algebra."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from sparring import Agent, Position, SparringError, export, load_game
from sparring.data import Batch
from sparring.nets.device import TorchEvaluator
from sparring.nets.mlp.direct import DirectNetwork
from sparring.nets.mlp.module import Mlp, SquaredRelu
from sparring.nets.mlp.quantization import exact_evaluator, integer_evaluator
from sparring.nets.mlp.shape import Shape
from sparring.nets.optimizer import _orthogonalize
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.runs.folder import Run
from sparring.search import Tuning, search

BOARDS = (np.random.default_rng(0).random((500, 20)) < 0.3).astype(np.float32)


def typical(boards, legal=(1, 1, 1, 1, 1)):
    return Batch(observation=boards, legal=np.tile(np.array(legal, bool), (len(boards), 1)))


def network(features=48, blocks=2, typical=BOARDS):
    made = Mlp(Shape(inputs=20, actions=5, seats=3, features=features, width=32, blocks=blocks))
    made.standardise(typical)
    made.head.weight.data *= 5
    return made


@pytest.mark.parametrize(("features", "blocks"), [(48, 2), (0, 2), (48, 0)])
def test_both_graphs_compute_what_torch_does(features, blocks):
    original = network(features, blocks)
    assert Shape.of(original.weights(), 3) == original.shape
    with torch.no_grad():
        logits, values = original(torch.tensor(BOARDS))
    rough = integer_evaluator(original.weights(), 3, typical(BOARDS))
    assert rough.precision == "int8"
    for evaluator, tolerance in [(exact_evaluator(original.weights(), 3), 1e-4), (rough, 0.1)]:
        assert evaluator(BOARDS)[0] == pytest.approx(logits.numpy(), abs=tolerance)
        assert evaluator(BOARDS)[1] == pytest.approx(values.tanh().numpy(), abs=tolerance)
    assert logits.std() > 0.3


@pytest.mark.parametrize(("features", "width", "blocks"), [(200, 80, 2), (0, 7, 1), (64, 129, 0)])
def test_search_finds_the_same_with_every_evaluator(features, width, blocks):
    rules = rules_of(load_game("pig", players=3))
    original = Mlp(Shape(6, 2, 3, features, width, blocks))
    original.standardise(survey(rules).observations)
    original.head.weight.data *= 5
    states = np.array([Position.read(rules.game, f"{n} 40+{n + 1} 7").state for n in range(50)])
    roots = Batch(state=states, ply=np.zeros(50, int), stream=np.ones((50, 1), np.uint64))
    with torch.no_grad():
        logits, values = original(torch.tensor(rules.observe(states, 1)))
    weights = original.weights()
    for evaluator in (
        DirectNetwork(weights, 3),
        exact_evaluator(weights, 3),
        TorchEvaluator(original),
    ):
        found = search(rules, evaluator, roots, 0, Tuning())
        assert found.policy == pytest.approx(logits.softmax(dim=1).numpy(), abs=1e-4)
        assert found.value == pytest.approx(values.tanh().roll(1, dims=1).numpy(), abs=1e-4)
    assert found.value.std(axis=0).min() > 0.01


def test_a_copy_of_a_network_has_its_own_memory():
    original = DirectNetwork(network().weights(), 3)
    assert deepcopy(original).addresses != original.addresses


def test_weights_that_do_not_fit_never_reach_compiled_code():
    weights = network().weights()
    with pytest.raises(ValueError, match="stem do not fit"):
        DirectNetwork(weights | {"stem.weight": weights["stem.weight"][:, 1:]}, 3)
    with pytest.raises(SparringError, match="does not fit tic-tac-toe"):
        Agent("tic-tac-toe", DirectNetwork(weights, 3)).move()


def test_the_squared_relu_has_the_gradient_that_autograd_finds():
    sums = torch.randn(40, 9, generator=torch.Generator().manual_seed(0), requires_grad=True)
    ours, theirs = (
        torch.autograd.grad(squares.sin().sum(), sums)[0]
        for squares in (SquaredRelu.apply(sums.clone()), sums.relu().square())
    )
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-5)


def test_an_int8_row_does_not_depend_on_its_batch():
    evaluator = integer_evaluator(network().weights(), 3, typical(BOARDS))
    assert np.array_equal(evaluator(BOARDS)[0][:7], evaluator(BOARDS[:7])[0])


def test_int8_is_not_used_where_bytes_would_lose_the_inputs():
    mixed = BOARDS * np.float32([10_000] + [1] * 19)
    assert (
        integer_evaluator(network(typical=mixed).weights(), 3, typical(mixed)).precision == "fp32"
    )


def test_int8_is_judged_by_the_legal_moves_alone():
    weights, positions = network().weights(), typical(BOARDS, legal=(1, 1, 0, 0, 0))
    # Two moves that differ by less than int8 can tell, and are magnified.
    twins = np.tile(1000 * weights["head.weight"][0], (2, 1))
    twins[1] += weights["head.weight"][1]
    for pair, others, precision in [([0, 1], [2, 3], "fp32"), ([2, 3], [0, 1], "int8")]:
        changed = {name: array.copy() for name, array in weights.items()}
        changed["head.weight"][pair] = twins
        changed["head.bias"][pair], changed["head.bias"][others] = 0, 0
        changed["head.bias"][2:4] += 10_000  # so that, unmasked, the illegal ones are all there is
        assert integer_evaluator(changed, 3, positions).precision == precision


def test_seeding_a_network_leaves_every_other_random_state_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("a GPU is seeded"))
    before = torch.get_rng_state()
    assert np.array_equal(network().weights()["stem.bias"], network().weights()["stem.bias"])
    assert torch.equal(torch.get_rng_state(), before)


def test_a_thread_keeps_its_stream_from_one_network_to_the_next(monkeypatch):
    made, stream = [], torch.cpu.Stream
    monkeypatch.setattr(torch.cpu, "Stream", lambda: made.append(stream()) or made[-1])
    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            pool.submit(TorchEvaluator(network(), "cpu:0"), BOARDS).result()
    assert len(made) == 1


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
    network = Mlp(Shape.of(weights, 2))
    network.load(weights)
    seen = np.random.default_rng(0).integers(2, size=(9, 2, 6, 7)).astype(np.float32)
    logits, values = ReferenceEvaluator(model).run(None, {"observations": seen})
    with torch.no_grad():
        expected = network(torch.tensor(seen).flatten(1))
    assert logits == pytest.approx(expected[0].numpy(), abs=1e-3)
    assert values == pytest.approx(expected[1].tanh().numpy(), abs=1e-4)
