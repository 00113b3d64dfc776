"""How much of the machine this process may use."""

import math
import os
from functools import cache
from pathlib import Path

import psutil

from sparring.errors import SparringError

MAX_THREADS = 256
_chosen: int | None = None


def choose_threads(count: int | None) -> None:
    """How many this process uses wherever no number is given; with None, as many as it may."""
    global _chosen
    _chosen = None if count is None else thread_count(count)


def thread_count(asked: int | None = None) -> int:
    """The threads asked for, or one for each core that the affinity and the CPU quota allow."""
    asked = _chosen if asked is None else asked
    if asked is not None:
        if not 1 <= asked <= MAX_THREADS:
            raise SparringError(f"Threads run from 1 to {MAX_THREADS}, not {asked}.")
        return asked
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if limit := _container_limit("cpu.max"):
        quota, period = limit
        cores = min(cores, math.ceil(quota / period))
    return min(cores, MAX_THREADS)


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies in it, about three times as fast as in float32."""
    from llvmlite import binding

    return bool(binding.get_host_cpu_features().get("avx512bf16"))


def memory_limit() -> int:
    """In bytes."""
    return min([psutil.virtual_memory().total, *_container_limit("memory.max")])


@cache
def _container_limit(name: str) -> list[int]:
    path = Path("/sys/fs/cgroup", name)
    words = path.read_text().split() if path.exists() else ["max"]
    return [] if "max" in words else [int(word) for word in words]
