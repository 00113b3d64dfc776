"""Games of hidden information: solving beside the peers, networks, and Hearts.

python benchmarks/cards.py solve
python benchmarks/cards.py network leduc-poker --minutes 1
python benchmarks/cards.py hearts --minutes 10
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyspiel
from engines import mean_text
from spiel import NAMES, hearts_card, hearts_state, spiel_exploitability

from sparring import exploit, load_game, solve, train
from sparring.learn.agent import find_player
from sparring.play.matches import play_seatings

TARGET = 0.001
HEARTS = {"passing": False}  # OpenSpiel 2.0.2's search crashes in a hand that has passing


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


def report_solving(_: argparse.Namespace) -> None:
    for name in NAMES:
        ours = statistics.median(time_ours(name) for _ in range(3))
        theirs = time_openspiel(name)
        print(f"{name}: {ours:.3f} s; OpenSpiel's CFR+ {theirs:.2f} s, {theirs / ours:.0f} times")


def report_network(arguments: argparse.Namespace) -> None:
    for seed in arguments.seeds:
        run, settings = Path(arguments.runs, f"{arguments.game}-{seed}"), {"solve": False}
        agent = train(
            arguments.game, arguments.minutes, run, seed=seed, settings=settings, quiet=True
        ).agent()
        ours = exploit(run, quiet=True).exploitability
        print(
            f"Seed {seed}: {ours:.6f}; by OpenSpiel {spiel_exploitability(agent):.6f}", flush=True
        )


def information_set_mcts(simulations: int = 1000):
    """OpenSpiel's, with random rollouts. Its samples ignore voids, so their legal moves differ."""
    evaluator, most_visited = (
        pyspiel.RandomRolloutEvaluator(1, 0),
        pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT,
    )
    bot = pyspiel.ISMCTSBot(0, evaluator, 10.0, simulations, -1, most_visited, False, True)
    return lambda position: position.text_of(hearts_card(bot.step(hearts_state(position))))


def points_taken(players: list, seatings: np.ndarray, deals: int, seed: int) -> np.ndarray:
    """[deals, seatings, seats]"""
    game = load_game("hearts", **HEARTS)
    played = play_seatings(
        game, [find_player(game, each) for each in players], seatings, deals, seed
    )
    return -played.scores.reshape(deals, *seatings.shape)


def report_one_against_three(title: str, one, three, hands: int, seed: int) -> None:
    alone = np.eye(4, dtype=bool)
    points = points_taken([three, one], alone.astype(int), hands // 4, seed)
    ours, theirs = points[:, alone].mean(axis=1), points[:, ~alone].mean(axis=1)
    print(f"{title}: {ours.mean():.2f} points a hand against {theirs.mean():.2f},", end=" ")
    fewer, difference = 1 - ours.mean() / theirs.mean(), mean_text(ours - theirs, "+.2f")
    print(f"{fewer:.0%} fewer; difference {difference}", flush=True)


def report_hearts(arguments: argparse.Namespace) -> None:
    hands = arguments.hands
    for seed in arguments.seeds:
        run = Path(arguments.runs, f"hearts-{seed}")
        agent = train(
            "hearts", arguments.minutes, run, seed=seed, settings=HEARTS, quiet=True
        ).agent()
        alone = agent.with_simulations(0)
        report_one_against_three("Network among ISMCTS", alone, information_set_mcts(), hands, seed)
        report_one_against_three("Search among ISMCTS", agent, information_set_mcts(), hands, seed)
        report_one_against_three("Search among networks", agent, alone, hands, seed)
    report_one_against_three(
        "mcts:1000 among ISMCTS", "mcts:1000", information_set_mcts(), hands, 0
    )


def main() -> None:
    reports = {"solve": report_solving, "network": report_network, "hearts": report_hearts}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", choices=reports)
    parser.add_argument("game", nargs="?", choices=NAMES, default="leduc-poker")
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--hands", type=int, default=400)
    parser.add_argument("--runs", help="a folder to keep the runs in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.runs = arguments.runs or folder
        reports[arguments.report](arguments)


if __name__ == "__main__":
    main()
