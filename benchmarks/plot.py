"""Draw docs/images/strength.png from the Connect Four table in docs/performance.md."""

import re
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"

if __name__ == "__main__":
    table = re.findall(
        r"^\| (\d+) minutes? \| \S+ \| ([\d., ]+) \|", (DOCS / "performance.md").read_text(), re.M
    )
    seeds = {int(minutes): [float(x) for x in cell.split(",")] for minutes, cell in table}
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        list(seeds),
        list(map(median, seeds.values())),
        label="Sparring on 2 cores: median and seeds",
    )
    for minutes, mistakes in seeds.items():
        axes.plot([minutes] * len(mistakes), mistakes, "C0.")
    axes.axhline(
        2.1, color="C1", linestyle="--", label="AlphaZero.jl, published: 15 to 30 GPU hours"
    )
    axes.set(xscale="log", ylim=(0, 2.9), xlabel="minutes of training", ylabel="mistakes, %")
    axes.set_xticks(list(seeds), list(map(str, seeds)))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(DOCS / "images/strength.png", dpi=110)
