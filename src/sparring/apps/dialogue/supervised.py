"""The loop that trains a `DialogueModel`, and loading one."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from sparring.apps.dialogue.dataset import UNKNOWN_CHOICE, Dataset, DialogueSettings
from sparring.apps.dialogue.deals import END, SELECTION, THEM, YOU, Deal
from sparring.apps.dialogue.formats import Example
from sparring.apps.dialogue.language import DialogueModel
from sparring.apps.dialogue.vocabulary import build_vocabulary
from sparring.data import Batch
from sparring.errors import SparringError
from sparring.files import replacing
from sparring.learn.gradients import gradient_step
from sparring.learn.learner import Context, Learner
from sparring.nets.optimizer import Optimizer
from sparring.nets.tensors import load_weights, weights_of
from sparring.play.deadlines import Deadline
from sparring.runs.checkpoint import NETWORK, OPTIMIZER, Stored, read_weights, stored_weights
from sparring.runs.folder import Run
from sparring.runs.integrity import reading

NAME, VOCABULARY = "dialogue", "vocabulary.json"
_CHOICE_WEIGHT, _FORETELLING_WEIGHT = 10.0, 2.0  # in words
_WORDS_A_DIALOGUE = 50  # roughly, which keeps the loss near 1


def load_model(run: Run) -> tuple[DialogueModel, Tokenizer]:
    if (record := run.record()).settings.get("learner") != NAME:
        raise SparringError(f"{run.folder} is a run of {record.game.name}, not of dialogue.")
    path = run.playing(NETWORK, VOCABULARY) / VOCABULARY
    weights = read_weights(path.with_name(NETWORK))
    with reading(path):
        vocabulary = Tokenizer.from_str(path.read_text("utf-8"))
    with reading(path.with_name(NETWORK)):
        model = DialogueModel(
            vocabulary.compile().get_vocab_size(), DialogueSettings.read(record.settings).width
        )
        load_weights(model, weights)
    return model, vocabulary


class DialogueLearner(Learner[DialogueSettings]):
    def __init__(
        self,
        training: list[Deal],
        valid: list[Deal],
        settings: DialogueSettings,
        context: Context,
    ) -> None:
        super().__init__(settings, context)
        if self.run.checkpoints():
            self.model, self.vocabulary = load_model(self.run)
        else:
            examples = [Example(deal.dialogue) for deal in training]
            self.vocabulary = build_vocabulary(
                examples, settings.least, (YOU, THEM, END, SELECTION)
            )
            self.model = DialogueModel(
                self.vocabulary.compile().get_vocab_size(), settings.width, settings.seed
            )
        self._turn_ends = self.vocabulary.compile().encode(f"{END} {SELECTION}").ids
        self.optimizer = Optimizer(self.model)
        self._training = Dataset(training, self.vocabulary, settings)
        self._valid = Dataset(valid, self.vocabulary, settings.model_copy(update={"sort": True}))

    def iterate(self) -> dict[str, Any]:
        progress = self.progress
        is_over = self.schedule.new_iteration()
        words = 0
        totals = np.zeros(3)
        with self.timing("learning"):
            while not words or not is_over(words):
                rows = self._training.batch(progress.steps)
                losses = partial(self._losses, progress.steps)
                rate, workers = self.schedule.next_rate(), (self.pool, self.threads)
                means = gradient_step(
                    self.optimizer, rows, losses, rate, *workers, rows_a_thread=16
                )
                totals += len(rows) * np.array([*means, 1])
                words += int(rows.text_length.sum())
        progress.games = progress.games + int(totals[2])
        progress.positions = progress.positions + words
        return {
            "words_per_second": words / self.seconds["learning"],
            "word_loss": totals[0] / words,
            "choice_loss": totals[1] / totals[2],
        }

    def evaluate(self, deadline: Deadline) -> dict[str, Any]:
        """Each dialogue's first word counts, although it is not predicted, as in Lewis et al.

        The batches come in a random order, so those that there is time for are a fair sample.
        """

        def judge(number: int) -> list[float]:
            if number and deadline():
                return [0, 0, 0, 0]
            rows = self._valid.batch(number)
            with torch.no_grad():
                loss, spoken, read = self._read(rows)
                last = np.arange(len(rows)), rows.text_length - 1
                choices = self.model.choice(spoken[last], read[last], torch.tensor(rows.hand))
            right = (choices.argmax(dim=1).numpy() == rows.choice).sum()
            return [loss.item(), rows.text_length.sum(), right, (rows.choice >= 0).sum()]

        batches = range(len(self._valid.teacher))
        loss, words, right, choices = np.sum(list(self.pool.map(judge, batches)), axis=0).tolist()
        return {"perplexity": math.exp(loss / words), "choice_accuracy": right / max(choices, 1)}

    def state(self) -> dict[str, Stored]:
        model = self.model
        return {
            NETWORK: stored_weights(partial(weights_of, model), partial(load_weights, model)),
            OPTIMIZER: stored_weights(self.optimizer.state, self.optimizer.load),
            VOCABULARY: Stored(self._save_vocabulary, lambda _: None),  # it came with the model
        }

    def _save_vocabulary(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.vocabulary.to_str().encode())

    def _losses(self, step: int, rows: Batch) -> tuple[Tensor, float, float]:
        # Seeded by the rows and not by the thread, so that a run can be repeated.
        seed = np.random.SeedSequence([self.settings.seed, step, rows.index[0]]).generate_state(1)
        random, kept = np.random.default_rng(seed), 1 - self.settings.dropout

        def drop(values: Tensor) -> Tensor:
            mask = (random.random(values.shape, np.float32) < kept) / np.float32(kept)
            return values * torch.from_numpy(mask)

        words, spoken, read = self._read(rows, drop)
        # The split is foretold after every turn, which teaches far faster than at the end alone.
        ends = np.isin(rows.text, self._turn_ends) & (rows.choice != UNKNOWN_CHOICE)[:, None]
        row, place = np.nonzero(ends)
        logits = self.model.choice(
            spoken[row, place], read[row, place], torch.tensor(rows.hand[row])
        )
        each = functional.cross_entropy(logits, torch.tensor(rows.choice[row]), reduction="none")
        last = torch.tensor(place == rows.text_length[row] - 1)
        choice = each[last].sum()
        loss = words + _CHOICE_WEIGHT * choice + _FORETELLING_WEIGHT * each[~last].sum()
        return loss / _WORDS_A_DIALOGUE, words.item(), choice.item()

    def _read(
        self, rows: Batch, drop: Callable[[Tensor], Tensor] = lambda values: values
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The summed loss of the words, and what `DialogueModel.choice` takes after each."""
        model, rows = self.model, rows.to_torch()
        wording, spoken, read, _ = model(rows.text, rows.hand, model.start(len(rows)), drop)
        logits = model.next_word(wording[:, :-1]).flatten(0, 1)
        following = rows.text[:, 1:].flatten()
        loss = functional.cross_entropy(logits, following, ignore_index=0, reduction="sum")
        return loss, spoken, read
