"""Other machines and devices."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch

ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_training_on_ray():
    can_isolate = subprocess.run(["env", *ISOLATED, "true"], capture_output=True).returncode == 0
    tests = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("on_ray.py")]
    done = subprocess.run(ISOLATED * can_isolate + tests, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("address", ["127.0.0.1:1", "nonsense"])
def test_a_cluster_that_is_not_there_is_named(sparring, address):
    code, _, errors = sparring("train", "tic-tac-toe", "--ray", address)
    assert (code, f"Cannot join a Ray cluster at {address!r}" in errors) == (2, True)


def test_a_device_that_is_not_there_is_named(sparring, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for device, cause in [("cuda", "cuda is not available"), ("tpu", "Unknown device 'tpu'")]:
        code, _, errors = sparring("train", "tic-tac-toe", "--device", device)
        assert (code, cause in errors) == (2, True)
    assert not list(tmp_path.iterdir())


# A second name for the CPU takes the path that a GPU takes, short of CUDA itself.
@pytest.mark.parametrize("device", ["cpu:0", *["cuda"] * torch.cuda.is_available()])
def test_both_learners_learn_on_a_device(device, monkeypatch, tmp_path):
    from sparring.learn import training

    monkeypatch.setattr(training, "find_device", lambda _: device)
    for learner, more in [("alphazero", {}), ("ppo", {"iterations": 20, "entropy": 0.3})]:
        settings = {"learner": learner, "iterations": 8, **more}
        done = training.train("tic-tac-toe", out=tmp_path / learner, settings=settings, quiet=True)
        assert done.evaluation["random"]["score"] > 0.8
        assert done.agent().move("1425") == "3"
