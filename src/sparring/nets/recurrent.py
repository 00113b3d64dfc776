"""A policy that reads and writes sequences with LSTMs."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NoReturn, Self

import torch
from torch import Tensor, nn

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.nets.device import TorchEvaluator
from sparring.nets.model import BatchNetwork, Cost, Model, Size
from sparring.nets.tensors import seeded
from sparring.nets.weights import Weights
from sparring.rules import Game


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
        """Spoken parts' logits depend on the choices that `noise` leads to."""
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


class RecurrentModel(Model):
    sequential = True

    def __init__(self, game: Game, size: Size) -> None:
        if not game.sections:
            raise SparringError(
                f"network=lstm needs an observation in named sections, which {game.name} lacks. "
                "Choose from: mlp."
            )
        super().__init__(game, Size(width=size.width))

    @classmethod
    def of(cls, game: Game, weights: Weights) -> Self:
        if "stem.bias" not in weights or not game.sections:
            raise ValueError("its weights are of no known model")
        model = cls(game, Size(width=len(weights["stem.bias"])))
        model.batch_evaluator(weights)
        return model

    @property
    def cost(self) -> Cost:
        steps = sum(shape[0] for shape in self.game.sections.values() if len(shape) == 2)
        steps += sum(part.spoken for part in self.game.named_parts)
        weights = sum(parameter.numel() for parameter in self.new_module(0).parameters())
        return Cost(weights, weights, activations=8 * self.size.width * (steps + 1))

    def new_module(self, seed: int, near_uniform: bool = False) -> nn.Module:
        game = self.game
        spoken = [index for index, part in enumerate(game.named_parts) if part.spoken]
        with seeded(seed):
            return RecurrentNetwork(game.sections, game.parts, spoken, game.seats, self.size.width)

    def batch_evaluator(
        self, weights: Weights, precision: str = "fp32", typical: Batch | None = None
    ) -> BatchNetwork:
        module = self.new_module(0)
        self.load(module, weights)
        return TorchEvaluator(module)

    def export(self, weights: Weights) -> NoReturn:
        raise SparringError("A run with network=lstm cannot be exported.")
