"""Telling a damaged run from a whole one."""

import json
import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter
from safetensors import SafetensorError

from sparring.errors import SparringError
from sparring.files import replacing

_CHECKSUMS, _CONTENT = "checksums.json", TypeAdapter(dict[str, int])
_UNREADABLE = (FileNotFoundError, ValueError, SafetensorError)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a file that is missing, or whose content is refused, as damage to the run."""
    try:
        yield
    except SparringError:
        raise
    except _UNREADABLE as error:
        cause = " ".join(str(error).split())[:200]
        raise SparringError(f"{path} is damaged ({type(error).__name__}: {cause}).") from error


def seal(checkpoint: Path) -> None:
    checksums = {path.name: _checksum(path) for path in sorted(checkpoint.iterdir())}
    with replacing(checkpoint / _CHECKSUMS) as file:
        file.write(json.dumps(checksums, indent=2).encode())


def sealed_names(checkpoint: Path) -> dict[str, int]:
    """The files that were saved in it, with their checksums. Format 1 allows there to be none."""
    if not (path := checkpoint / _CHECKSUMS).exists():
        return {}
    with reading(path):
        return _CONTENT.validate_json(path.read_bytes())


def verify(checkpoint: Path, matters: Callable[[Path], bool]) -> None:
    """Raise unless the files that matter are as they were sealed."""
    for name, checksum in sealed_names(checkpoint).items():
        with reading(path := checkpoint / Path(name).name):
            if matters(path) and _checksum(path) != checksum:
                raise SparringError(f"{path} is damaged: it has changed since it was saved.")


def is_whole(file: Path) -> bool:
    try:
        verify(file.parent, lambda path: path == file)
    except SparringError:
        return False
    return file.is_file()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return checksum


@cache
def warn_once(message: str) -> None:
    logging.getLogger("sparring").warning(message)
