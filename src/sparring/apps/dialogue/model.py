"""A model of a negotiation as one side sees it: the next word, and the split that is agreed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sparring.apps.dialogue.deals import ITEMS, MOST, SPLITS, WORTH, Hand
from sparring.nets.network import seeded

NO_DEAL = len(SPLITS)  # the choice after the splits
_SPLITS = torch.tensor(SPLITS)
_ITEM = torch.arange(len(ITEMS))


def hand_array(hands: Sequence[Hand]) -> Tensor:
    """[rows, counts or values, items]"""
    return torch.from_numpy(np.array(hands, np.int64))


class DialogueModel(nn.Module):
    """One LSTM predicts words. A smaller one reads it, and keeps track of who gets what.

    Their state is one tensor, [rows, size], so that rows can be repeated and dropped.
    """

    def __init__(self, words: int, width: int, seed: int = 0) -> None:
        super().__init__()
        half = self._half = (width + 1) // 2
        self._sizes = [width, width, half, half]
        with seeded(seed):
            self.embedding = nn.Embedding(words, half)
            self.hand_embedding = nn.Embedding(len(ITEMS) * (MOST + WORTH + 2), half)
            self.hand = nn.Linear(half, 2 * half)
            self.speaker = nn.LSTM(half, width, batch_first=True)
            self.reader = nn.LSTM(half, half, batch_first=True)
            self.wording = nn.Linear(width, half)
            self.head = nn.Linear(half, words)
            self.chooser = nn.Linear(width + 2 * half, width)
            self.choice_head = nn.Linear(width, len(ITEMS) * (MOST + 1) + 1)

    def start(self, rows: int) -> Tensor:
        return torch.zeros(rows, sum(self._sizes))

    def forward(
        self,
        words: Tensor,
        hands: Tensor,
        state: Tensor,
        drop: Callable[[Tensor], Tensor] = lambda values: values,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Read `words` [rows, length]. Returns what `next_word` and `choice` take, and the state.

        The first three are [rows, length, size].
        """
        before, after = self._hands(hands).unsqueeze(1).chunk(2, dim=2)
        memory = [part.unsqueeze(0).contiguous() for part in state.split(self._sizes, dim=1)]
        embedded = drop(self.embedding(words)) + before
        spoken, speaker = self.speaker(embedded, (memory[0], memory[1]))
        spoken = drop(spoken)
        wording = (self.wording(spoken) + after).tanh()
        read, reader = self.reader(embedded + wording, (memory[2], memory[3]))
        return wording, spoken, read, torch.cat([*speaker, *reader], dim=2)[0]

    def next_word(self, wording: Tensor) -> Tensor:
        return self.head(wording)

    def choice(self, spoken: Tensor, read: Tensor, hands: Tensor) -> Tensor:
        """At a dialogue's end: logits for each of SPLITS that the pool allows, then for NO_DEAL."""
        known = torch.cat([spoken, read, self._hands(hands)[:, : self._half]], dim=1)
        by_count, no_deal = self.choice_head(self.chooser(known).relu()).tensor_split([-1], dim=1)
        logits = by_count.unflatten(1, (len(ITEMS), MOST + 1))[:, _ITEM, _SPLITS].sum(dim=2)
        too_many = (hands[:, :1] < _SPLITS).any(dim=2)
        return torch.cat([logits.masked_fill(too_many, -1e9), no_deal], dim=1)

    def _hands(self, hands: Tensor) -> Tensor:
        codes = hands + torch.tensor([[0], [MOST + 1]]) + _ITEM * (MOST + WORTH + 2)
        return self.hand(self.hand_embedding(codes).flatten(1, 2).mean(dim=1).mul(2).tanh())
