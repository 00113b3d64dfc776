"""Every channel with every reward, over several seeds."""

import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sparring.errors import SparringError
from sparring.games.negotiation import CHANNELS, REWARDS
from sparring.learn.monitor import SILENT, Monitor
from sparring.learn.training import train_game
from sparring.runs.spread import mean_interval


@dataclass(frozen=True)
class Cell:
    reward: str
    channel: str
    joint_shares: list[float]  # by seed
    mean: float
    interval: tuple[float, float] | None  # 95%, from two seeds on


def run_grid(
    out: Path,
    minutes: float,
    seeds: int,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    monitor: Monitor = SILENT,
) -> Iterator[Cell]:
    """Each run has a folder in `out`, so the same call takes up an interrupted grid."""
    for name in {"channel", "reward", "seed"} & (settings or {}).keys():
        raise SparringError(f"The grid goes through every {name}, so it cannot be set.")
    for reward, channel in product(REWARDS, CHANNELS):
        chosen = {**(settings or {}), "reward": reward, "channel": channel}
        shares = [
            train_game(
                "negotiation",
                out / f"{reward}-{channel}-{seed}",
                chosen | {"minutes": minutes, "seed": seed},
                threads=threads,
                monitor=monitor,
            ).evaluation["joint_share"]
            for seed in range(seeds)
        ]
        yield Cell(reward, channel, shares, statistics.mean(shares), mean_interval(shares))


def table(cells: list[Cell]) -> str:
    def figure(cell: Cell) -> str:
        spread = f" ± {cell.interval[1] - cell.mean:.3f}" if cell.interval else ""
        return f"{cell.mean:.3f}{spread}"

    rows = [["joint_share", *CHANNELS]]
    rows += [[reward, *(figure(c) for c in cells if c.reward == reward)] for reward in REWARDS]
    return "\n".join("".join(f"{text:16}" for text in row).rstrip() for row in rows)


def plot(cells: list[Cell]) -> Figure:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot()
    for reward, shift, marker in zip(REWARDS, (-0.1, 0.1), "os", strict=True):
        row = [cell for cell in cells if cell.reward == reward]
        radii = [cell.interval[1] - cell.mean if cell.interval else 0 for cell in row]
        places, means = np.arange(len(row)) + shift, [cell.mean for cell in row]
        axes.errorbar(places, means, radii, fmt=marker, capsize=4, label=reward)
    axes.set_xticks(range(len(CHANNELS)), CHANNELS)
    axes.set(xlabel="channel", ylabel="share of the best joint reward, with 95% intervals")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure
