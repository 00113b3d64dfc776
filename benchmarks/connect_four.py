"""Connect Four mistakes on Pascal Pons' six test sets, after training with default settings.

python benchmarks/connect_four.py DATA/connect-four --minutes 5
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np

from sparring import Agent, train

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()

    print("| Seed | Games |", " | ".join(SETS), "| Mean |")
    means = []
    for seed in arguments.seeds:
        with tempfile.TemporaryDirectory() as folder:
            training = train("connect-four", arguments.minutes, folder, seed=seed, quiet=True)
            agent = training.agent(simulations=600)
        rates = [mistakes(agent, arguments.data / f"Test_{name}.txt") for name in SETS]
        means.append(statistics.mean(rates))
        cells = " | ".join(f"{rate:.1%}" for rate in rates)
        print(f"| {seed} | {training.games:,} | {cells} | {means[-1]:.2%} |", flush=True)
    print(f"Median: {statistics.median(means):.2%}")


if __name__ == "__main__":
    main()
