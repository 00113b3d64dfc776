"""Games of hidden information: networks against exact answers, and Hearts.

python benchmarks/cards.py small --minutes 0.25
python benchmarks/cards.py network leduc-poker --minutes 1
python benchmarks/cards.py hearts --minutes 10
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyspiel
from engines import mean_text
from spiel import NAMES, hearts_card, hearts_state, spiel_exploitability

from sparring import exploit, load_game, match, train
from sparring.games.loading import as_game
from sparring.learn.agent import find_player
from sparring.learn.training import Training
from sparring.play.matches import play_seatings

HEARTS = {"passing": False}  # OpenSpiel 2.0.2's search crashes in a hand that has passing


def report_small(arguments: argparse.Namespace) -> None:
    """Games whose answers are known, with the settings that a user would get."""
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from bluffs import KUHN, ROCK_PAPER_SCISSORS, STAKES_EQUILIBRIUM

    for seed in arguments.seeds:

        def trained(game, seed=seed, **settings) -> Training:
            run = Path(arguments.runs, f"{as_game(game).name}-{seed}")
            return train(game, arguments.minutes, run, seed=seed, settings=settings, quiet=True)

        policy = trained(ROCK_PAPER_SCISSORS, solve=False).agent().analyze().policy
        error = max(abs(policy[move] - share) for move, share in STAKES_EQUILIBRIUM.items())
        kuhn = trained(KUHN, solve=False).evaluation["exploitability"]
        by_ppo = trained("tic-tac-toe", learner="ppo").agent(0)
        score = match("tic-tac-toe", [by_ppo, "random"], 4000).scores[0]
        print(f"Seed {seed}: rock-paper-scissors is within {error:.4f};", end=" ")
        print(f"Kuhn gives away {kuhn:.4f}; PPO scores {score:.3f} at tic-tac-toe", flush=True)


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
    reports = {"small": report_small, "network": report_network, "hearts": report_hearts}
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
