"""Games of hidden information: networks against exact answers, and Hearts.

python benchmarks/cards.py small --minutes 0.25
python benchmarks/cards.py network leduc-poker --minutes 1
python benchmarks/cards.py regrets leduc-poker --minutes 1
python benchmarks/cards.py hearts --minutes 10
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyspiel
from engines import mean_text
from scipy.stats import ttest_rel
from spiel import NAMES, hearts_card, hearts_state, spiel_exploitability

from sparring import exploit, load_game, match, train
from sparring.games.loading import as_game
from sparring.learn.agent import find_player
from sparring.learn.training import Training
from sparring.play.matches import play_seatings

HEARTS = {"passing": False}  # OpenSpiel 2.0.2's search crashes in a hand that has passing
DEEP_CFR = {
    "policy_network_layers": (64, 64),
    "advantage_network_layers": (64, 64),
    "num_traversals": 100,
    "learning_rate": 0.003,
    "batch_size_advantage": 512,
    "batch_size_strategy": 512,
    "advantage_network_train_steps": 100,
    "policy_network_train_steps": 2000,
    "reinitialize_advantage_networks": False,
}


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


def report_regrets(arguments: argparse.Namespace) -> None:
    """The other way to learn such games, sampled regrets, as OpenSpiel has it."""
    from open_spiel.python.algorithms.exploitability import exploitability
    from open_spiel.python.policy import tabular_policy_from_callable
    from open_spiel.python.pytorch.deep_cfr import DeepCFRSolver

    game, start = pyspiel.load_game(NAMES[arguments.game]), time.perf_counter()
    deep = DeepCFRSolver(game, **DEEP_CFR, num_iterations=round(40 * arguments.minutes))
    deep.solve()
    seconds = time.perf_counter() - start
    policy = tabular_policy_from_callable(game, deep.action_probabilities)
    print(f"Deep CFR: {exploitability(game, policy):.4f} in {seconds:.0f} s", flush=True)

    # What DREAM and ESCHER approximate with networks, here with a table.
    sampler, end = pyspiel.OutcomeSamplingMCCFRSolver(game), time.perf_counter() + seconds
    while time.perf_counter() < end:
        sampler.run_iteration()
    print(
        f"Outcome sampling, as long: {pyspiel.exploitability(game, sampler.average_policy()):.4f}"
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


def one_against_three(one, three, hands: int, seed: int) -> np.ndarray:
    """The mean points [deals, 2] of the one and of the three. It has each seat in every deal."""
    alone = np.eye(4, dtype=bool)
    points = points_taken([three, one], alone.astype(int), hands // 4, seed)
    return np.column_stack([points[:, alone].mean(axis=1), points[:, ~alone].mean(axis=1)])


def show_points(title: str, points: np.ndarray) -> None:
    (ours, theirs), difference = points.mean(axis=0), mean_text(points[:, 0] - points[:, 1], "+.2f")
    print(f"{title}: {ours:.2f} points a hand against {theirs:.2f},", end=" ")
    print(f"{1 - ours / theirs:.0%} fewer; difference {difference}", flush=True)


def report_hearts(arguments: argparse.Namespace) -> None:
    """The agents meet OpenSpiel's search, or ours without a network if that is clearly stronger."""
    hands, agents = arguments.hands, {}
    for seed in arguments.seeds:
        run = Path(arguments.runs, f"hearts-{seed}")
        training = train("hearts", arguments.minutes, run, seed=seed, settings=HEARTS, quiet=True)
        agents[seed] = training.agent()
    untrained = one_against_three("mcts:1000", information_set_mcts(), hands, 100)
    show_points("mcts:1000 among ISMCTS", untrained)
    is_stronger = ttest_rel(*untrained.T, alternative="less").pvalue < 0.025
    name = "mcts:1000" if is_stronger else "ISMCTS"
    rival = information_set_mcts() if name == "ISMCTS" else name
    for title, others in [("networks", None), (name, rival)]:
        points = []
        for seed, agent in agents.items():
            points.append(
                one_against_three(agent, others or agent.with_simulations(0), hands, seed)
            )
            show_points(f"Seed {seed} among {title}", points[-1])
        show_points(f"All seeds among {title}", np.concatenate(points))


def main() -> None:
    reports = {
        "small": report_small,
        "network": report_network,
        "regrets": report_regrets,
        "hearts": report_hearts,
    }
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
