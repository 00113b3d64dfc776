"""Training on two Ray nodes of one CPU each, beside two threads; then with one node killed.

It starts both nodes on this machine, in a network namespace that has only loopback.
"""

import argparse
import os
import pickle
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from isolation import ISOLATED, NO_NAMESPACE, can_isolate, is_isolated

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback; Ray reads it as it loads

import numpy as np
from ray.cluster_utils import Cluster

from sparring import train
from sparring.learn.alphazero.log import new_log
from sparring.learn.alphazero.selfplay import SelfPlaySettings, new_slots, roll_out
from sparring.learn.connecting import EMBEDDED
from sparring.nets.mlp.quantization import integer_evaluator
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.runs.folder import Run
from sparring.search import tuning_for


@contextmanager
def two_nodes() -> Iterator[Cluster]:
    assert is_isolated(), NO_NAMESPACE
    os.environ.update(EMBEDDED)
    head = {"num_cpus": 1, "include_dashboard": False}
    cluster = Cluster(initialize_head=True, head_node_args=head, shutdown_at_exit=False)
    try:
        cluster.add_node(num_cpus=1)
        yield cluster
    finally:
        cluster.shutdown()


def kill_second_node_later(cluster: Cluster, run: Run, iteration: int) -> None:
    def wait_and_kill() -> None:
        while len(run.metrics()) < iteration:
            time.sleep(0.05)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    threading.Thread(target=wait_and_kill, daemon=True).start()


def rates(game: str, minutes: float, folder: str, ray: str | None) -> np.ndarray:
    """Positions and gradient steps a second."""
    training = train(game, minutes, folder, threads=2, ray=ray, quiet=True)
    return np.array([training.positions, Run(folder).metrics()[-1]["steps"]]) / training.seconds


def describe_costs(run: Run) -> None:
    """What one worker makes, and what the learner has to do with it."""
    rules, weights, settings = rules_of(run.game()), run.weights(), run.record().settings
    evaluator = integer_evaluator(weights, 2, survey(rules).typical)
    playing = SelfPlaySettings(*(settings[name] for name in SelfPlaySettings._fields))
    table = new_slots(rules, settings["slots"] // 2, 0), new_log(rules, 0)
    rollout = roll_out(rules, evaluator, tuning_for(rules), playing, 50_000, *table)
    made, lines = rollout.counts["positions"], run.metrics()
    print(f"A worker: {made / rollout.counts['seconds']:,.0f} positions/s")
    print(f"Weights out: {len(pickle.dumps(evaluator)):,} bytes an iteration")
    print(f"Games in flight: {len(pickle.dumps(rollout[1:3])):,} bytes each way, for each worker")
    print(f"Positions back: {len(pickle.dumps(rollout.examples)) / made:.0f} bytes each")
    merging, learning = (
        2 * sum(line["seconds_in"][stage] for line in lines) for stage in ("merging", "learning")
    )
    print(f"Merging: {lines[-1]['positions'] / merging:,.0f} positions/s on one core")
    print(f"Learning: {lines[-1]['steps'] * settings['batch_size'] / learning:,.0f} rows/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1)
    minutes = parser.parse_args().minutes
    if not is_isolated():
        if not can_isolate():
            print(f"Skipped. {NO_NAMESPACE}")
            return
        os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, *sys.argv])
    with tempfile.TemporaryDirectory() as folder:
        games = {"connect-four": minutes, "negotiation": minutes / 3}
        threads = {game: rates(game, games[game], f"{folder}/{game}", None) for game in games}
        describe_costs(Run(f"{folder}/connect-four"))
        with two_nodes() as cluster:
            for game, ours in threads.items():
                theirs = rates(game, games[game], f"{folder}/{game}-ray", cluster.address)
                print(f"{game}: positions and steps a second, {ours.round()} on threads")
                print(f"  and {theirs.round()} on Ray: {(theirs / ours).round(2)}")
            kill_second_node_later(cluster, run := Run(f"{folder}/killed"), iteration=10)
            training = train("connect-four", minutes / 2, run.folder, ray=cluster.address)
            longest = np.diff([line["seconds"] for line in run.metrics()]).max()
            print(f"With a node killed: finished={training.finished}, a pause of {longest:.1f} s")


if __name__ == "__main__":
    main()
