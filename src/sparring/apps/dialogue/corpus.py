"""A file of dialogue, indexed once and then read only where it is asked for."""

import io
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from sparring.apps.dialogue.deals import Deal
from sparring.apps.dialogue.formats import READERS, Entry, Example
from sparring.apps.dialogue.guessing import confirming_fbdialog, format_of
from sparring.errors import SparringError, unknown

MAX_LINE = 1 << 24  # characters


@dataclass(frozen=True)
class Episode:
    examples: tuple[Example, ...]
    deal: Deal | None = None  # in Deal or No Deal


class Corpus(Sequence[Example]):
    """Its examples, by number. In memory it takes 16 bytes for each line that has some."""

    def __init__(self, path: str | Path, format: str | None = None) -> None:
        self.path = Path(path).expanduser().resolve()
        self._stamp = self._current_stamp()
        with self._open() as file:
            self.format = format.lower() if format else self._guess(file)
        if self.format not in READERS:
            raise unknown("format", self.format, READERS)
        # For each record, where it starts in the file and the number of its first example.
        self._offsets, self._firsts, self.episode_count = array("q", [0]), array("q", [0]), 0
        for record, end, starts in self._records(guessed=not format):
            self._offsets.append(end)
            self._firsts.append(self._firsts[-1] + len(record.examples))
            self.episode_count += starts
        if not self:
            raise SparringError(f"{self.path} holds no examples.")

    def __len__(self) -> int:
        return self._firsts[-1]

    def __iter__(self) -> Iterator[Example]:
        return (example for record, *_ in self._records() for example in record.examples)

    def __getitem__(self, index: Any) -> Any:
        numbers = range(len(self))[index]
        return self.take(numbers) if isinstance(index, slice) else self.take([numbers])[0]

    def take(self, numbers: Iterable[int]) -> list[Example]:
        """Several examples, with the file opened once."""
        self._require_unchanged()
        examples = []
        with self.path.open("rb", buffering=0) as file:
            for number in numbers:
                at = bisect_right(self._firsts, number) - 1
                file.seek(self._offsets[at])
                text = file.read(self._offsets[at + 1] - self._offsets[at]).decode()
                lines = filter(str.strip, map(_bare, io.StringIO(text, newline="")))
                examples.append(
                    next(READERS[self.format](lines)).examples[number - self._firsts[at]]
                )
        return examples

    def episodes(self) -> Iterator[Episode]:
        """In order, one at a time."""
        examples, deal = list[Example](), None
        for record, _, starts in self._records():
            if starts and examples:
                yield Episode(tuple(examples), deal)
                examples = []
            examples += record.examples
            deal = record.deal if record.examples else deal
        yield Episode(tuple(examples), deal)

    def _records(self, guessed: bool = False) -> Iterator[tuple[Entry, int, bool]]:
        """Each with where it ends in the file, and whether it starts an episode."""
        self._require_unchanged()
        number, ends, closed = 0, [0, 0], True  # of the latest line, and of the one before

        def lines(file: TextIO) -> Iterator[str]:
            nonlocal number, ends
            offset = 0
            while line := file.readline(MAX_LINE):
                number += 1
                if len(line) == MAX_LINE:
                    raise ValueError(f"It is longer than {MAX_LINE:,} characters.")
                offset += len(line.encode())  # which fails if the bytes were not UTF-8
                if (line := _bare(line)).strip():
                    ends = [offset, ends[0]]
                    yield line

        with self._open() as file:
            doubtful = guessed and self.format == "fbdialog"
            source = confirming_fbdialog(lines(file)) if doubtful else lines(file)
            try:
                for record in READERS[self.format](source):
                    starts = (closed or record.opens) and bool(record.examples)
                    yield record, ends[record.ahead], starts
                    closed = record.closes
            except ValueError as error:
                raise self._fault(error, number, f" ({self.format})") from None

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8", errors="surrogateescape", newline="")

    def _guess(self, file: TextIO) -> str:
        lines = map(_bare, iter(lambda: file.readline(MAX_LINE), ""))
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    line.encode()  # which fails if the bytes were not UTF-8
                    return format_of(line)
            except ValueError as error:
                raise self._fault(error, number) from None
        raise SparringError(f"{self.path} holds no examples.")

    def _fault(self, error: ValueError, line: int, reading: str = "") -> SparringError:
        if isinstance(error, UnicodeError):
            return SparringError(f"{self.path}, line {line}: It is not UTF-8 text.")
        return SparringError(f"{self.path}, line {line}{reading}: {error}")

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _require_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise SparringError(f"{self.path} has changed since it was indexed. Open it again.")


def _bare(line: str) -> str:
    return line.rstrip("\r\n").removeprefix("\ufeff")
