"""How long `sparring serve` takes to reply: alone, in 20 games at once, and beside Armada.

A reply is the request for the agent's move, which includes judging the position that follows.
"""

import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np

from sparring import train

LONG = {"defender": "isd ii", "attacks": ["mc80 assault:left:medium"] * 3, "rounds": 6}


def replies(client: httpx.Client, run: str, seed: int) -> list[float]:
    """Seconds for each reply in one game, against random moves."""
    view, chooser, seconds = client.post("games", json={"run": run}).json(), random.Random(seed), []
    path = f"games/{view['id']}"
    while not view["result"] and len(view["turns"]) < 60:
        turns = {"turns": len(view["turns"])}
        if view["waiting"]:
            start = time.perf_counter()
            view = client.post(f"{path}/advance", json=turns).json()
            seconds.append(time.perf_counter() - start)
        else:
            view = client.post(f"{path}/move", json=turns | {"move": chooser.choice(view["moves"])})
            view = view.json()
    return seconds


def show(name: str, games: list[list[float]]) -> None:
    seconds = np.concatenate(games)
    print(f"| {name} | {1000 * np.median(seconds):.0f} | {1000 * seconds.max():.0f} |", flush=True)


def measure(client: httpx.Client, runs: list[str]) -> None:
    print("| Reply in ms | Median | Slowest |")
    for run in runs:
        replies(client, run, 0)
        show(run, [replies(client, run, seed) for seed in range(5)])
    with ThreadPoolExecutor(21) as pool:

        def twenty() -> list[list[float]]:
            return list(pool.map(lambda seed: replies(client, runs[0], seed), range(20)))

        show("20 games at once, with no pause between moves", twenty())
        solving = pool.submit(client.post, "armada/odds", json=LONG)
        time.sleep(2)
        games = twenty()
        assert not solving.done()
        show("The same during a long Armada query", games)
        solving.result().raise_for_status()


if __name__ == "__main__":
    games = ["connect-four", "othello", "russian-checkers", "pig", "armada"]
    with tempfile.TemporaryDirectory() as folder:
        for game in games:  # untrained, but of the size that five minutes would give
            size = {"features": 640, "width": 80, "blocks": 2, "iterations": 1, "moves": 500}
            train(game, out=f"{folder}/{game}", settings=size, quiet=True)
        command = [sys.executable, "-m", "sparring", "serve", *games, "--port", "0"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            address = server.stdout.readline().split()[-1]
            try:
                measure(
                    httpx.Client(base_url=f"{address}/api", timeout=300, trust_env=False), games
                )
            finally:
                server.terminate()
