"""A model of a negotiation as one side sees it: the next word, and the split that is agreed."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sparring.apps.dialogue.deals import ITEMS, MOST, SPLITS, WORTH, Valuation
from sparring.nets.tensors import seeded

NO_DEAL = len(SPLITS)  # the choice after the splits
_HEADS, _NOTE = 4, 24  # of the attention; the numbers that each head gathers
_SHARPNESS, _RECENCY, _LAST_PLACE = 6.0, 0.03, 1000  # so that no weight overflows
_SPLITS = torch.tensor(SPLITS)
_ITEM = torch.arange(len(ITEMS))


def hand_array(hands: Sequence[Valuation]) -> Tensor:
    """[rows, counts or values, items]"""
    return torch.from_numpy(np.array(hands, np.int64))


class DialogueModel(nn.Module):
    """One LSTM predicts words. A smaller one reads it, and keeps track of who gets what.

    Their state is one tensor, [rows, size], so that rows can be repeated and dropped.
    """

    def __init__(self, words: int, width: int, seed: int = 0) -> None:
        super().__init__()
        half = self._half = (width + 1) // 2
        self._sizes = [width, width, half, half, _HEADS * (_NOTE + 1), 1]
        with seeded(seed):
            self.embedding = nn.Embedding(words, half)
            self.hand_embedding = nn.Embedding(len(ITEMS) * (MOST + WORTH + 2), half)
            self.hand = nn.Linear(half, 2 * half)
            self.speaker = nn.LSTM(half, width, batch_first=True)
            self.reader = nn.LSTM(half, half, batch_first=True)
            self.wording = nn.Linear(width, half)
            self.head = nn.Linear(half, words)
            self.noting = nn.Linear(half, _HEADS * (_NOTE + 1))
            self.chooser = nn.Linear(width + 2 * half + _HEADS * _NOTE, width)
            self.choice_head = nn.Linear(width, 2 * len(ITEMS) * (MOST + 1) + 1)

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
        notes, sums, count = self._attend(read, memory[4][0], memory[5][0])
        state = torch.cat([*(part[0] for part in (*speaker, *reader)), sums, count], dim=1)
        return wording, spoken, torch.cat([read, notes], dim=2), state

    def next_word(self, wording: Tensor) -> Tensor:
        return self.head(wording)

    def choice(self, spoken: Tensor, read: Tensor, hands: Tensor) -> Tensor:
        """After a turn: logits for each of SPLITS that the pool allows, then for NO_DEAL."""
        known = torch.cat([spoken, read, self._hands(hands)[:, : self._half]], dim=1)
        outputs = self.choice_head(self.chooser(known).relu())
        # People say what they take or what they leave, so a count is scored both ways.
        taking, leaving = outputs[:, :-1].unflatten(1, (2, len(ITEMS), MOST + 1)).unbind(dim=1)
        left = hands[:, 0, :, None] - torch.arange(MOST + 1)
        by_count = (taking + leaving.gather(2, left.clamp(min=0))).masked_fill(left < 0, -1e9)
        return torch.cat([by_count[:, _ITEM, _SPLITS].sum(dim=2), outputs[:, -1:]], dim=1)

    def _attend(self, read: Tensor, sums: Tensor, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Attention over all that has been read, later words first, kept as running sums."""
        notes = self.noting(read).unflatten(2, (_HEADS, _NOTE + 1))
        places = (count + torch.arange(read.shape[1])).clamp(max=_LAST_PLACE)[..., None, None]
        weights = (_SHARPNESS * notes[..., :1].tanh() + _RECENCY * places).exp()
        weighted = torch.cat([weights, weights * notes[..., 1:]], dim=3)
        running = weighted.cumsum(dim=1) + sums.unflatten(1, (1, _HEADS, _NOTE + 1))
        means = (running[..., 1:] / running[..., :1]).flatten(2)
        return means, running[:, -1].flatten(1), count + read.shape[1]

    def _hands(self, hands: Tensor) -> Tensor:
        codes = hands + torch.tensor([[0], [MOST + 1]]) + _ITEM * (MOST + WORTH + 2)
        return self.hand(self.hand_embedding(codes).flatten(1, 2).mean(dim=1).mul(2).tanh())
