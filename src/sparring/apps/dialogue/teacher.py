"""Examples as padded batches of similar length."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, get_args

import numpy as np
from tokenizers import Tokenizer
from torch.utils.data import Dataset

from sparring.apps.dialogue.corpus import Corpus
from sparring.apps.dialogue.formats import Example
from sparring.data import Batch, LengthBuckets
from sparring.errors import unknown
from sparring.native import Array

SortBy = Literal["text", "tokens", "labels"]
_EXAMPLES_AT_ONCE = 4096


class Teacher(Dataset[Batch]):
    """A dataset whose items are an epoch's batches: give it to `DataLoader` with `batch_size=None`.

    A batch has each example's `index` and `reward`; `text` and its first `label` as token ids,
    padded with 0; and `text_length` and `label_length`. `max_tokens` and `max_spread` are of what
    it is sorted by: the text's words, the text's tokens, or the label's tokens.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        vocabulary: Tokenizer,
        batch_size: int | None = None,
        max_spread: int | None = None,
        seed: int = 0,
        *,
        max_tokens: int | None = None,
        sort_by: SortBy = "tokens",
    ) -> None:
        if sort_by not in get_args(SortBy):
            raise unknown("field to sort by", sort_by, get_args(SortBy))
        self.examples, self.vocabulary = examples, vocabulary.compile()
        self.lengths = np.fromiter(self._lengths(sort_by), np.int64, len(examples))
        self._buckets = LengthBuckets(
            self.lengths, batch_size, max_spread, seed, max_tokens=max_tokens
        )
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has other batches, and the same ones whenever it is set."""
        self.epoch = epoch
        self._buckets.set_epoch(epoch)
        self._batches = list(map(np.array, self._buckets))

    def reset(self) -> None:
        """Go on to the next epoch."""
        self.set_epoch(self.epoch + 1)

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Batch]:
        return map(self.gather, self._batches)

    def __getitem__(self, index: int) -> Batch:
        return self.gather(self._batches[index])

    def gather(self, indices: Array) -> Batch:
        """Any examples as a batch."""
        source, numbers = self.examples, indices.tolist()
        some = source.take(numbers) if isinstance(source, Corpus) else [source[n] for n in numbers]
        batch = Batch(index=indices, reward=np.array([each.reward for each in some], np.float32))
        batch.text, batch.text_length = _padded(self._encode([each.text for each in some]))
        batch.label, batch.label_length = _padded(self._encode(list(map(_label, some))))
        return batch

    def _encode(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.vocabulary.encode_batch(texts, padding=None)]

    def _lengths(self, sort_by: SortBy) -> Iterator[int]:
        texts = (_label(each) if sort_by == "labels" else each.text for each in self.examples)
        while some := list(islice(texts, _EXAMPLES_AT_ONCE)):
            pieces = [text.split() for text in some] if sort_by == "text" else self._encode(some)
            yield from map(len, pieces)


def _label(example: Example) -> str:
    return example.labels[0] if example.labels else ""


def _padded(rows: list[list[int]]) -> tuple[Array, Array]:
    lengths = np.array(list(map(len, rows)), np.int64)
    padded = np.zeros((len(rows), lengths.max(initial=0)), np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded, lengths
