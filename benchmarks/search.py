"""Search on one core: a lone position beside a batch, and a user's game beside the built-in ones.

With --minutes, it also trains gomoku.py with default settings and plays it against mcts:1000.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from sparring import Agent, Game, Position, load_game, match, train
from sparring.data import Batch
from sparring.learn.alphazero.in_flight import GamesInFlight
from sparring.learn.alphazero.selfplay import SelfPlaySettings
from sparring.learn.workers import WorkerPool
from sparring.nets.mlp.direct import DirectNetwork
from sparring.nets.mlp.quantization import integer_evaluator
from sparring.nets.weights import Weights
from sparring.nets.zoo import stored_model
from sparring.play.deadlines import Deadline
from sparring.rules.compiled import rules_of
from sparring.rules.survey import survey
from sparring.runs.folder import Run
from sparring.search import search, tuning_for

GOMOKU = Path(__file__).with_name("gomoku.py")
PLAIN = {"features": 0, "width": 128, "blocks": 2}
Rates = tuple[float, float]  # simulations and network evaluations a second


@cache
def trained_briefly(game: Game, **size: int) -> Weights:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"iterations": 10, "simulations": 20, **(size or PLAIN)}
        return Run(train(game, out=folder, settings=settings, quiet=True).run).weights()


def self_play_rates(
    game: Game, weights: Weights, precision: str, simulations: int, threads: int
) -> Callable[[float], Rates]:
    rules, workers = rules_of(game), WorkerPool(threads)
    self_play = GamesInFlight(rules, 192 * threads, seed=0)
    settings = SelfPlaySettings(simulations, noise=0.25, opening=0, wander=1.0, trace=0.8)
    evaluator = stored_model(game, weights).batch_evaluator(
        weights, precision, survey(rules).typical
    )
    assert evaluator.precision == precision

    def measure(seconds: float) -> Rates:
        counts, start = Counter(), time.perf_counter()
        while time.perf_counter() - start < seconds:
            # As in training, each call starts with an empty cache of evaluations.
            job = evaluator, tuning_for(rules), settings, 16_384 * threads
            counts += self_play.play(*job, workers, Deadline())[1]
        elapsed = time.perf_counter() - start
        return counts["simulations"] / elapsed, counts["evaluations"] / elapsed

    return measure


def random_positions(game: Game, count: int, plies: int) -> list[Position]:
    random, found = np.random.default_rng(0), []
    while len(found) < count:
        position = Position.read(game)
        while position.ply < plies and not position.over:
            position = position.after(random.choice(np.flatnonzero(position.turn.legal)))
        found += [position] * (not position.over)
    return found


def compare_lone(game: Game, simulations: int, **size: int) -> None:
    """`Agent.analyze` on each position in turn, beside the int8 batched search on them all."""
    rules, weights = rules_of(game), trained_briefly(game, **size)
    positions = random_positions(game, 192, 8)
    states = np.array([position.state for position in positions])
    roots = Batch(state=states, ply=np.full(192, 8), stream=np.ones((192, 1), np.uint64))
    agent = Agent(game, DirectNetwork(weights, 2), simulations, threads=1)
    tuning = tuning_for(rules, simulations)
    batched = integer_evaluator(weights, 2, survey(rules).typical)

    def rate(evaluator, work: Callable[[], object]) -> float:
        total = search(rules, evaluator, roots, simulations, tuning).simulations.sum()
        start = time.perf_counter()
        work()
        return total / (time.perf_counter() - start)

    lone = rate(agent.player.evaluator, lambda: [agent.analyze(position) for position in positions])
    many = rate(batched, lambda: search(rules, batched, roots, simulations, tuning))
    network = f"{game.name}, " + " x ".join(map(str, size.values()))
    print(f"| {network} | {simulations} | {lone:,.0f} | {many:,.0f} | {lone / many:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    minutes = parser.parse_args().minutes
    four, othello, gomoku = map(load_game, ("connect-four", "othello", GOMOKU))
    print("| Game, network | Simulations | Alone | In a batch | Ratio |")
    compare_lone(four, 600, features=640, width=80, blocks=2)
    compare_lone(four, 5000, features=640, width=80, blocks=2)
    compare_lone(othello, 600, features=640, width=80, blocks=2)
    compare_lone(four, 600, features=1024, width=256, blocks=4)
    print("| Self-play with one network size | Simulations/s | Evaluations/s |")
    for game in (four, othello, load_game("checkers"), gomoku):
        measure = self_play_rates(game, trained_briefly(game), "int8", 32, 1)
        simulations, evaluations = np.median([measure(1) for _ in range(3)], axis=0)
        print(f"| {game.name} | {simulations:,.0f} | {evaluations:,.0f} |", flush=True)
    if minutes:
        with tempfile.TemporaryDirectory() as folder:
            agent = train(gomoku, minutes, folder, quiet=True).agent()
        print("Against mcts:1000:", match(gomoku, [agent, "mcts:1000"], games=200))


if __name__ == "__main__":
    main()
