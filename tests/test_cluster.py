"""Other machines and devices."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import isolation
import pytest
import torch
from isolation import ISOLATED, NO_NAMESPACE, can_isolate

from sparring import SparringError, train
from sparring.nets.device import find_device

needs_a_namespace = pytest.mark.skipif(not can_isolate(), reason=NO_NAMESPACE)


@needs_a_namespace
@pytest.mark.slow
def test_all_that_needs_a_network_of_its_own():
    tests = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("isolated.py")]
    done = subprocess.run(ISOLATED + tests, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


@needs_a_namespace
def test_an_address_without_a_route_is_counted():
    script = (  # loopback is left down, so even it has no route
        "import socket, isolation;"
        "socket.socket().connect_ex(('127.0.0.1', 1));"
        "print(isolation.attempts_to_leave())"
    )
    command, folder = (
        ["unshare", "-rn", sys.executable, "-c", script],
        Path(isolation.__file__).parent,
    )
    assert subprocess.check_output(command, cwd=folder, text=True) == "1\n"


def test_a_local_cluster_is_refused_where_it_would_listen_on_the_network(sparring, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")
    assert "Ray is loaded already" in sparring("train", "tic-tac-toe", "--ray", "local")[2]


def test_a_device_that_is_not_there_is_named(sparring, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for device, cause in [("cuda", "cuda is not available"), ("tpu", "Unknown device 'tpu'")]:
        code, _, errors = sparring("train", "tic-tac-toe", "--device", device)
        assert (code, cause in errors) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_gpu_that_torch_cannot_compute_on_is_passed_over(monkeypatch):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with more.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert find_device("auto") == "cpu"
    with pytest.raises(SparringError, match=r"no kernel image is available\)\. Choose auto"):
        find_device("cuda")


# A second name for the CPU takes the path that a GPU takes, short of CUDA itself.
@pytest.mark.parametrize("device", ["cpu:0", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.slow
def test_both_learners_learn_on_a_device(device, monkeypatch, tmp_path):
    from sparring.learn import training

    monkeypatch.setattr(training, "find_device", lambda _: device)
    for learner, more in [("alphazero", {}), ("ppo", {"iterations": 20, "entropy": 0.3})]:
        settings = {"learner": learner, "iterations": 8, **more}
        done = train("tic-tac-toe", out=tmp_path / learner, settings=settings, quiet=True)
        assert done.evaluation["random"]["score"] > 0.8
        assert done.agent(simulations=0).move("5") in "1379"  # all else loses
