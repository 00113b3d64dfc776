"""Seconds for each command and public Python call, on a small input and on ten times as much.

    python benchmarks/interfaces.py DATA [--cold]

Commands are timed whole, with compiled code in the cache; with --cold, also with none.
"""

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import sparring
from sparring import Agent, Env, Position, check, load_game, match, playouts, train

DICE = "--defender 'vsd ii' --attack 'isd ii:front:close' --dice '3 red hit, 2 blue crit'"
COMMANDS = [  # a command; and its input, small and large
    ("--help",),
    ("games",),
    ("new game{}", "1"),
    ("check {}", "game1.py", "game1.py --plies 40000"),
    ("perft {}", "othello 9", "othello 10"),
    ("train {} --set iterations=1 --set moves=1 --out $RANDOM", "connect-four"),
    ("train connect-four --set iterations=20 --out four",),  # which is finished
    ("play four",),
    ("analyze four {}", "4453", "4453 --simulations 6000"),
    ("analyze four --file {}", "1000.txt", "10000.txt"),
    ("analyze four --simulations 0 --file {}", "10000.txt", "100000.txt"),
    ("analyze deal '7; 4'",),
    ("match connect-four four mcts:1000 --games {}", "40", "400"),
    ("review russian-checkers {}", "1.pdn", "10.pdn"),
    ("review russian-checkers 1.pdn --run russian",),
    ("report {}", "four", "long"),
    ("report deal",),
    ("export four four.onnx",),
    ("armada dice --red {}", "10", "100"),
    ("armada roll --red 4 --json",),
    ("armada ships",),
    ("armada odds --defender 'vsd ii' --attack 'isd ii:front:close' --rounds {}", "1", "10"),
    (f"armada advise {DICE} --rounds {{}}", "1", "10"),
    ("armada table --attacker 'isd ii' --defender 'vsd ii'",),
    ("dialogue stats {}", "1.deals", "10.deals"),
]


def prepare(data: Path) -> None:
    train("connect-four", out="four", settings={"iterations": 20}, quiet=True)
    train("connect-four", out="long", settings={"iterations": 200, "moves": 200}, quiet=True)
    for game, out in [("negotiation", "deal"), ("russian-checkers", "russian")]:
        train(game, out=out, settings={"iterations": 2}, quiet=True)
    sets = [path.read_text().splitlines() for path in sorted(data.glob("connect-four/Test*"))]
    positions = [line.split()[0] for lines in sets for line in lines]
    for count in (1000, 10_000, 100_000):
        Path(f"{count}.txt").write_text("\n".join(random.Random(0).choices(positions, k=count)))
    for times in (1, 10):
        Path(f"{times}.pdn").write_bytes(
            (next(data.glob("pdn/ussr1947*")).read_bytes() + b"\n") * times
        )
        Path(f"{times}.deals").write_bytes(
            (data / "dialogue/dealornodeal/train.txt").read_bytes() * times
        )


def run(command: str, **environment: str) -> None:
    words = shlex.split(command.replace("$RANDOM", f"run{time.time_ns()}"))
    subprocess.run(
        [sys.executable, "-m", "sparring", *words],
        check=True,
        capture_output=True,
        input=b"4\n",
        env=os.environ | environment,
    )


def seconds(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.3g}"


def time_commands(cold: bool) -> None:
    print("| Command | Inputs | Seconds |" + " With nothing cached |" * cold)
    for command, *inputs in COMMANDS:
        lines = [command.format(each) for each in inputs] or [command]
        first = []
        if cold and not command.startswith("new"):
            first = [seconds(partial(run, lines[0], NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=".")))]
        elif not command.startswith("new"):
            run(lines[0])
        times = ", ".join(seconds(partial(run, line)) for line in lines)
        print("|", " | ".join([command, ", ".join(inputs), times, *first]), "|", flush=True)


def time_calls() -> None:
    game, agent = load_game("connect-four"), Agent.load("four")
    start, texts = Position.read(game), Path("10000.txt").read_text().split()

    def step(count: int) -> None:
        env = Env(game, count)
        env.reset()
        for _ in range(100):
            env.step(env.random_actions())

    calls = {
        "load_game, {} times": (10, lambda n: [load_game("othello") for _ in range(n)]),
        "Agent.load, {} times": (10, lambda n: [Agent.load("four") for _ in range(n)]),
        "Position.read, {} positions": (
            1000,
            lambda n: [Position.read(game, t) for t in texts[:n]],
        ),
        "Agent.move, {} times": (100, lambda n: [agent.move("44") for _ in range(n)]),
        "Agent.analyze_all, {} positions": (500, lambda n: list(agent.analyze_all(texts[:n]))),
        "match, {} games": (100, lambda n: match(game, [agent, "random"], n)),
        "check, {} plies": (1000, lambda n: check(game, n)),
        "playouts, {} games": (100_000, lambda n: playouts(start, n)),
        "Env.step, 100 times {} games": (1000, step),
        "export, {} times": (1, lambda n: [sparring.export("four", "x.onnx") for _ in range(n)]),
    }
    print("| Call | Seconds, and for ten times as much |")
    for name, (count, work) in calls.items():
        work(count)
        times = ", ".join(seconds(partial(work, n)) for n in (count, 10 * count))
        print(f"| {name.format(count)} | {times} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("--cold", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_DATA_HOME"] = folder
        prepare(arguments.data)
        time_commands(arguments.cold)
        time_calls()
