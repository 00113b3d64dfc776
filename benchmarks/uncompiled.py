"""Rules that run as Python: where a worker's time goes, two cores against one, and OpenSpiel.

python benchmarks/uncompiled.py workers GAME...
python benchmarks/uncompiled.py search
python benchmarks/uncompiled.py table [GAME...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyspiel
from open_spiel.python.algorithms import mcts

from sparring import train
from sparring.learn.alphazero.log import new_log
from sparring.learn.alphazero.selfplay import SelfPlaySettings, new_slots, roll_out
from sparring.learn.mmd.action_values import Sampling, gather_experience
from sparring.learn.processes import ProcessPool
from sparring.play.deadlines import Deadline
from sparring.rules.compiled import rules_of
from sparring.runs.folder import Run
from sparring.search import tuning_for

SECONDS, MOVES = 3, 50_000
PLAY = SelfPlaySettings(20, noise=0.2, opening=4, wander=0.15, trace=0.85)


def new_games(rules):
    return new_slots(rules, 128, 0), new_log(rules, 0)


def self_play(rules, evaluator, seconds: float) -> dict[str, float]:
    job = rules, evaluator, tuning_for(rules), PLAY, MOVES
    return roll_out(*job, *new_games(rules), Deadline(seconds)).counts


def timed(function, seconds: list[float]):
    def call(*arguments):
        start = time.perf_counter()
        answer = function(*arguments)
        seconds[0] += time.perf_counter() - start
        return answer

    call.precision = getattr(function, "precision", None)
    return call


def useful_share(run: Run) -> float:
    """Of a worker's job, done here: in copying states, in the rules and in the network."""
    [(model, weights)], results = run.networks(run.game())
    rules, seconds = rules_of(model.game), [0.0]
    network, callbacks = timed(model.batch_evaluator(weights), seconds), rules._callbacks
    callers = callbacks._callers
    games = run.progress().games_a_node * run.record().settings.get("nodes", 0) / 2

    def job(duration: float) -> None:
        if not model.game.hidden:
            self_play(rules, network, duration)
            return
        deadline = Deadline(duration)
        while not deadline():
            gather_experience(
                rules, network, Sampling(games, 0.05, 0.8, results, 0), Deadline(), [0]
            )

    job(0.1)
    callbacks._callers = [timed(caller, seconds) for caller in callers]
    seconds[0], start = 0, time.perf_counter()
    job(SECONDS)
    callbacks._callers = callers
    return seconds[0] / (time.perf_counter() - start)


def report_workers(games: list[str], folder: Path) -> None:
    for number, game in enumerate(games):
        runs = [
            train(game, 0.25, folder / f"{number}-{threads}", threads=threads, quiet=True)
            for threads in (1, 2)
        ]
        one, two = (run.positions / run.seconds for run in runs)
        share = useful_share(Run(runs[1].run))
        print(f"{Path(game).name}: {share:.0%} in rules, copying and network;", end=" ")
        print(f"{one:,.0f} positions/s on one core and {two:,.0f} on two, {two / one:.2f} times")


class OneAtATime(mcts.Evaluator):
    """As OpenSpiel's own for AlphaZero: one call of the network gives both value and prior."""

    def __init__(self, network) -> None:
        self._network, self._answers = network, {}

    def _answer(self, state):
        key = state.history_str()
        if key not in self._answers:
            seat, seen = state.current_player(), np.empty((1, 4 * 42), np.float32)
            seen[0, :126], seen[0, 126:] = state.observation_tensor(), seat
            [logits], [values] = self._network(seen)
            self._answers[key] = logits, np.roll(values, seat)
        return self._answers[key]

    def evaluate(self, state):
        return self._answer(state)[1]

    def prior(self, state):
        actions = state.legal_actions()
        weights = np.exp(self._answer(state)[0][actions])
        return list(zip(actions, weights / weights.sum(), strict=True))


def their_rate(network, simulations: int) -> float:
    game, count, start = pyspiel.load_game("connect_four"), 0, time.perf_counter()
    while time.perf_counter() < start + SECONDS:
        state, evaluator = game.new_initial_state(), OneAtATime(network)
        puct = {"child_selection_fn": mcts.SearchNode.puct_value, "dirichlet_noise": (0.25, 1)}
        bot = mcts.MCTSBot(game, 2, simulations, evaluator, solve=False, **puct)
        while not state.is_terminal():
            root = bot.mcts_search(state)
            count += root.explore_count
            state.apply_action(root.best_child().action)
    return count / (time.perf_counter() - start)


def report_search(_: list[str], folder: Path) -> None:
    training = train("openspiel:connect_four", 0.2, folder, quiet=True)
    [(model, weights)], _ = Run(training.run).networks(training.game)
    rules, network = rules_of(training.game), model.batch_evaluator(weights)
    with ProcessPool(2, training.game) as pool:
        submit = pool.assign(partial(roll_out, rules, network, tuning_for(rules)))

        def our_rate(workers: int, simulations: int) -> float:
            settings, games = PLAY._replace(simulations=simulations), new_games(rules)
            jobs = [submit(settings, MOVES, *games, Deadline(SECONDS)) for _ in range(workers)]
            counts = [job.result().counts for job in jobs]
            return sum(count["simulations"] / count["seconds"] for count in counts)

        for _ in range(2):  # one worker may take both of the first jobs, and leave the other cold
            our_rate(workers=2, simulations=2)
        for simulations in (32, 200):
            one, two = our_rate(1, simulations), our_rate(2, simulations)
            theirs = their_rate(network, simulations)
            print(f"{simulations} simulations a move: OpenSpiel {theirs:,.0f} a second;", end=" ")
            print(f"one worker {one / theirs:.1f} times that, and two {two / theirs:.1f}")


def outcome_of(name: str, folder: Path) -> str:
    budget = "--minutes", str(10 / 60), "--threads", "1", "--json", "--out", folder / name
    command = [sys.executable, "-m", "sparring", "train", f"openspiel:{name}", *budget]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        learner = Run(folder / name).record().settings["learner"]
        return f"{learner}: {json.loads(done.stdout)['positions']:,} positions"
    kind = "refused" if done.returncode == 2 and "Traceback" not in done.stderr else "CRASHED"
    return f"{kind}: {' '.join(done.stderr.rpartition('Error: ')[2].split())[-300:]}"


def report_table(games: list[str], folder: Path) -> None:
    names = games or sorted(pyspiel.registered_names())
    with ThreadPoolExecutor(2) as pool:
        for name, outcome in zip(
            names, pool.map(outcome_of, names, [folder] * len(names)), strict=True
        ):
            print(f"| {name} | {outcome} |", flush=True)


def main() -> None:
    reports = {"workers": report_workers, "search": report_search, "table": report_table}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("report", choices=reports)
    parser.add_argument("games", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reports[arguments.report](arguments.games, Path(folder))


if __name__ == "__main__":
    main()
