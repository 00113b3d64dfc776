"""Seconds to solve a game to an exploitability of 0.001, beside the peers.

All build their tree on the clock. LiteEFG reads it from the file that it made beforehand.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import LiteEFG
import pyspiel
from LiteEFG.baselines import DCFR
from spiel import NAMES

from sparring import solve

TARGET = 0.001


def time_ours(name: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        solve(name, Path(folder, "warm"), settings={"target": 1}, quiet=True)
        start = time.perf_counter()
        solve(name, Path(folder, "timed"), settings={"target": TARGET}, quiet=True)
        return time.perf_counter() - start


def time_peer(begin, step, exploitability) -> float:
    """Its own time, without that of finding out how far it has come."""
    start = time.perf_counter()
    solver = begin()
    seconds, steps = time.perf_counter() - start, 0
    while not steps or exploitability(solver) > TARGET:
        start = time.perf_counter()
        for _ in range(further := 1 + steps // 20):
            step(solver)
        seconds, steps = seconds + time.perf_counter() - start, steps + further
    return seconds


def time_openspiel(name: str) -> float:
    game = pyspiel.load_game(NAMES[name])
    return time_peer(
        lambda: pyspiel.CFRPlusSolver(game),
        lambda solver: solver.evaluate_and_update_policy(),
        lambda solver: pyspiel.exploitability(game, solver.average_policy()),
    )


def time_liteefg(name: str) -> float:
    """Its discounted CFR. It keeps games in the home folder, which is a temporary one here."""
    game = pyspiel.load_game(NAMES[name])

    def begin():
        environment, graph = LiteEFG.OpenSpielEnv(game), DCFR.graph()
        environment.set_graph(graph)
        return environment, graph

    def step(solver) -> None:
        environment, graph = solver
        graph.update_graph(environment)

    def exploitability(solver) -> float:
        environment, graph = solver
        environment.update_strategy(average := graph.current_strategy("average-iterate"))
        return statistics.mean(environment.exploitability(average, "last-iterate"))

    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, HOME=home):
        LiteEFG.OpenSpielEnv(game)
        return time_peer(begin, step, exploitability)


def main() -> None:
    for name in NAMES:
        ours = statistics.median(time_ours(name) for _ in range(3))
        peers = {"OpenSpiel's CFR+": time_openspiel(name), "LiteEFG's DCFR": time_liteefg(name)}
        listed = "; ".join(f"{peer} {seconds:.2f} s" for peer, seconds in peers.items())
        print(f"{name}: {ours:.3f} s; {listed}; {min(peers.values()) / ours:.1f} times", flush=True)


if __name__ == "__main__":
    main()
