"""Connect Four mistakes on Pascal Pons' six test sets, after training with default settings.

python benchmarks/connect_four.py DATA/connect-four --minutes 5
"""

import argparse
import statistics
import tempfile
import threading
from itertools import product
from pathlib import Path

import numpy as np
import psutil

from sparring import Agent, train
from sparring.runs.folder import Run

SETS = ("L1_R1", "L2_R1", "L3_R1", "L1_R2", "L2_R2", "L1_R3")


def mistakes(agent: Agent, path: Path) -> float:
    """The share of positions in which another move has a better outcome: win, draw or loss."""
    lines = [line.split() for line in path.read_text().splitlines()]
    wrong = 0
    for analysis, (_, *scores) in zip(
        agent.analyze_all(line[0] for line in lines), lines, strict=True
    ):
        best = max(int(score) for score in scores if score != "x")
        wrong += np.sign(int(scores[int(analysis.move) - 1])) < np.sign(best)
    return wrong / len(lines)


def watch_memory(run: Run, sizes: list[tuple[int, int]], done: threading.Event) -> None:
    """Every few seconds, the positions stored and the bytes resident."""
    while not done.wait(5):
        sizes += [
            (line["stored"], psutil.Process().memory_info().rss) for line in run.metrics()[-1:]
        ]


def describe_memory(run: Run, sizes: list[tuple[int, int]]) -> str:
    """The medians of the first and the last quarter of the time with a full window."""
    full = [size / 1e6 for stored, size in sizes if stored >= run.record().settings["window"]]
    if not (quarter := len(full) // 4):
        return "-"
    first, last = statistics.median(full[:quarter]), statistics.median(full[-quarter:])
    return f"{first:.0f} to {last:.0f}, at most {max(full):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--minutes", type=float, nargs="+", default=[5], help="each extends the last"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--runs", help="a folder to keep the runs in")
    arguments = parser.parse_args()

    print("| Seed | Minutes | Games |", " | ".join(SETS), "| Mean | MB with a full window |")
    with tempfile.TemporaryDirectory() as folder:
        for seed, minutes in product(arguments.seeds, arguments.minutes):
            run, sizes, done = Run(f"{arguments.runs or folder}/{seed}"), [], threading.Event()
            threading.Thread(target=watch_memory, args=(run, sizes, done), daemon=True).start()
            training = train("connect-four", minutes, run.folder, seed=seed, quiet=True)
            done.set()
            agent = training.agent(simulations=600)
            rates = [mistakes(agent, arguments.data / f"Test_{name}.txt") for name in SETS]
            cells = [seed, minutes, f"{training.games:,}", *(f"{rate:.1%}" for rate in rates)]
            cells += [f"{statistics.mean(rates):.2%}", describe_memory(run, sizes)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
