"""Reading within a limit, and writing so that a crash leaves the old content or the new."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from sparring.errors import SparringError

PARTIAL, _LOCK = ".partial", ".lock"
_PROBE_SECONDS = 0.2  # for which `is_claimed` may be in the way
_PAUSES = (0.01, 0.05, 0.25, 0.5, 1.0, 2.0)  # seconds between attempts to rename


def read_limited(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        content = file.read(most + 1)
    if len(content) > most:
        raise SparringError(f"{path} is over {most >> 20} MB. Split it.")
    return content


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once it is whole and on the disk."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        rename(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def claiming(record: Path, kind: str, work: str) -> Iterator[None]:
    """The record's folder, which must have it, be empty or be absent, for this process alone."""
    folder, ours = record.parent, {_LOCK, record.name + PARTIAL}
    is_taken = folder.exists() and not record.is_file()
    if is_taken and (not folder.is_dir() or {path.name for path in folder.iterdir()} - ours):
        raise SparringError(
            f"{folder} is not a {kind} and holds other things. Choose another --out."
        )
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=_PROBE_SECONDS)
    except Timeout:
        raise SparringError(f"Another process is {work} {folder}.") from None
    with lock:
        yield


def is_claimed(folder: Path) -> bool:
    """Whether some process is within `claiming` it."""
    if not (folder / _LOCK).exists():
        return False
    try:
        with FileLock(folder / _LOCK, blocking=False):
            return False
    except OSError as error:  # a folder that cannot be written to is nobody's
        return isinstance(error, Timeout)


def rename(source: Path, target: Path) -> None:
    """Patiently, since Windows refuses while a reader or a virus scanner has either one open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def require_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Raise if writing there would destroy something that Sparring did not write."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise SparringError(
            f"{path} exists, and Sparring did not write it. Move it, or choose another place."
        )


def read_lines(path: Path, most: int) -> dict[int, str]:
    """By their numbers. Empty lines, and comments from `#` on, are passed over."""
    try:
        lines = read_limited(path, most).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise SparringError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # A spreadsheet adds quotes, and separators for its empty cells.
    cleaned = (line.partition("#")[0].strip().strip('",; \t') for line in lines)
    return {number: text for number, text in enumerate(cleaned, 1) if text}
