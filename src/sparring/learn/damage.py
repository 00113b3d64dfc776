"""Telling a damaged run from a whole one."""

import json
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from sparring.errors import SparringError
from sparring.files import replacing

_CHECKSUMS = "checksums.json"
_UNREADABLE = (
    FileNotFoundError,
    KeyError,
    TypeError,
    ValueError,
    SafetensorError,
    zipfile.BadZipFile,
)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to make sense of a part of a run as damage to it."""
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


def verify(checkpoint: Path, names: Collection[str] = ()) -> None:
    """Raise unless these files, or without any all of them, are as they were sealed."""
    if not (checkpoint / _CHECKSUMS).exists():  # which format 1 allows
        return
    with reading(checkpoint / _CHECKSUMS):
        checksums = dict(json.loads((checkpoint / _CHECKSUMS).read_bytes()))
    for name in checksums.keys() & names if names else checksums:
        with reading(path := checkpoint / Path(name).name):
            if _checksum(path) != checksums[name]:
                raise SparringError(f"{path} is damaged: it has changed since it was saved.")


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            checksum = zlib.crc32(piece, checksum)
    return checksum
