"""An engine's process: lines to it and from it, within a time limit."""

import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import PIPE, Popen, TimeoutExpired
from threading import Thread, Timer
from typing import IO, cast

import psutil

from sparring.errors import SparringError
from sparring.play.engines.command import EngineCommand

_LONGEST_LINE = 1 << 16  # bytes; a longer one is read in pieces
_SECONDS_TO_EXIT = 1


class EngineProcess:
    def __init__(self, command: EngineCommand) -> None:
        self._command = command
        self._process = _start(command)
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._asked = ""  # the last line sent, cut short for messages
        self._hung = False
        self._last_errors: deque[str] = deque(maxlen=5)
        self._drain = Thread(target=self._drain_errors, daemon=True)
        self._drain.start()

    @contextmanager
    def time_limit(self) -> Iterator[None]:
        """Past it the engine is killed, which ends any read or write that waits for it."""
        watchdog = Timer(self._command.timeout, self._give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def send(self, line: str) -> None:
        if not line.isprintable():
            raise self._command.fault(f"cannot be sent {line[:80]!r}, which is not a plain line.")
        self._asked = line[:80]
        try:
            self._input.write(f"{line}\n".encode())
            self._input.flush()
        except OSError:
            raise self._loss() from None

    def receive(self) -> str:
        line = self._output.readline(_LONGEST_LINE)
        if not line:
            raise self._loss()
        return _plain(line)

    def kill(self) -> None:
        """With all that it has started. Any thread may call this."""
        if sys.platform == "win32":
            with suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    child.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):  # the group is gone already
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()

    def close(self) -> None:
        """Ask it to quit, and then make sure."""
        try:
            with suppress(OSError), self._input:
                self._input.write(b"quit\n")
            self._exit_code()
        finally:
            self.kill()
            self._process.wait()
            self._output.close()

    def _give_up(self) -> None:
        self._hung = True
        self.kill()

    def _drain_errors(self) -> None:
        """A full pipe would block the engine."""
        with cast(IO[bytes], self._process.stderr) as errors:
            while line := errors.readline(_LONGEST_LINE):
                self._last_errors.append(_plain(line[:200]))

    def _exit_code(self) -> int | None:
        with suppress(TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        return self._process.returncode

    def _loss(self) -> SparringError:
        """Why it no longer answers, with the end of its standard error."""
        code = self._exit_code()
        if self._hung:
            what = (
                f"hung: it had not answered {self._asked!r} after {self._command.timeout:g} s. "
                "To wait longer, put timeout=SECONDS before its command."
            )
        elif code is None:
            what = f"closed its input or output at {self._asked!r}."
        else:
            what = f"died with exit code {code} at {self._asked!r}."
        self._drain.join(_SECONDS_TO_EXIT)
        return self._command.fault("\n  ".join([what, *self._last_errors.copy()]))


def _start(command: EngineCommand) -> Popen[bytes]:
    """In a process group of its own, so that one signal ends it and its children."""
    program, *arguments = command.arguments
    words = [os.path.expanduser(program), *arguments]  # noqa: PTH111 (Path would drop a ./)
    try:
        return Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True)
    except OSError as error:
        raise command.fault(f"cannot be started: {program}: {error.strerror}.") from None


def _plain(line: bytes) -> str:
    """Without control characters, which could drive the terminal that shows an error."""
    text = line.decode(errors="replace")
    return "".join(each if each.isprintable() else " " for each in text).strip()
