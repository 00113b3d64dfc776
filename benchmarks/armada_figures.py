"""Armada: the time that commands take, and learned models graded by the solver.

    python benchmarks/armada_figures.py commands
    python benchmarks/armada_figures.py deck
    python benchmarks/armada_figures.py agent --minutes 5
    python benchmarks/armada_figures.py lifetime --minutes 5

Grading is on jousts between pairs of ships that training never draws, with exact odds from 0.1 to
0.9, at the decisions that the heuristic meets in them.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from sparring import train
from sparring.apps.armada.episodes import log_episodes
from sparring.apps.armada.joust_task import train_lifetime
from sparring.apps.armada.lifetime import LifetimeModel
from sparring.apps.armada.scenario import Attack, Defender, Scenario
from sparring.apps.armada.solver import Solver, solve
from sparring.apps.armada.tabletop import AttackValues, joust, lay_out
from sparring.data import Batch
from sparring.games.armada import layout
from sparring.games.armada.sheets import built_in_ships
from sparring.games.armada.ships import HUGE
from sparring.games.loading import load_game
from sparring.learn.agent import find_player
from sparring.native.streams import new_streams
from sparring.play.player import as_player
from sparring.play.rollouts import play_games
from sparring.rules.compiled import rules_of

JOUST = {"joust": True, "deck": "replaced", "pairs": "training"}
DEFENCE = (layout.DEFEND, layout.EVADING, layout.REDIRECTING)


def seconds_for(*arguments: str) -> float:
    command, start = Path(sys.executable).with_name("sparring"), time.perf_counter()
    subprocess.run([command, "armada", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def time_commands() -> None:
    """Every kind of defender, against the attacks with the most different rolls."""
    print(f"dice: {seconds_for('dice', '--red=8', '--blue=6', '--black=6'):.2f} s")
    kinds = {(s.size, s.hull, s.shields, s.tokens): s for s in built_in_ships() if s.size != HUGE}
    attacks = ["starhawk mark i:front:close", "imperial i:front:close"]
    for count in (1, 2):
        times = {}
        for ship in kinds.values():
            defender = Defender.read(ship)
            read = tuple(Attack.read(built_in_ships(), text) for text in attacks[:count])
            start = time.perf_counter()
            solve(Scenario(defender, read, rounds=6))
            times[str(ship)] = time.perf_counter() - start
        worst, flags = max(times, key=times.get), [f"--attack={text}" for text in attacks[:count]]
        whole = seconds_for("odds", f"--defender={worst}", "--rounds=6", *flags)
        median = np.median(list(times.values()))
        print(f"odds, {count} a round: {whole:.2f} s for {worst}; solving, median {median:.2f} s")


def simulate(question: Scenario, player, games: int, deck: int) -> float:
    """How often the defender is destroyed in the game. The dice are the same for every deck."""
    start = lay_out(question, question.attacks)
    states = np.tile(start.state, (games, 1))
    start.game.records(states)["deck"] = deck
    streams = {"dice": new_streams(games, 0), "stream": new_streams(games, 1)}
    decide = as_player(start.game, player).decide
    starts = Batch(streams, state=states, ply=np.zeros(games, int))
    return (play_games(rules_of(start.game), decide, starts).scores[:, 0] > 0).mean()


def compare_decks(games: int = 200_000) -> None:
    """The heuristic plays both sides, in the first held-out fights whose odds are not foregone."""
    player, gaps = find_player(joust(), "heuristic"), []
    for solver, _ in islice(open_fights(), 10):
        question = solver.problem.scenario
        real, replaced = (simulate(question, player, games, deck) for deck in range(2))
        gaps.append(abs(real - replaced))
    print(f"A real deck changes the chance of a kill by at most {max(gaps):.4f}")


def scenario_of(record: np.void) -> Scenario:
    first, second = (built_in_ships()[number] for number in record["ship"])
    arcs = first.around(first.ring[record["facing"][0]])[: record["arcs"][0]]
    attacks = tuple(Attack(first, arc, int(record["distance"])) for arc in arcs)
    return Scenario(Defender.read(second, second.ring[record["facing"][1]]), attacks, rounds=6)


def open_fights(episodes: int = 2000) -> Iterator[tuple[Solver, np.ndarray]]:
    """Those of some held-out fights whose exact odds are from 0.1 to 0.9, with their states."""
    game = load_game("armada", **JOUST | {"pairs": "held-out"})
    rows = log_episodes(game, find_player(game, "heuristic"), episodes, 0, 7)
    for episode in range(episodes):
        states = rows.state[rows.episode == episode]
        scenario = scenario_of(game.records(states)[0])
        if (defender := scenario.defender).ship.size != HUGE:
            solver = Solver(scenario)
            if 0.1 <= solver.value(0, solver.problem.start, defender.hull, defender.shields) <= 0.9:
                yield solver, states


def graded_decisions(fights: int) -> Batch:
    """`state`, and the `exact` kill probability by action."""
    graded = []
    for solver, states in islice(open_fights(20 * fights), fights):
        for state, record in zip(states, joust().records(states), strict=True):
            if record["phase"] in (layout.LOCK, *DEFENCE):
                step = record["round"] * len(solver.problem.scenario.attacks) + record["slot"]
                exact = AttackValues(solver, int(step)).of_actions(state)
                graded.append({"state": state, "exact": exact})
    return Batch.stack(graded)


def given_away(player, rows: Batch) -> float:
    """The mean kill probability, over the defence decisions whose options differ."""
    least, most = np.nanmin(rows.exact, axis=1), np.nanmax(rows.exact, axis=1)
    counted = np.isin(joust().records(rows.state)["phase"], DEFENCE) & (most - least > 1e-9)
    rows, count = rows[counted], counted.sum()
    actions = player.act(
        Batch(state=rows.state, ply=np.zeros(count, int), stream=new_streams(count, 0))
    )
    return float((rows.exact[np.arange(count), actions] - least[counted]).mean())


def mean_error(model: LifetimeModel, rows: Batch) -> float:
    """Over every legal action of every decision."""
    decisions, actions = np.nonzero(~np.isnan(rows.exact))
    guesses = model.kill_probability(rows.state[decisions], actions)
    return float(abs(guesses - rows.exact[decisions, actions]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["commands", "deck", "agent", "lifetime"])
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--fights", type=int, default=100)
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="for the agent")
    parser.add_argument("--run", help="a folder to keep the run in")
    arguments = parser.parse_args()
    if arguments.what == "commands":
        return time_commands()
    if arguments.what == "deck":
        return compare_decks()
    rows = graded_decisions(arguments.fights)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(arguments.run or name)
        if arguments.what == "lifetime":
            train_lifetime(arguments.minutes, folder, settings={"pairs": "training"})
            model = LifetimeModel.load(folder)
            return print(f"Mean error over {len(rows):,} decisions: {mean_error(model, rows):.4f}")
        settings = JOUST | dict(text.split("=") for text in arguments.set)
        training = train("armada", arguments.minutes, folder, settings=settings, quiet=True)
        players = {f"{count} simulations": training.agent(count) for count in (600, 0)}
    players |= {name: find_player(joust(), name) for name in ("heuristic", "random")}
    for name, player in players.items():
        print(f"{name}: {100 * given_away(player, rows):.3f} points a decision")


if __name__ == "__main__":
    main()
