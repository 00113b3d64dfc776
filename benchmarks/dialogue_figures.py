"""Deal or No Deal: perplexity, what sorted batches save, self-play, and reading at scale.

python benchmarks/dialogue_figures.py DATA/dialogue/dealornodeal train play sorting reading
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

from sparring.apps.dialogue.corpus import Corpus
from sparring.apps.dialogue.corpus_task import train_dialogue
from sparring.apps.dialogue.dataset import read_deals
from sparring.apps.dialogue.deals import Valuation
from sparring.apps.dialogue.negotiator import Negotiator, Speaker, negotiate
from sparring.apps.dialogue.teacher import Teacher
from sparring.apps.dialogue.vocabulary import build_vocabulary
from sparring.runs.folder import Run

load = cache(Speaker.load)


def play_scenario(run: Path, number: int, hands: list[Valuation], rollouts: bool) -> tuple | None:
    """The first hand has the rollouts, if any, and speaks first in every other scenario."""
    sides = [
        Negotiator(load(run), hand, rollouts and side == 0, 2 * number + side)
        for side, hand in enumerate(hands)
    ]
    order = -1 if number % 2 else 1
    scores = negotiate(*sides[::order])[1]
    return scores and scores[::order]


def self_play(data: Path, run: Path, count: int) -> None:
    hands = [
        Valuation.read(line.split()) for line in (data / "selfplay.txt").read_text().splitlines()
    ]
    chosen = np.random.default_rng(0).choice(len(hands) // 2, count, replace=False)
    pairs = [hands[2 * scenario : 2 * scenario + 2] for scenario in chosen]
    with ProcessPoolExecutor(None, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        for rollouts in (False, True):
            ends = list(pool.map(play_scenario, repeat(run), range(count), pairs, repeat(rollouts)))
            ours, theirs = np.mean([scores or (0, 0) for scores in ends], axis=0)
            agreed = np.mean([scores is not None for scores in ends])
            print(
                f"rollouts {rollouts}: {ours:.2f} to {theirs:.2f}, {agreed:.1%} agreed", flush=True
            )


def compare_sorting(data: Path, folder: Path, epochs: int = 4) -> None:
    words = sum(len(deal.dialogue.split()) for deal in read_deals(data / "train.txt"))
    for sort in (True, False):
        out = folder / f"sort-{sort}"
        settings = {"sort": sort, "iterations": epochs, "moves": words}
        done = train_dialogue(data / "train.txt", data / "val.txt", out=out, settings=settings)
        seconds = np.median([line["seconds_in"]["learning"] for line in Run(out).metrics()])
        print(f"sorted {sort}: {seconds:.1f} s an epoch, {done.evaluation}", flush=True)


def time_reading(data: Path, folder: Path) -> None:
    for times in (1, 1, 10):  # the first loads the compiled code
        (path := folder / f"{times}.txt").write_bytes((data / "train.txt").read_bytes() * times)
        start = time.perf_counter()
        corpus = Corpus(path)
        rows = sum(map(len, Teacher(corpus, build_vocabulary(corpus), batch_size=50)))
        print(f"{rows:,} examples: {time.perf_counter() - start:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=["train", "play", "sorting", "reading"])
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--scenarios", type=int, default=500)
    parser.add_argument("--run", type=Path, help="a folder to keep the run in, or to take it from")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        data, folder = arguments.data, Path(name)
        run = arguments.run or folder / "run"
        if "train" in arguments.parts:
            done = train_dialogue(data / "train.txt", data / "val.txt", arguments.minutes, run)
            print(f"{done.games:,} dialogues: {done.evaluation}", flush=True)
        if "play" in arguments.parts:
            self_play(data, run, arguments.scenarios)
        if "sorting" in arguments.parts:
            compare_sorting(data, folder)
        if "reading" in arguments.parts:
            time_reading(data, folder)


if __name__ == "__main__":
    main()
