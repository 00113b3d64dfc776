"""The big games after training with the defaults, against well-known programs.

    apt-get install gnugo grhino gnubg stockfish
    python benchmarks/engines.py go --minutes 10

Each opening, or each sequence of dice, is played from both sides. Intervals are 95%.
"""

import argparse
import os
import resource
import shutil
import tempfile

import numpy as np
from gnubg import gnubg_player

from sparring import Agent, match, train
from sparring.play.matches import play_seatings
from sparring.play.ratings import Z
from sparring.rules.compiled import rules_of
from sparring.runs.folder import Run

GNU_GO = "gnugo --mode gtp --level 10 --chinese-rules --capture-all-dead --positional-superko"
OPPONENTS = {
    "go": [f"gtp:{GNU_GO}"],
    "othello": ["gtp:timeout=1800 gtp-rhino -b 0 -m 8 -e 18 -w 18"],
    "chess": ["mcts:1000", "uci:'Skill Level=0' stockfish"],
}
ROUND = 100  # games of backgammon
PROGRAMS = {"go": "gnugo", "othello": "gtp-rhino", "chess": "stockfish", "backgammon": "gnubg"}


def report_matches(agent: Agent, games: int, seed: int) -> None:
    for opponent in OPPONENTS[agent.game.name]:
        result = match(agent.game, [agent, opponent], games, seed)
        low, high = result.intervals[0]
        print(f"Score {result.scores[0]:.1%} ({low:.1%} to {high:.1%})", end=" ")
        print(f"in {result.games:,} games against {opponent}", flush=True)


def mean_text(samples: np.ndarray, form: str) -> str:
    """With its interval, for independent samples."""
    mean, radius = samples.mean(), Z * samples.std(ddof=1) / len(samples) ** 0.5
    return f"{mean:{form}} ({mean - radius:{form}} to {mean + radius:{form}})"


def share_text(successes: np.ndarray) -> str:
    """With Wilson's interval, which holds near none and all too."""
    count, share = len(successes), successes.mean()
    centre = (count * share + Z**2 / 2) / (count + Z**2)
    radius = Z * (count * share * (1 - share) + Z**2 / 4) ** 0.5 / (count + Z**2)
    return f"{share:.1%} ({max(centre - radius, 0):.1%} to {centre + radius:.1%})"


def report_backgammon(agent: Agent, games: int, seed: int) -> None:
    """It takes hours, so it says where it stands after each round of games."""
    seatings, points = np.array([[0, 1], [1, 0]]), np.zeros(0)
    with gnubg_player(agent.game) as gnubg:
        while len(points) < games:
            count, dice = min(ROUND, games + 1 - len(points)) // 2, seed * games + len(points)
            played = play_seatings(agent.game, [agent, gnubg], seatings, count, dice)
            points = np.append(points, played.scores[played.seating == 0])
            pairs = points.reshape(-1, 2).mean(axis=1)  # two games with one luck are one sample
            print(f"Points a game {mean_text(pairs, '+.3f')} in {len(points):,} games", end=" ")
            print(f"against GNU Backgammon at 0 ply; {np.mean(points > 0):.1%} won", flush=True)


def report_2048(agent: Agent, games: int, seed: int) -> None:
    played = play_seatings(agent.game, [agent], np.array([[0]]), games, seed)
    reached, _ = rules_of(agent.game).measure(played.state).T
    print(f"Reached 2048 in {share_text(reached)} of {games:,} games;", end=" ")
    print(f"mean score {mean_text(played.scores[:, 0], ',.0f')}")


# For each game, how it is judged, and in how many games by default.
REPORTS = {
    "go": (report_matches, 100),
    "othello": (report_matches, 100),
    "chess": (report_matches, 100),
    "backgammon": (report_backgammon, 10_000),
    "2048": (report_2048, 100),
}


def trained_agent(arguments: argparse.Namespace, folder: str) -> Agent:
    is_new = not Run(folder).exists()
    seed = arguments.seed if is_new else None  # a run keeps its own
    training = train(arguments.game, arguments.minutes, folder, seed=seed, quiet=True)
    print(f"{training.games:,} games of training in {training.seconds / 60:.1f} minutes")
    if is_new:
        kibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"Peak memory of training: {kibibytes / 1024:,.0f} MiB", flush=True)
    return training.agent(arguments.simulations)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("game", choices=REPORTS)
    parser.add_argument("--minutes", type=float, help="by default the run's own, or else 5")
    parser.add_argument("--run", help="a folder to keep the run in, or to take it from")
    parser.add_argument("--games", type=int, help="by default 100, or 10,000 of backgammon")
    parser.add_argument("--simulations", type=int, default=800)
    parser.add_argument("--seed", type=int, default=0, help="of a new run, and of the games")
    arguments = parser.parse_args()
    if arguments.games is not None and arguments.games < 4:
        parser.error("An interval needs 4 games or more.")
    os.environ["PATH"] += os.pathsep + "/usr/games"
    if (program := PROGRAMS.get(arguments.game)) and not shutil.which(program):
        parser.error(f"{program} is neither on the PATH nor in /usr/games.")
    report, games = REPORTS[arguments.game]
    with tempfile.TemporaryDirectory() as folder:
        agent = trained_agent(arguments, arguments.run or folder)
        report(agent, arguments.games or games, arguments.seed)


if __name__ == "__main__":
    main()
