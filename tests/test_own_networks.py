"""A torch module of the user's own learns, and its run needs none of that code to play."""

import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import convolutional
import numpy as np
import onnx
import pytest
import torch
from conftest import TINY
from onnx.reference import ReferenceEvaluator
from safetensors.numpy import load_file, save_file
from test_training import after_iteration, learned
from torch import nn
from toys import nim

from sparring import Agent, Position, SparringError, export, load_game, match, train
from sparring.learn.training import Interrupted
from sparring.nets.custom import UsersModel
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.runs.folder import Run

EVERY_LAYER = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.convolution = nn.Sequential(nn.Conv2d(2, 16, 3, padding=1), nn.BatchNorm2d(16))
        self.marks, self.places = nn.Embedding(3, 16), nn.Parameter(torch.randn(9, 16))
        self.attention = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.1, batch_first=True)
        self.out = nn.Sequential(nn.LayerNorm(144), nn.Linear(144, game.actions + game.seats))

    def forward(self, planes):
        marks = (planes[:, 0] + 2 * planes[:, 1]).long().flatten(1)
        cells = self.convolution(planes).view(len(planes), 16, 9).transpose(1, 2)
        cells = nn.functional.scaled_dot_product_attention(cells, cells, cells) + cells
        out = self.out(self.attention(cells + self.marks(marks) + self.places).flatten(1))
        return out[:, :9], out[:, 9:].tanh()

def network(game):
    return Net(game)
"""
BRIEFLY = {"iterations": 6, "moves": 3000, "batch_size": 128}


class Plain(nn.Module):
    def __init__(self, game, finish=lambda logits, values: (logits, values.tanh())):
        super().__init__()
        self.sizes, self.finish = [game.mask_size, game.seats], finish
        self.layers = nn.Sequential(
            nn.Flatten(),
            nn.Linear(game.observation_size, 64),
            nn.ReLU(),
            nn.Dropout(0.05),
            nn.Linear(64, sum(self.sizes)),
        )

    def forward(self, observations):
        return self.finish(*self.layers(observations).split(self.sizes, dim=1))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A run whose network's file is gone."""
    folder = tmp_path_factory.mktemp("own")
    (file := folder / "net.py").write_text(EVERY_LAYER)
    training = train("tic-tac-toe", out=folder / "run", network=file, settings=BRIEFLY, quiet=True)
    file.unlink()
    return training.run


@pytest.mark.slow
def test_every_kind_of_layer_learns(own):
    first, last = (match("tic-tac-toe", [f"{own}{n}:0", "random"], 400) for n in ("@1", ""))
    assert last.scores[0] > max(0.85, first.intervals[0][1])


def test_its_run_plays_without_the_file_or_torch_and_names_no_path(own):
    script = (
        "import sys, sparring;"
        "print(sparring.Agent.load(sys.argv[1]).move('142'), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, own], text=True) == "3 False\n"
    stored = [path.read_bytes() for path in own.rglob("*") if path.is_file()]
    assert not [content for content in stored if str(own.parent).encode() in content]


def test_analysis_and_export_give_what_the_module_itself_does(own, tmp_path):
    definitions, position = {}, Position.read(load_game("tic-tac-toe"), "15")
    exec(EVERY_LAYER, definitions)
    module, weights = definitions["network"](position.game).eval(), Run(own).weights()
    module.load_state_dict(
        {name: torch.tensor(weights[f"inner.{name}"]) for name in module.state_dict()}
    )
    seen = np.stack([position.observation] * 3)
    logits, values = (each.detach().numpy() for each in module(torch.tensor(seen)))

    export(own, tmp_path / "own.onnx")
    onnx.checker.check_model(tmp_path / "own.onnx", full_check=True)
    exported = ReferenceEvaluator(str(tmp_path / "own.onnx")).run(None, {"observations": seen})
    assert exported[0] == pytest.approx(logits, abs=1e-3)
    assert exported[1] == pytest.approx(values, abs=1e-3)
    assert Agent.load(own, 0).analyze(position).value == pytest.approx(values[0, 0], abs=1e-3)


@pytest.mark.parametrize("name", ["every layer", "convolutional"])
def test_bfloat16_self_play_evaluates_the_same_function(name):
    definitions, game = {}, load_game("tic-tac-toe")
    exec(EVERY_LAYER, definitions)
    model = UsersModel(
        game, (definitions if name == "every layer" else vars(convolutional))["network"]
    )
    module, seen = model.new_module(0), survey(rules_of(game)).observations
    for _ in range(20):  # so that its normalisation has statistics to fold
        module(torch.from_numpy(seen))
    exact, rough = (model.batch_evaluator(model.weights(module), p)(seen) for p in ("fp32", "bf16"))
    for ours, theirs in zip(rough, exact, strict=True):
        assert ours == pytest.approx(theirs, abs=0.05 * float(np.ptp(theirs)))


def test_training_on_needs_the_code(own, sparring):
    command = "train", "tic-tac-toe", "--out", own, "--set", "iterations=7"
    assert "There is no file" in sparring(*command)[2]


def test_a_graph_that_would_read_a_file_is_refused(own, tmp_path):
    run = Run(shutil.copytree(own, tmp_path / "run"))
    weights = load_file(path := run.history.file(1))
    model = onnx.load_model_from_string(weights["graph.onnx"].tobytes())
    tensor = model.graph.initializer.add(name="extra", data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="notes.txt")
    save_file(weights | {"graph.onnx": np.frombuffer(model.SerializeToString(), np.uint8)}, path)
    with pytest.raises(SparringError, match="refers to other files"):
        Agent.load(f"{run.folder}@1")


@pytest.mark.slow
def test_ppo_teaches_it_too_and_dropout_repeats_across_a_stop(tmp_path, monkeypatch):
    def run(name):
        settings = {"learner": "ppo", "iterations": 150, "moves": 1000, "batch_size": 512}
        return train(game, out=tmp_path / name, network=Plain, settings=settings, quiet=True)

    game = replace(nim(10), hidden=True)
    agent = run("whole").agent()
    assert [agent.analyze(moves).move for moves in ("21", "22", "23")] == ["3", "2", "1"]
    after_iteration(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(Interrupted):
        run("stopped")
    assert learned(run("stopped").run) == learned(tmp_path / "whole")


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (
            lambda game: Plain(game, lambda logits, values: (logits, values[:, 0])),
            r"\[11, 2, 3, 3\].* logits \[11, 9\] and values \[11, 2\], but .* \[11, 9\] and \[11\]",
        ),
        (lambda game: Plain(game, lambda logits, values: logits), r"but it returns \[11, 9\]\.$"),
        (lambda game: nn.Linear(18, 11), r"fails on observations of the shape \[11, 2, 3, 3\]"),
        (lambda game: Plain(game.rows), r"cannot be made.*test_own_networks\.py, line \d+"),
        (lambda game: None, "must return a torch module, not None"),
        (
            lambda game: Plain(game, lambda a, b: (a if a.sum() > 0 else -a, b)),
            "cannot be traced to ONNX",
        ),
        ("mine.py", "There is no file"),
        ("resnet", "Unknown network 'resnet'"),
    ],
)
def test_a_network_that_does_not_fit_is_explained_and_leaves_no_run(tmp_path, network, cause):
    with pytest.raises(SparringError, match=cause):
        train("tic-tac-toe", out=tmp_path / "run", network=network, settings=TINY, quiet=True)
    assert not Run(tmp_path / "run").exists()
