"""Tests that start Ray. test_cluster.py runs them, where it can with no network but loopback."""

from ipaddress import ip_address

import psutil
from conftest import TINY
from test_rules import HELPERS, RULES
from test_training import after_iteration, learned

from sparring import load_game, train
from sparring.learn.run import Run


def fixed(game, out, ray=None, **settings):
    return train(game, out=out, threads=2, ray=ray, settings=settings, quiet=True)


def family():
    return [p for p in psutil.Process().children(recursive=True) if p.status() != "zombie"]


def test_an_embedded_cluster_is_private_and_outlives_a_worker(tmp_path, monkeypatch):
    rules = tmp_path / "pile.py"
    rules.write_text(RULES)
    rules.with_name("helpers.py").write_text(HELPERS)
    game, settings = load_game(rules, size=9), TINY | {"iterations": 6}
    fixed(game, tmp_path / "threads", **settings)
    for path in tmp_path.glob("*.py"):  # so the workers cannot have read them
        path.unlink()
    listening, killed = set(), []

    def look_and_kill():
        for process in [psutil.Process(), *family()]:
            sockets = process.net_connections()
            listening.update(each.laddr.ip for each in sockets if each.status == "LISTEN")
            assert process.environ().get("RAY_USAGE_STATS_ENABLED", "0") == "0"
        killed.append(next(p for p in family() if p.cmdline()[0].startswith("ray::_Worker")))
        killed[0].kill()

    after_iteration(monkeypatch, 2, look_and_kill)
    fixed(game, tmp_path / "ray", "local", **settings)
    assert killed
    assert learned(tmp_path / "ray") == learned(tmp_path / "threads")
    assert listening
    assert all(ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening), listening
    assert not psutil.wait_procs(family(), timeout=30)[1]


def test_on_two_nodes_ppo_is_as_on_threads_and_a_run_outlives_a_node(tmp_path, capsys):
    from cluster import kill_second_node_later, two_nodes

    settings = {"iterations": 2, "moves": 4000}
    fixed("negotiation", tmp_path / "threads", **settings)
    with two_nodes() as cluster:
        fixed("negotiation", tmp_path / "ray", cluster.address, **settings)
        assert learned(tmp_path / "ray") == learned(tmp_path / "threads")

        run = Run(tmp_path / "four")
        kill_second_node_later(cluster, run, iteration=3)
        assert fixed(
            "connect-four", run.folder, cluster.address, iterations=12, moves=8000
        ).finished
        assert not cluster.worker_nodes
    assert capsys.readouterr().out == ""
