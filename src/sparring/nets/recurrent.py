"""A policy that reads and writes sequences with LSTMs."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn


class Encoder(nn.Module):
    """Symbols [rows, length, codes] to the LSTM's last state."""

    def __init__(self, codes: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Linear(codes, width)
        self.lstm = nn.LSTM(width, width, batch_first=True)

    def forward(self, symbols: Tensor) -> Tensor:
        return self.lstm(self.embedding(symbols))[0][:, -1]


class Decoder(nn.Module):
    """Writes a symbol at a time, each given those before it."""

    def __init__(self, symbols: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(symbols + 1, width)  # the last one starts a sequence
        self.cell = nn.LSTMCell(width, width)
        self.head = nn.Linear(width, symbols)

    def forward(self, hidden: Tensor, noise: Sequence[Tensor]) -> list[Tensor]:
        """The logits of each symbol. The one chosen is the highest after its noise is added."""
        state, logits = (hidden, torch.zeros_like(hidden)), []
        symbol = torch.full((len(hidden),), self.head.out_features)
        for each in noise:
            state = self.cell(self.embedding(symbol), state)
            logits.append(self.head(state[0]))
            symbol = (logits[-1].detach() + each).argmax(dim=1)
        return logits


class RecurrentNetwork(nn.Module):
    """An encoder for each section of two axes, one ReLU layer, and a decoder for `spoken` parts."""

    def __init__(
        self,
        sections: Mapping[str, tuple[int, ...]],
        parts: Sequence[int],
        spoken: Sequence[int],
        seats: int,
        width: int,
    ) -> None:
        super().__init__()
        self._shapes = list(sections.values())
        self._sizes = [torch.Size(shape).numel() for shape in self._shapes]
        self._parts, self._spoken = list(parts), list(spoken)
        self.encoders = nn.ModuleList(
            Encoder(shape[1], width) if len(shape) == 2 else nn.Flatten() for shape in self._shapes
        )
        encoded = zip(self._shapes, self._sizes, strict=True)
        self.stem = nn.Linear(sum(width if len(s) == 2 else size for s, size in encoded), width)
        self.head = nn.Linear(width, sum(parts) + seats)
        self.decoder = Decoder(parts[spoken[0]], width) if spoken else None

    def forward(self, observations: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """As `Network`; but spoken parts' logits depend on the choices that `noise` leads to."""
        sections = zip(self.encoders, observations.split(self._sizes, 1), self._shapes, strict=True)
        encoded = [encoder(seen.reshape(len(seen), *(s or (1,)))) for encoder, seen, s in sections]
        hidden = self.stem(torch.cat(encoded, dim=1)).relu()
        *logits, values = self.head(hidden).tensor_split(list(accumulate(self._parts)), dim=1)
        if self.decoder:
            noises = noise.split(self._parts, dim=1)
            said = self.decoder(hidden, [noises[part] for part in self._spoken])
            for part, each in zip(self._spoken, said, strict=True):
                logits[part] = each
        return torch.cat(logits, dim=1), values
