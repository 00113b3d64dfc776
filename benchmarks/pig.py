"""Two-seat Pig against optimal play, which value iteration gives."""

import argparse
import tempfile

import numpy as np
from numba import njit

from sparring import Game, match, train
from sparring.data import Batch


@njit
def solve(target: int) -> tuple[np.ndarray, np.ndarray]:
    """The mover's chance to win, and whether to hold, by [their points, the other's, the total]."""
    wins = np.ones((target, target, target + 6))
    holds = np.zeros((target, target, target), np.bool_)
    # Points only rise, so solve from the highest sum of them down.
    for points in range(2 * target - 2, -1, -1):
        change = 1.0
        while change > 1e-12:
            change = 0.0
            for me in range(max(0, points - target + 1), min(points, target - 1) + 1):
                you = points - me
                before = wins[me, you, 0]
                for total in range(target - me - 1, -1, -1):
                    roll = (1 - wins[you, me, 0] + wins[me, you, total + 2 : total + 7].sum()) / 6
                    hold = (1 - wins[you, me + total, 0]) * (total > 0)
                    wins[me, you, total], holds[me, you, total] = max(roll, hold), hold > roll
                change = max(change, abs(wins[me, you, 0] - before))
    return wins[:, :, :target], holds


class Optimal:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.wins, self.holds = solve(game.options["target"])

    def act(self, roots: Batch) -> np.ndarray:
        rows = self.game.records(roots.state)
        seats = np.column_stack([rows["seat"], 1 - rows["seat"]])
        mine, theirs = np.take_along_axis(rows["banked"], seats, axis=1).T
        return self.holds[mine, theirs, rows["total"]].astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--run", help="a folder to keep the run in, or to take it from")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        training = train("pig", arguments.minutes, arguments.run or folder, quiet=True)
        optimal = Optimal(training.game)
        print(f"With optimal play, the first seat wins {optimal.wins[0, 0, 0]:.2%}.")
        for simulations in (100, 0):
            result = match(training.game, [training.agent(simulations), optimal], arguments.games)
            low, high = result.intervals[0]
            print(f"{simulations} simulations: {result.scores[0]:.1%} ({low:.1%} to {high:.1%})")


if __name__ == "__main__":
    main()
