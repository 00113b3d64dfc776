"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib import import_module
from typing import Any

from sparring.errors import SparringError
from sparring.learn.workers import WorkerPool
from sparring.rules import Game

_BEYOND_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # on any system; Ray reads it as it loads
EMBEDDED = {
    "RAY_USAGE_STATS_ENABLED": "0",
    _BEYOND_LOOPBACK: "0",
    "RAY_worker_niceness": "0",  # or any other program starves the workers
    # Ray asks the clouds' metadata addresses where it is, and has no switch for that. Its requests
    # fail at a proxy without a host, before they look up a name or open a socket.
    **dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], "http://"),
    **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1,::1,localhost"),
}
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


def ray_pool(address: str, game: Game, threads: int, note: Callable[[str], None]) -> WorkerPool:
    """`address` is HOST:PORT, auto or local. A caller that has joined a cluster keeps that one."""
    connection = ExitStack()
    if not ("ray" in sys.modules and _load_ray().is_initialized()):
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        ray = _start_embedded(threads) if address == "local" else _join(address)
        # Ray reports a lost node on standard output, which is for results.
        connection.enter_context(redirect_stdout(sys.stderr))
        connection.callback(ray.shutdown)
    from sparring.learn.cluster import RayPool

    return RayPool(connection, game, note)


def _start_embedded(threads: int) -> Any:
    usual = "1" if sys.platform == "linux" else "0"
    if "ray" in sys.modules and os.environ.get(_BEYOND_LOOPBACK, usual) != "0":
        raise SparringError(
            "Ray is loaded already, so a local cluster would listen on the network. "
            f"Set {_BEYOND_LOOPBACK}=0 before importing ray, or call ray.init yourself."
        )
    os.environ[_BEYOND_LOOPBACK] = "0"
    with _environment(EMBEDDED):
        ray = _load_ray()
        ray.init("local", num_cpus=threads, num_gpus=0, include_dashboard=False, **_QUIET)
    return ray


def _join(address: str) -> Any:
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except (OSError, ValueError, OverflowError) as error:
        raise _cannot_join(address, error) from None
    ray = _load_ray()
    try:
        ray.init(address, **_QUIET)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise _cannot_join(address, error) from None
    return ray


def _cannot_join(address: str, error: Exception) -> SparringError:
    cause = str(error).strip().partition("\n")[0]
    return SparringError(
        f"Cannot join a Ray cluster at {address!r} ({cause}). Give HOST:PORT, auto or local."
    )


def _load_ray() -> Any:
    try:
        return import_module("ray")
    except ImportError:
        raise SparringError('--ray needs the ray extra: pip install ".[ray]" in a clone.') from None


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    """For the processes that are started meanwhile."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
