"""Deal or No Deal dialogues as batches to learn from, and the settings for doing so."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field
from tokenizers import Tokenizer

from sparring.apps.dialogue.corpus import Corpus
from sparring.apps.dialogue.deals import SPLITS, Deal
from sparring.apps.dialogue.formats import Example
from sparring.apps.dialogue.language import NO_DEAL, hand_array
from sparring.apps.dialogue.teacher import Teacher
from sparring.data import Batch
from sparring.errors import SparringError
from sparring.learn.settings import Fraction, Settings

MAX_WORDS = 2000  # in one dialogue
UNKNOWN_CHOICE = -100  # where the two people did not choose alike


class DialogueSettings(Settings):
    learner: Literal["dialogue"] = "dialogue"
    moves: int = Field(500_000, ge=1, le=10**9)  # words, in an iteration of fixed work
    width: int = Field(192, ge=2, le=2048)
    dropout: Fraction = Field(0.35, lt=1)
    least: int = Field(21, ge=1)  # how often a word must occur to be known
    sort: bool = True
    batch_size: int = Field(32, ge=1, le=4096)
    learning_rate: float = Field(0.005, ge=0)


class Dataset:
    """Whole dialogues in batches, each with its hand and its choice."""

    def __init__(
        self, deals: list[Deal], vocabulary: Tokenizer, settings: DialogueSettings
    ) -> None:
        examples = [Example(deal.dialogue) for deal in deals]
        self.teacher = Teacher(examples, vocabulary, settings.batch_size, seed=settings.seed)
        self._known = Batch(
            hand=hand_array([deal.hand for deal in deals]).numpy(),
            choice=list(map(choice_of, deals)),
        )
        self._settings = settings

    def batch(self, number: int) -> Batch:
        """Counted on through the epochs."""
        teacher, (epoch, place) = self.teacher, divmod(number, len(self.teacher))
        if self._settings.sort:
            if epoch != teacher.epoch:
                teacher.set_epoch(epoch)
            rows = teacher[place]
        else:
            order = np.random.default_rng([self._settings.seed, epoch]).permutation(
                len(self._known)
            )
            rows = teacher.gather(np.array_split(order, len(teacher))[place])
        return Batch(rows, **self._known[rows.index])


def read_deals(file: str | Path) -> list[Deal]:
    corpus = Corpus(file)
    deals = [episode.deal for episode in corpus.episodes() if episode.deal]
    if not deals:
        raise SparringError(f"{file} is in the format {corpus.format}, not Deal or No Deal's.")
    if max(deal.dialogue.count(" ") for deal in deals) >= MAX_WORDS:
        raise SparringError(f"{file} has a dialogue of over {MAX_WORDS:,} words.")
    return deals


def choice_of(deal: Deal) -> int:
    if deal.split is not None:
        return SPLITS.index(deal.split)
    return NO_DEAL if deal.outcome == "no_agreement" else UNKNOWN_CHOICE
