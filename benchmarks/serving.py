"""How long `sparring serve` takes to reply: in every game, in 20 at once, and beside Armada.

A reply is the request for a move of the agent's, with the scene that follows. As on the page, the
person's outlook is asked for between replies.

python benchmarks/serving.py [GAME...]
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import numpy as np

from sparring import train
from sparring.games.loading import BUILT_IN

LONG = {"defender": "isd ii", "attacks": ["mc80 assault:left:medium"] * 3, "rounds": 6}


@contextmanager
def served(folder: str) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "sparring", "serve", "--port", "0"]
    apart = os.environ | {"XDG_DATA_HOME": folder}  # from the user's own saved games
    with subprocess.Popen(
        command, cwd=folder, env=apart, stdout=subprocess.PIPE, text=True
    ) as server:
        address = server.stdout.readline().split()[-1]
        try:
            yield httpx.Client(base_url=f"{address}/api", timeout=300, trust_env=False)
        finally:
            server.terminate()


def play(
    client: httpx.Client, opponent: dict, seed: int, turns: int = 60
) -> tuple[str, list[float]]:
    """A game of random moves: its path, and the seconds for each reply."""
    path = f"screens/{client.post('games', json=opponent).raise_for_status().json()}"
    scene, chooser, seconds = client.get(path).json(), random.Random(seed), []
    while "result" not in scene and scene["turns"] < turns:
        version, start = {"version": scene["version"]}, time.perf_counter()
        if scene["advancing"]:
            mover, scene = scene["mover"], client.post(f"{path}/advance", json=version).json()
            seconds += [time.perf_counter() - start] * (mover >= 0)
            continue
        client.get(f"{path}/outlook").raise_for_status()
        parts = [chooser.choice(part["choices"])[0] for part in scene.get("form", ())]
        move = parts or chooser.choice(scene["moves"])["text"]
        scene = client.post(f"{path}/move", json=version | {"move": move}).json()
    return path, seconds


def figures(games: list[list[float]]) -> str:
    """The median and the slowest."""
    milliseconds = 1000 * np.concatenate(games)
    return f"{np.median(milliseconds):.0f}, {milliseconds.max():.0f}"


def untrained(game: str) -> dict:
    """Settings for hardly any training, of a network as large as five minutes would give."""
    size = {"features": 640, "width": 80, "blocks": 2}
    size = {"go": {"width": 32, "blocks": 2}, "chess": {"width": 32, "blocks": 2}}.get(game, size)
    return {} if game in ("leduc-poker", "liars-dice") else size | {"iterations": 1, "moves": 500}


def report_each(client: httpx.Client, games: list[str]) -> None:
    print("| Reply in ms: median, slowest | With a network | Search alone |")
    for game in games:
        cells = []
        for opponent in ({"run": f"runs/{game}"}, {"game": game}):
            opponent["players"] = ["agent", "here"]
            play(client, opponent, 0, turns=8)
            cells.append(figures([play(client, opponent, seed)[1] for seed in range(2)]))
        print(f"| {game} | {' | '.join(cells)} |", flush=True)


def report_crowd(client: httpx.Client) -> None:
    with ThreadPoolExecutor(21) as pool:

        def twenty() -> str:
            opponent = {"run": "runs/connect-four"}
            return figures(list(pool.map(lambda seed: play(client, opponent, seed)[1], range(20))))

        print(f"20 games at once, with no pause between moves: {twenty()}", flush=True)
        has_played = threading.Event()

        def keep_solving() -> None:
            while not has_played.is_set():
                client.post("armada/odds", json=LONG).raise_for_status()

        solving = pool.submit(keep_solving)
        time.sleep(2)
        print(f"The same during long Armada queries: {twenty()}", flush=True)
        has_played.set()
        solving.result()


if __name__ == "__main__":
    games = sys.argv[1:] or [game for game in BUILT_IN if game != "2048"]  # which has no opponent
    with tempfile.TemporaryDirectory() as folder:
        for game in games:
            train(game, out=f"{folder}/runs/{game}", settings=untrained(game), quiet=True)
        with served(folder) as client:
            report_each(client, games)
            if "connect-four" in games:
                report_crowd(client)
