"""What a study is of, and the folder that keeps it."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sparring.errors import SparringError
from sparring.files import claiming, replacing
from sparring.learn.settings import Settings
from sparring.runs.folder import STUDY_RECORD
from sparring.runs.integrity import reading

MAX_RUNS = 200
LEAST_SECONDS = 2  # for a run's training and its games
_FORMAT = 1
_SEEDS, _FEWEST_SEEDS = 4, 2  # unless the user says


class Outline(BaseModel):
    """The content of study.json."""

    format: int = _FORMAT
    game: str
    minutes: float = 5.0
    seeds: int | None = None
    seed: int = 0
    options: dict[str, Any] = {}  # of the game, in every variant
    vary: dict[str, list[Any]] = {}

    def variations(self) -> list[dict[str, Any]]:
        return [dict(zip(self.vary, each, strict=True)) for each in product(*self.vary.values())]

    def seed_count(self) -> int:
        """Raises unless the runs fit the limit and the budget."""
        Settings.read_one("minutes", self.minutes)
        Settings.read_one("seed", self.seed)
        if self.seeds is not None and self.seeds < 1:
            raise SparringError(f"A study needs 1 seed or more, not {self.seeds}.")
        variants = math.prod(map(len, self.vary.values()))
        room = min(MAX_RUNS, int(60 * self.minutes / LEAST_SECONDS + 1e-9))
        seeds = self.seeds or max(min(_SEEDS, room // variants), _FEWEST_SEEDS)
        runs = variants * seeds
        size = f"This study has {runs:,} runs ({seeds:,} seeds for each of {variants:,} variants)"
        if runs > MAX_RUNS:
            raise SparringError(f"{size}, and the limit is {MAX_RUNS}.")
        if runs > room:
            needed = math.ceil(runs * LEAST_SECONDS / 6) / 10
            raise SparringError(
                f"{size}. A run needs {LEAST_SECONDS} s or more, and --minutes {self.minutes:g} "
                f"gives it {60 * self.minutes / runs:.2g}. Give --minutes {needed:g} or more."
            )
        return seeds


def read_outline(folder: Path, game: str) -> Outline:
    """A new one, if the folder has none."""
    path = folder / STUDY_RECORD
    if not path.is_file():
        return Outline(game=game)
    with reading(path):
        outline = Outline.model_validate_json(path.read_bytes())
    if outline.format > _FORMAT:
        raise SparringError(f"A newer version of Sparring wrote {folder}. Upgrade to open it.")
    if outline.game != game:
        raise SparringError(f"{folder} is a study of {outline.game}. Choose another --out.")
    return outline


@contextmanager
def writing_study(folder: Path, outline: Outline) -> Iterator[None]:
    with claiming(folder / STUDY_RECORD, "study", "studying in"):
        with replacing(folder / STUDY_RECORD) as file:
            file.write(outline.model_dump_json(indent=2).encode())
        yield


def variant_folder(options: Mapping[str, Any], changed: Sequence[str]) -> str:
    """A name that is safe whatever the values are, and that all the options decide."""
    readable = re.sub(r"[^a-z0-9_.]+", "-", " ".join(f"{n} {options[n]}" for n in changed).lower())
    digest = hashlib.sha256(repr(sorted(options.items())).encode()).hexdigest()[:6]
    return f"{readable[:40].strip('-.') or 'defaults'}-{digest}"
