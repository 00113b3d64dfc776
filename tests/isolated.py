"""Tests that need a network with only loopback in it, where test_cluster.py runs them."""

import os
import subprocess
import sys
import threading
from ipaddress import ip_address

import httpx
import psutil
import pytest
from conftest import TINY
from drafts import kuhn
from isolation import NO_NAMESPACE, attempts_to_leave, is_isolated
from test_own_networks import Plain
from test_rules import HELPERS, RULES
from test_training import after_iteration, learned

from sparring import load_game, train
from sparring.runs.folder import Run

pytestmark = pytest.mark.skipif(not is_isolated(), reason=NO_NAMESPACE)
SPARRING = [sys.executable, "-m", "sparring"]


def fixed(game, out, ray=None, **settings):
    return train(game, out=out, threads=2, ray=ray, settings=settings, quiet=True)


def family():
    return [p for p in psutil.Process().children(recursive=True) if p.status() != "zombie"]


@pytest.mark.parametrize("more", [[], ["--ray", "local"]])
def test_training_tries_no_other_address_and_leaves_nothing_to_upload(tmp_path, more):
    home, before = tmp_path / "home", attempts_to_leave()
    home.mkdir()
    environment = {
        name: value for name, value in os.environ.items() if name[:3] not in "ORT XDG RAY"
    }
    environment |= {"HOME": str(home), "no_proxy": "*"}
    command = [*SPARRING, "train", "tic-tac-toe", "--set=iterations=2", "--set=moves=500", *more]
    command += ["--set=precision=int8"]  # which ONNX Runtime computes
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert attempts_to_leave() == before
    assert "int8" in {line["precision"] for line in Run(tmp_path / "runs/tic-tac-toe").metrics()}
    assert not [path for path in home.rglob("*") if "onnx" in str(path).lower()]


def test_serving_tries_no_other_address(tmp_path):
    fixed("tic-tac-toe", tmp_path / "runs/small", **TINY)
    before, command = attempts_to_leave(), [*SPARRING, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[-1], trust_env=False)
            assert client.get("/", timeout=60).is_success
            assert client.post("/api/games", json={"run": "runs/small"}, timeout=60).is_success
        finally:
            server.terminate()
    assert attempts_to_leave() == before


@pytest.mark.parametrize("address", ["127.0.0.1:1", "nonsense"])
def test_a_cluster_that_is_not_there_is_named(sparring, address):
    code, _, errors = sparring("train", "tic-tac-toe", "--ray", address)
    assert (code, f"Cannot join a Ray cluster at {address!r}" in errors) == (2, True)


def test_an_embedded_cluster_is_private_and_outlives_a_worker(tmp_path, monkeypatch):
    rules = tmp_path / "pile.py"
    rules.write_text(RULES)
    rules.with_name("helpers.py").write_text(HELPERS)
    game, settings = (
        load_game(rules, size=9),
        {"iterations": 6, "moves": 256, "batch_size": 64, "network": Plain},
    )
    fixed(game, tmp_path / "threads", **settings)
    for path in tmp_path.glob("*.py"):  # so the workers cannot have read them
        path.unlink()
    listening, killed, before = set(), [], set(family())

    def look_and_kill():
        for process in [psutil.Process(), *family()]:
            sockets = process.net_connections()
            listening.update(each.laddr.ip for each in sockets if each.status == "LISTEN")
            assert process.environ().get("RAY_USAGE_STATS_ENABLED", "0") == "0"
        killed.append(next(p for p in family() if p.cmdline()[0].startswith("ray::RemoteWorker")))
        killed[0].kill()

    after_iteration(monkeypatch, 2, look_and_kill)
    fixed(game, tmp_path / "ray", "local", **settings)
    assert killed
    assert learned(tmp_path / "ray") == learned(tmp_path / "threads")
    assert listening
    assert all(ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening), listening
    assert not psutil.wait_procs(set(family()) - before, timeout=30)[1]


def test_on_two_nodes_all_learn_as_at_home_and_a_run_outlives_a_node(tmp_path, capsys, monkeypatch):
    from cluster import two_nodes

    settings = {"learner": "mmd", "iterations": 2, "moves": 500}
    dealing = {"iterations": 4, "moves": 4000}
    fixed(kuhn(), tmp_path / "kuhn-home", **settings)
    fixed("negotiation", tmp_path / "deal-home", **dealing)
    with two_nodes() as cluster:
        fixed(kuhn(), tmp_path / "kuhn", cluster.address, **settings)
        [node] = cluster.worker_nodes
        after_iteration(monkeypatch, 2, lambda: cluster.remove_node(node, allow_graceful=False))
        threads = set(threading.enumerate())
        fixed("negotiation", tmp_path / "deal", cluster.address, **dealing)
        assert not cluster.worker_nodes
        # One that still waited for the lost node's replacement would end the process.
        assert not [each for each in set(threading.enumerate()) - threads if "prepare" in each.name]
    for name in ("kuhn", "deal"):
        assert learned(tmp_path / name) == learned(tmp_path / f"{name}-home"), name
    assert capsys.readouterr().out == ""
