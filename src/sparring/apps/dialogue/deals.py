"""The task of Deal or No Deal (Lewis et al. 2017): split some books, hats and balls."""

import re
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

ITEMS = ("book", "hat", "ball")
MOST, WORTH = 4, 10  # of one kind of item; the points in a whole pool
YOU, THEM, END, SELECTION = "YOU:", "THEM:", "<eos>", "<selection>"
SPLITS = list(product(range(MOST + 1), repeat=len(ITEMS)))  # all that one side might take

Split = tuple[int, ...]


class Valuation(NamedTuple):
    """What one side knows at the start."""

    counts: Split
    values: Split

    @staticmethod
    def read(words: list[str]) -> Valuation:
        """Each item's count and value."""
        numbers = tuple(int(word) for word in words if re.fullmatch(r"\d\d?", word))
        hand = Valuation(numbers[::2], numbers[1::2])
        if (
            not len(words) == len(numbers) == 6
            or max(hand.counts) > MOST
            or max(hand.values) > WORTH
        ):
            wanted = f"three counts up to {MOST}, each with its value up to {WORTH}"
            raise ValueError(f"A context is {wanted}; not {' '.join(words)[:40]!r}.")
        return hand

    def worth(self, split: Split) -> int:
        return sum(count * value for count, value in zip(split, self.values, strict=True))

    def rest(self, split: Split) -> Split:
        return tuple(count - taken for count, taken in zip(self.counts, split, strict=True))


@dataclass(frozen=True)
class Deal:
    """One side's view of a negotiation."""

    hand: Valuation
    partner: Valuation
    dialogue: str  # with its speakers' tags
    outcome: str  # "deal", "disagree", "no_agreement" or "disconnect"
    split: Split | None  # what this side took, in a deal

    @staticmethod
    def read(hand: Valuation, partner: Valuation, dialogue: str, output: list[str]) -> Deal:
        failures = {f"<{name}>": name for name in ("disagree", "no_agreement", "disconnect")}
        if output[:1] and output[0] in failures:
            return Deal(hand, partner, dialogue, failures[output[0]], None)
        found = re.fullmatch(
            r"item0=(\d) item1=(\d) item2=(\d)(( item\d=\d){3})?", " ".join(output)
        )
        split = tuple(map(int, found.groups()[:3])) if found else None
        if split is None or min(hand.rest(split)) < 0:
            raise ValueError("The output must be counts within the pool, or a kind of failure.")
        return Deal(hand, partner, dialogue, "deal", split)


def scores(
    hands: tuple[Valuation, Valuation], splits: tuple[Split, Split]
) -> tuple[int, int] | None:
    """None unless the two sides' choices fit together."""
    if hands[0].rest(splits[0]) != splits[1]:
        return None
    return hands[0].worth(splits[0]), hands[1].worth(splits[1])


def possible_values(counts: Split) -> list[Split]:
    """Those that make this pool worth WORTH points, or as nearly as can be."""
    values = np.array(list(product(range(WORTH + 1), repeat=len(ITEMS))))
    misses = abs(values @ counts - WORTH)
    return list(map(tuple, values[misses == misses.min()].tolist()))


def random_hands(random: np.random.Generator) -> tuple[Valuation, Valuation]:
    """As in the corpus: 5 to 7 items, each kind worth something to someone, and one to both."""
    while True:
        pool = tuple(random.integers(1, MOST + 1, len(ITEMS)).tolist())
        if 5 <= sum(pool) <= 7:
            first, second = random.choice(np.array(possible_values(pool)), 2)
            if (first + second).all() and (first * second).any():
                return Valuation(pool, tuple(first.tolist())), Valuation(
                    pool, tuple(second.tolist())
                )
