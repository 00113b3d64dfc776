"""How much of the machine this process may use."""

import math
import os
from pathlib import Path

from sparring.errors import SparringError

MAX_THREADS = 256


def thread_count(asked: int | None = None) -> int:
    """The threads asked for, or one for each core that the affinity and the CPU quota allow."""
    if asked is not None:
        if not 1 <= asked <= MAX_THREADS:
            raise SparringError(f"Threads run from 1 to {MAX_THREADS}, not {asked}.")
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "")
    if quota != "max":
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return min(cores, MAX_THREADS)
