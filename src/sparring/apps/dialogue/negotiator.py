"""One side of a negotiation in English, and two of them talking."""

from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import CompiledTokenizer
from torch import Tensor

from sparring.apps.dialogue.deals import (
    END,
    SELECTION,
    SPLITS,
    THEM,
    YOU,
    Split,
    Valuation,
    possible_values,
    scores,
)
from sparring.apps.dialogue.language import NO_DEAL, DialogueModel, hand_array
from sparring.apps.dialogue.supervised import load_model
from sparring.apps.dialogue.vocabulary import PAD, UNKNOWN
from sparring.data import Batch, Sieve
from sparring.runs.folder import Run

CANDIDATES, ROLLOUTS = 32, 6  # replies, and dialogues rolled out from each
MOST_TURNS = 20  # after which a negotiator moves to the selection
_TEMPERATURE, _CANDIDATE_TEMPERATURE = 0.5, 0.9
_MOST_WORDS, _MOST_ROLLED = 60, 120  # in a reply; in the rest of a dialogue


class Speaker(NamedTuple):
    """A trained model with its words."""

    model: DialogueModel
    vocabulary: CompiledTokenizer

    @staticmethod
    def load(run: str | Path) -> Speaker:
        model, vocabulary = load_model(Run(run))
        return Speaker(model.requires_grad_(False), vocabulary.compile())


