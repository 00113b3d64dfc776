"""The size of a corpus, and what sorting its batches would save."""

from dataclasses import dataclass

import numpy as np

from sparring.apps.dialogue.corpus import Corpus
from sparring.data import LengthBuckets
from sparring.native import Array


@dataclass(frozen=True)
class Stats:
    format: str
    episodes: int
    examples: int
    histogram: dict[str, int]  # examples by the words in their text
    padding: float  # its share of random batches
    sorted_padding: float


def corpus_stats(corpus: Corpus, batch_size: int = 50) -> Stats:
    lengths = np.fromiter((len(example.text.split()) for example in corpus), np.int64, len(corpus))
    counts = np.bincount(np.frexp(lengths)[1])  # 0, 1, 2-3, 4-7, ...
    names = [str(n) if n < 2 else f"{2 ** (n - 1)}-{2**n - 1}" for n in range(len(counts))]
    shuffled = np.random.default_rng(0).permutation(len(lengths))
    return Stats(
        corpus.format,
        corpus.episode_count,
        len(corpus),
        dict(list(zip(names, counts.tolist(), strict=True))[np.flatnonzero(counts)[0] :]),
        _padding(lengths, np.split(shuffled, range(batch_size, len(lengths), batch_size))),
        _padding(lengths, list(map(np.array, LengthBuckets(lengths, batch_size)))),
    )


def _padding(lengths: Array, batches: list[Array]) -> float:
    padded = sum(len(batch) * int(lengths[batch].max()) for batch in batches)
    return 1 - int(lengths.sum()) / padded if padded else 0.0
