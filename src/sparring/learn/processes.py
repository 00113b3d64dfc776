"""Worker processes on this machine, for rules that hold Python's interpreter lock.

They are started as programs, and not by `multiprocessing`, which would run the user's script again.
"""

import faulthandler
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

from sparring.errors import RulesError, is_users
from sparring.learn.remote import RemoteWorker, pack_job
from sparring.learn.workers import WorkerPool
from sparring.rules import Game
from sparring.rules.packing import pack_game
from sparring.rules.watchdog import Watch

_FROZEN_SECONDS = 30  # without a turn for another thread, after which a worker ends itself


class ProcessPool(WorkerPool):
    """A thread here waits on each job under way."""

    in_process = False

    def __init__(self, size: int, game: Game) -> None:
        packed = pack_game(game)
        super().__init__(size)
        self.kind = "worker process" if size == 1 else "worker processes"
        self._game, self._idle = game, SimpleQueue[_Process]()
        self._processes = [_Process(game.name, size) for _ in range(size)]
        for process in self._processes:
            self._threads.submit(self._prepare, process, packed)

    def __exit__(self, *_: Any) -> None:
        for process in self._processes:
            process.kill()
        super().__exit__()
        for process in self._processes:
            process.close()

    def assign[Result](self, job: Callable[..., Result]) -> Callable[..., Future[Result]]:
        return super().assign(partial(self._run, pack_job(job, self._game)))

    def _prepare(self, process: _Process, packed: bytes) -> None:
        try:
            process.call("learn_rules", packed)
        except Exception as error:
            process.failure = error
        self._idle.put(process)

    def _run(self, job: bytes, *arguments: Any) -> Any:
        process = self._idle.get()
        try:
            return process.call("run", job, *arguments)
        finally:
            self._idle.put(process)


class _Process:
    def __init__(self, game: str, workers: int) -> None:
        self.failure: Exception | None = None
        self._game, self._folder = game, tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._report = Path(self._folder.name, "crash.txt")
        self._program = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._report, str(workers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the learner, which saves first
        )

    def call(self, method: str, *arguments: Any) -> Any:
        requests, replies = self._program.stdin, self._program.stdout
        assert requests and replies
        if self.failure:
            raise self.failure
        try:
            _send(requests, (method, arguments))
            succeeded, result = pickle.load(replies)
        except OSError, EOFError, pickle.UnpicklingError:
            raise self._cause_of_death() from None
        if not succeeded:
            raise result
        return result

    def kill(self) -> None:
        self._program.kill()

    def close(self) -> None:
        with suppress(OSError), self._folder, self._program:
            pass

    def _cause_of_death(self) -> RulesError:
        status = self._program.wait()
        report = self._report.read_text("utf-8", "replace") if self._report.exists() else ""
        frames = re.findall(r'File "(.+)", line (\d+) in (\S+)', report)
        theirs = (f"{file}, line {n}: in `{name}`, " for file, n, name in frames if is_users(file))
        how = "stopped answering" if report.startswith("Timeout") else f"died with status {status}"
        guess = "" if report else " It may have run out of memory."
        place = next(theirs, "")
        return RulesError(
            f"The rules of {self._game} failed. {place}a worker process {how}.{guess}"
        )


def _send(channel: Any, message: Any) -> None:
    channel.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    channel.flush()


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    worker = RemoteWorker()
    with suppress(EOFError, BrokenPipeError):  # the learner is gone
        while True:
            method, arguments = pickle.load(requests)
            try:
                reply = True, getattr(worker, method)(*arguments)
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = False, error
            _send(replies, reply)


def _show_life(report: Any) -> None:
    """A rule that is stuck in a library's machine code lets no Python thread run, nor this one."""
    while True:
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True, file=report)
        time.sleep(1)


def _main(report_path: str, workers: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a rule may print
    Watch.most_memory /= 1 + int(workers)
    with Path(report_path).open("w", encoding="utf-8") as report:
        faulthandler.enable(report)
        threading.Thread(target=_show_life, args=(report,), daemon=True).start()
        _serve(requests, replies)
        os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
