"""Start-up times and memory of the `sparring` command. Linux only."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sparring.learn.run import Run

SPARRING = str(Path(sys.executable).with_name("sparring"))


def seconds_for(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([SPARRING, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def seconds_until_playing(run: Path, cache: Path) -> tuple[float, bool]:
    """Until the first iteration is in the metrics; and whether it said that it was compiling."""
    command = [SPARRING, "train", "connect-four", "--minutes", "0.05", "--out", str(run)]
    start = time.perf_counter()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while not Run(run).metrics() and process.poll() is None:
            time.sleep(0.05)
        return time.perf_counter() - start, b"Compiling" in process.communicate()[1]


def watch_memory(run: Path, minutes: float) -> None:
    command = [SPARRING, "train", "connect-four", "--minutes", str(minutes), "--out", str(run)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while True:
            try:
                process.wait(timeout=6 * minutes)
                return
            except subprocess.TimeoutExpired:
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            status = {line.split()[0]: line.split()[1] for line in lines if line.startswith("Vm")}
            if status and (metrics := Run(run).metrics()):
                now, peak = (int(status[name]) / 1024 for name in ("VmRSS:", "VmHWM:"))
                seconds, stored = metrics[-1]["seconds"], metrics[-1]["stored"]
                print(f"{seconds:4.0f} s, {stored:9,} positions: {now:.0f} MB, peak {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="of watching memory; 0 skips it")
    minutes = parser.parse_args().minutes
    print(f"--help: {min(seconds_for('--help') for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for cache in ("cold", "warm"):
            seconds, announced = seconds_until_playing(folder / cache, folder / "cache")
            print(f"train, {cache} cache: {seconds:.1f} s; says that it compiles: {announced}")
        print(
            f"analyze: {min(seconds_for('analyze', str(folder / 'warm')) for _ in range(3)):.2f} s"
        )
        if minutes:
            watch_memory(folder / "memory", minutes)
