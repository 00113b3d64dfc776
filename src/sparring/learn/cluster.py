"""A pool of Ray actors."""

import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from sparring.errors import SparringError
from sparring.learn.remote import RemoteWorker, pack_job
from sparring.learn.workers import WorkerPool
from sparring.machine import MAX_THREADS
from sparring.rules import Game
from sparring.rules.compiled import rules_of
from sparring.rules.packing import pack_game
from sparring.rules.playthroughs import play_through, usual_count

_PATIENCE = 300  # seconds without any worker
_ATTEMPTS = 5  # at a job or at starting a worker, in case that is what kills them


class RayPool(WorkerPool):
    """An actor for each of the cluster's CPUs. A thread here waits on each job under way."""

    in_process = False
    kind = "Ray workers"

    def __init__(self, connection: ExitStack, game: Game, note: Callable[[str], None]) -> None:
        """Closing it closes the `connection`."""
        self._game, self._note, self._closed = game, note, Event()
        self._connection = connection
        super().__init__(int(min(max(ray.cluster_resources().get("CPU", 1), 1), MAX_THREADS)))
        hosts = {n["NodeManagerHostname"] for n in ray.nodes() if n["Resources"].get("CPU")}
        self.nearby = hosts == {socket.gethostname()}
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._actors: set[Any] = set()
        self._preparing: list[Thread] = []
        self._hiring = Lock()  # so that no actor starts once the pool is closed
        self._failure: BaseException | None = None
        self._rules = pack_game(game), play_through(rules_of(game), usual_count(rules_of(game)))
        for _ in range(self.size):
            self._start_actor()

    def __exit__(self, *_: Any) -> None:
        """Ray ends the whole process if any thread calls it once the connection is closed."""
        with self._hiring:
            self._closed.set()
        with self._connection:
            for actor in list(self._actors):
                ray.kill(actor)
            for thread in self._preparing:
                thread.join()
            super().__exit__()

    def assign[Result](self, job: Callable[..., Result]) -> Callable[..., Future[Result]]:
        """The job, with its weights, goes into the object store once."""
        return super().assign(partial(self._run, ray.put(pack_job(job, self._game))))

    def _start_actor(self, attempts: int = _ATTEMPTS) -> None:
        """The actor joins once it has a CPU and has compiled the rules. Nobody waits for that."""
        with self._hiring:
            if not self._closed.is_set():
                actor: Any = ray.remote(num_cpus=1)(RemoteWorker).remote()
                self._actors.add(actor)
                thread = Thread(target=self._prepare, args=(actor, attempts), daemon=True)
                self._preparing.append(thread)
                thread.start()

    def _prepare(self, actor: Any, attempts: int) -> None:
        try:
            ray.get(actor.learn_rules.remote(*self._rules))
            self._idle.put(actor)
        except RayTaskError as error:
            self._failure = error.cause
        except RayError as error:
            if attempts > 1:
                self._start_actor(attempts - 1)
            else:
                self._failure = error

    def _run(self, job: Any, *arguments: Any) -> Any:
        for _ in range(_ATTEMPTS):
            actor = self._next_idle()
            try:
                result = ray.get(actor.run.remote(job, *arguments))
            except RayTaskError as error:
                self._idle.put(actor)
                raise error.cause from None
            except RayError:  # the actor is gone, or else its node is, with the result
                self._replace(actor)
            else:
                self._idle.put(actor)
                return result
        raise SparringError(f"{_ATTEMPTS} Ray workers in turn died on one job. Is memory short?")

    def _replace(self, actor: Any) -> None:
        if not self._closed.is_set():
            self._note("A worker died. Its games go to another, and it is being replaced.")
            self._actors.discard(actor)
            ray.kill(actor)
            self._start_actor()

    def _next_idle(self) -> Any:
        start = time.monotonic()
        while not self._closed.is_set() and time.monotonic() < start + _PATIENCE:
            if self._failure:
                cause = str(self._failure).strip().splitlines()[-1]
                raise SparringError(
                    f"A Ray worker could not start: {cause} "
                    "Each node needs this version of Sparring, and what the rules import."
                )
            with suppress(Empty):
                return self._idle.get(timeout=0.1)
        raise SparringError(f"The Ray cluster has had no free CPU for {_PATIENCE} seconds.")