class Negotiator:
    """With `rollouts`, it says the reply whose imagined endings score best."""

    def __init__(
        self, speaker: Speaker, hand: Valuation, rollouts: bool = True, seed: int = 0
    ) -> None:
        self._model, self._vocabulary = speaker
        self.hand, self._rollouts, self._heard = hand, rollouts, list[Tensor]()  # the turns so far
        self._random = torch.Generator().manual_seed(seed)
        numbers = self._vocabulary.get_vocab()
        ids = [numbers[word] for word in (YOU, THEM, END, SELECTION, PAD, UNKNOWN)]
        self._you, self._them, self._end, self._selection = ids[:4]
        self._unspoken = [self._you, self._them, *ids[4:]]
        self._now = Batch(state=self._model.start(1), hand=hand_array([hand]))

    def hear(self, text: str) -> None:
        """The other side's turn: words between spaces, or SELECTION."""
        self._take_turn(self._them, self._vocabulary.encode(text).ids)

    def speak(self) -> str:
        """Words between spaces, or SELECTION to stop talking and choose."""
        words = [self._selection]
        if len(self._heard) < MOST_TURNS:
            start = self._read(self._now, torch.tensor([[self._you]]))
            words = (
                self._best_reply(start)
                if self._rollouts
                else self._replies(start, 1, _TEMPERATURE)[0]
            )
        self._take_turn(self._you, words)
        return " ".join(self._vocabulary.decode_tokens(words))

    def choose(self) -> Split:
        """The split that fits the other side's likely reading of the dialogue, and its own.

        Half of its own is as the other side would guess it, who cannot know our values.
        """
        words = torch.cat(self._heard, dim=1)
        tags = (words == self._you) | (words == self._them)
        theirs = self._guess(torch.where(tags, self._you + self._them - words, words)).tolist()
        ours = (self._choices(self._now)[0] + self._guess(words)).tolist()
        return max(
            (split for split in SPLITS if min(self.hand.rest(split)) >= 0),
            key=lambda s: ours[SPLITS.index(s)] * theirs[SPLITS.index(self.hand.rest(s))],
        )

    def _guess(self, words: Tensor) -> Tensor:
        """YOU's choice, over the values that YOU might have, by how well they explain the words."""
        counts = self.hand.counts
        hands = hand_array([Valuation(counts, values) for values in possible_values(counts)])
        words = words.expand(len(hands), -1)
        wording, spoken, read, _ = self._model(words, hands, self._model.start(len(hands)))
        logs = self._model.next_word(wording[:, :-1]).log_softmax(dim=2)
        belief = logs.gather(2, words[:, 1:, None]).sum(dim=(1, 2)).softmax(dim=0)
        return belief @ self._model.choice(spoken[:, -1], read[:, -1], hands).softmax(dim=1)

    def _take_turn(self, tag: int, words: list[int]) -> None:
        self._heard.append(self._as_turn([tag], words))
        self._now = self._read(self._now, self._heard[-1])

    def _as_turn(self, tags: list[int], words: list[int]) -> Tensor:
        return torch.tensor([tags + words + [self._end] * (words != [self._selection])])

    def _read(self, rows: Batch, words: Tensor) -> Batch:
        wording, spoken, read, state = self._model(words, rows.hand, rows.state)
        latest = {"wording": wording[:, -1], "spoken": spoken[:, -1], "read": read[:, -1]}
        return Batch(rows, state=state, word=words[:, -1], **latest)

    def _choices(self, rows: Batch) -> Tensor:
        return self._model.choice(rows.spoken, rows.read, rows.hand).softmax(dim=1)

    def _sample(self, rows: Batch, temperature: float, may_select: bool = True) -> Tensor:
        """A word for each row. The selection is only ever a whole turn, and no turn is empty."""
        logits = self._model.next_word(rows.wording) / temperature
        opening = (rows.word == self._you) | (rows.word == self._them)
        logits[:, self._unspoken] = -torch.inf
        logits[~(opening & may_select), self._selection] = logits[opening, self._end] = -torch.inf
        return torch.multinomial(logits.softmax(dim=1), 1, generator=self._random)[:, 0]

    def _replies(self, start: Batch, count: int, temperature: float) -> list[list[int]]:
        rows, sieve = start[[0] * count], Sieve(count)
        replies: list[list[int]] = [[] for _ in range(count)]
        for _ in range(_MOST_WORDS):
            words = self._sample(rows, temperature, may_select=bool(self._heard))
            for number, word in zip(sieve.origin.tolist(), words.tolist(), strict=True):
                replies[number] += [word] * (word != self._end)
            sieve.mark_dead((words == self._end) | (words == self._selection))
            rows, words = sieve.compact(rows, words)
            if not rows:
                break
            rows = self._read(rows, words[:, None])
        return replies

    def _best_reply(self, start: Batch) -> list[int]:
        drawn = self._replies(start, CANDIDATES, _CANDIDATE_TEMPERATURE)
        replies = list(map(list, dict.fromkeys(map(tuple, drawn))))
        after = Batch.cat(self._read(start, self._as_turn([], words)) for words in replies)
        expected = self._roll_out(after[torch.arange(len(after)).repeat_interleave(ROLLOUTS)])
        return replies[int(expected.reshape(len(replies), ROLLOUTS).mean(dim=1).argmax())]

    def _roll_out(self, rows: Batch) -> Tensor:
        """Imagine both sides from the end of our turn. Returns each dialogue's expected score."""
        worths = torch.tensor([self.hand.worth(split) for split in SPLITS], dtype=torch.float32)
        expected, sieve = torch.zeros(len(rows)), Sieve(len(rows))
        rows.tag = torch.full((len(rows),), self._you)  # of the turn under way
        for _ in range(_MOST_ROLLED):
            sieve.mark_dead(ended := rows.word == self._selection)
            if ended.any():
                chances, splits = self._choices(rows[ended])[:, :NO_DEAL].max(dim=1)
                sieve.set_dead(expected, chances * worths[splits])
                if not (rows := sieve.compact(rows)):
                    break
            between = rows.word == self._end
            rows.tag = torch.where(between, self._you + self._them - rows.tag, rows.tag)
            words = torch.where(between, rows.tag, self._sample(rows, _TEMPERATURE))
            rows = self._read(rows, words[:, None])
        return expected


def negotiate(first: Negotiator, second: Negotiator) -> tuple[list[str], tuple[int, int] | None]:
    """The turns, and both scores if their choices agree."""
    turns, (speaking, listening) = list[str](), (first, second)
    while SELECTION not in turns[-1:]:
        turns.append(speaking.speak())
        listening.hear(turns[-1])
        speaking, listening = listening, speaking
    return turns, scores((first.hand, second.hand), (first.choose(), second.choose()))
