"""A run's metrics.jsonl: a line for each iteration."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sparring.files import replacing
from sparring.runs.integrity import warn_once


class _Score(BaseModel):
    score: float
    interval: tuple[float, float]


class _Line(BaseModel, strict=True):
    """What any line of the metrics has."""

    iteration: int
    seconds: float
    games: int
    steps: int
    seconds_in: dict[str, float]
    evaluation: dict[str, _Score | float] | None


class MetricsFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> list[dict[str, Any]]:
        """A line that is broken, or still being written, is left out."""
        metrics = []
        lines = self._path.read_bytes().split(b"\n")[:-1] if self._path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                _Line.model_validate_json(line)
            except ValidationError:
                warn_once(f"Line {number} of {self._path} is damaged, and is left out.")
            else:
                metrics.append(json.loads(line))
        return metrics

    def append(self, line: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def flush(self) -> None:
        with self._path.open("ab") as file:
            os.fsync(file.fileno())

    def rewind(self, iteration: int) -> list[dict[str, Any]]:
        """Drop the later lines, which no checkpoint holds. Returns the others."""
        kept = [line for line in self.read() if line["iteration"] <= iteration]
        with replacing(self._path) as file:
            file.write("".join(json.dumps(line) + "\n" for line in kept).encode())
        return kept
