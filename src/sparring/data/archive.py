"""Batches in `.npz` files: plain arrays, checksummed, and never pickled."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sparring.data.batch import Batch
from sparring.files import replacing
from sparring.native import Array

FORMAT = 1


def save_archive(path: str | Path, kind: str, content: dict[str, Any]) -> None:
    """Write a tree of dicts, lists, batches, arrays and JSON values."""
    arrays: dict[str, Any] = {}

    def encode(value: Batch | Array | np.generic) -> Any:
        if isinstance(value, Batch):
            return {"$batch": list(value.items())}
        if isinstance(value, np.generic):
            return value.item()
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"kind": kind, "format": FORMAT, "content": content}, default=encode)
    with replacing(Path(path)) as file:
        np.savez(file, header=np.array(header), **arrays)


@contextmanager
def open_archive(path: str | Path, kind: str) -> Iterator[Mapping[str, Any]]:
    """The saved tree. Each array or batch in it is a function that reads it when called.

    Whatever goes wrong while the caller reads it is reported as a fault of the file.
    """
    with Path(path).open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)

            def decode(node: dict[str, Any]) -> Any:
                if "$batch" in node:
                    return lambda: Batch({name: read() for name, read in node["$batch"]})
                return (lambda: arrays[node["$array"]]) if "$array" in node else node

            header = json.loads(arrays["header"].item(), object_hook=decode)
            if header["kind"] != kind:
                raise ValueError(f"it holds a {header['kind']}")
            if header["format"] > FORMAT:
                raise ValueError("a newer version of Sparring wrote it")
            yield header["content"]
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} cannot be read as a {kind}: {error}") from error
