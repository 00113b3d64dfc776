"""A user's convolutional network on Connect Four: its strength, and its speed in self-play.

Self-play's evaluations a second, on one core, stand beside the best that torch and ONNX Runtime
reach with that module alone, over batch sizes, layouts and precisions.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import product
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import convolutional
import numpy as np
import onnxruntime
import torch

from sparring import Game, load_game, match, train
from sparring.learn.alphazero.in_flight import GamesInFlight
from sparring.learn.alphazero.selfplay import SelfPlaySettings
from sparring.learn.workers import WorkerPool
from sparring.nets.custom import UsersModel
from sparring.play.deadlines import Deadline
from sparring.rules.compiled import rules_of
from sparring.runs.folder import Run
from sparring.search import tuning_for

ROWS = (32, 64, 192, 512)


def rate(work: Callable[[], object], rows: int, seconds: float = 0.4) -> float:
    work()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        work()
        calls += 1
    return rows * calls / (time.perf_counter() - start)


def rates_alone(game: Game, folder: Path) -> Iterator[tuple[float, str]]:
    torch.set_num_threads(1)
    module = convolutional.network(game).eval()
    boards = (torch.rand(max(ROWS), *game.observation_shape) < 0.25).float()
    shapes = ({0: torch.export.Dim.DYNAMIC},)
    torch.onnx.export(
        module, (boards,), folder / "alone.onnx", dynamic_shapes=shapes, verbose=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "alone.onnx", options)
    for rows in ROWS:
        feed = {session.get_inputs()[0].name: boards[:rows].numpy()}
        yield rate(lambda feed=feed: session.run(None, feed), rows), f"ONNX Runtime, {rows} rows"
    layouts = torch.contiguous_format, torch.channels_last
    for kind, layout, rows in product((torch.float32, torch.bfloat16), layouts, ROWS):
        copy = deepcopy(module).to(kind, memory_format=layout)
        some = boards[:rows].to(kind, memory_format=layout)
        with torch.inference_mode():
            found = rate(lambda copy=copy, some=some: copy(some), rows)
        yield found, f"{kind}, {layout}, {rows} rows"


def rate_of_self_play(game: Game, run: Run) -> float:
    """On one core with the other idle, as the module alone is timed."""
    torch.set_num_threads(1)
    model, rules = UsersModel(game, convolutional.network), rules_of(game)
    evaluator = model.batch_evaluator(run.weights(), run.metrics()[-1]["precision"])
    settings = run.record().settings
    playing = SelfPlaySettings._make(settings[name] for name in SelfPlaySettings._fields)
    games, rates = GamesInFlight(rules, settings["slots"] // 2, seed=0), []
    with WorkerPool(1, lambda: torch.set_num_threads(1)) as pool:
        for _ in range(4):
            _, counts = games.play(evaluator, tuning_for(rules), playing, 10**5, pool, Deadline(1))
            rates.append(counts["evaluations"] / counts["seconds"])
    return statistics.median(rates[1:])


def rate_in_training(run: Run) -> float:
    """Evaluations for each second that a core spent in self-play, in the run's second half."""
    lines = run.metrics()
    later = np.arange(len(lines) // 2, len(lines))
    ends = np.array([line["seconds"] - line["seconds_in"]["evaluation"] for line in lines])
    seconds = ends[later] - [lines[index - 1]["seconds"] for index in later]
    evaluations = seconds @ [lines[index]["evaluations_per_second"] for index in later]
    return evaluations / sum(2 * lines[index]["seconds_in"]["self_play"] for index in later)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    game = load_game("connect-four")
    print("| Seed | Against mcts:200 | Self-play | While learning | The module alone | Ratios |")
    with tempfile.TemporaryDirectory() as folder:
        for seed in parser.parse_args().seeds:
            run, file = Run(f"{folder}/{seed}"), convolutional.__file__
            training = train(game, 1, run.folder, seed=seed, threads=2, network=file, quiet=True)
            score = match(game, [training.agent(), "mcts:200"], 200).scores[0]
            ours, learning = rate_of_self_play(game, run), rate_in_training(run)
            best, how = max(rates_alone(game, Path(folder)))
            rates = f"{ours:,.0f} | {learning:,.0f} | {best:,.0f} ({how})"
            print(f"| {seed} | {score:.1%} | {rates} | {ours / best:.2f}, {learning / best:.2f} |")


if __name__ == "__main__":
    main()
