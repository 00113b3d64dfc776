"""SIGKILL every learner at random moments, a third of them in a save, and resume it each time.

python benchmarks/kills.py DATA/dialogue/dealornodeal --kills 50
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sparring.runs.folder import Run


def kill_when(command: list, is_time: Callable[[float], bool]) -> float:
    """Returns the seconds for which it had been training."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = [process.stderr.readline()]
        while said[-1] and not said[-1].startswith(("Training", "Resuming")):
            said.append(process.stderr.readline())
        start = time.monotonic()
        while process.poll() is None and not is_time(time.monotonic() - start):
            time.sleep(0.0005)
        seconds = time.monotonic() - start
        process.kill()
        assert process.wait() == -9, "".join(said) + process.stderr.read()
    return seconds


def is_saving(run: Run) -> bool:
    return any(run.folder.glob("checkpoints/*.partial"))


def require_whole(run: Run) -> None:
    iterations = [line["iteration"] for line in run.metrics()]
    assert iterations == list(range(1, len(iterations) + 1)), "a gap or a repeat in the metrics"
    assert len(iterations) >= run.progress().iteration
    assert not run.damaged()


def torment(words: list[str], kills: int, seed: int) -> tuple[int, float]:
    """Returns how many kills fell in a save, and the most seconds that any lost."""
    chooser, in_saves, losses = random.Random(seed), 0, []
    with tempfile.TemporaryDirectory() as folder:
        run = Run(folder)
        command = [sys.executable, "-m", "sparring", *words, "--out", folder, "--threads=1"]
        for number in range(kills):
            before, delay = run.progress().seconds, chooser.uniform(0, 35)
            stale = is_saving(run)  # what the last kill left is no sign of a save

            def is_time(seconds: float, delay=delay, aimed=number % 3 == 0 and not stale) -> bool:
                return is_saving(run) if aimed else seconds > delay

            seconds = kill_when([*command, "--minutes=60"], is_time)
            require_whole(run)
            in_saves += is_saving(run) and not stale
            losses.append(seconds - (run.progress().seconds - before))
        minutes = f"--minutes={run.progress().seconds / 60 + 0.05}"
        subprocess.run([*command, minutes], check=True, capture_output=True)
        require_whole(run)
        assert run.progress().finished
        assert len(list((run.folder / "checkpoints").iterdir())) <= 2
    return in_saves, max(losses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deals", type=Path)
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    dialogues = [arguments.deals / "train.txt", "--valid", arguments.deals / "val.txt"]
    learners = {
        "AlphaZero": ["train", "connect-four"],
        "PPO": ["train", "negotiation"],
        "Dialogue": ["dialogue", "train", *dialogues],
        "Lifetime": ["armada", "train-lifetime"],
    }
    shares = [len(range(n, arguments.kills, len(learners))) for n in range(len(learners))]
    print("| Learner | Kills | In a save | Most seconds lost |")
    with ThreadPoolExecutor(len(learners)) as pool:
        results = pool.map(torment, learners.values(), shares, range(len(learners)))
        for name, kills, (in_saves, lost) in zip(learners, shares, results, strict=True):
            print(f"| {name} | {kills} | {in_saves} | {lost:.1f} |")


if __name__ == "__main__":
    main()
