"""Learning from Deal or No Deal dialogues, in a run like any other."""

import hashlib
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from sparring.apps.dialogue.corpus import Corpus
from sparring.apps.dialogue.deals import END, SELECTION, SPLITS, THEM, YOU, Deal
from sparring.apps.dialogue.formats import Example
from sparring.apps.dialogue.model import NO_DEAL, DialogueModel, hand_array
from sparring.apps.dialogue.teacher import Teacher
from sparring.apps.dialogue.vocabulary import build_vocabulary
from sparring.data import Batch
from sparring.errors import SparringError
from sparring.files import replacing
from sparring.learn.checkpoint import OPTIMIZER, Progress, write_weights
from sparring.learn.course import conduct
from sparring.learn.display import TrainingDisplay, announcing_compilation
from sparring.learn.gradients import descend
from sparring.learn.run import NETWORK, GameRecord, Run, read_weights, reading
from sparring.learn.settings import Fraction, Settings
from sparring.learn.trainer import Trainer, Workshop
from sparring.machine import thread_count
from sparring.nets.network import load_weights, weights_of
from sparring.nets.optimizer import Optimizer

NAME, VOCABULARY = "dialogue", "vocabulary.json"
MAX_WORDS = 2000  # in one dialogue
_UNKNOWN_CHOICE = -100  # where the two people did not choose alike
_CHOICE_WEIGHT = 5.0  # in words
_WORDS_A_DIALOGUE = 50  # roughly, which keeps the loss near 1


class DialogueSettings(Settings):
    learner: Literal["dialogue"] = "dialogue"
    moves: int = Field(500_000, ge=1, le=10**9)  # words, in an iteration of fixed work
    width: int = Field(192, ge=2, le=2048)
    dropout: Fraction = Field(0.25, lt=1)
    least: int = Field(21, ge=1)  # how often a word must occur to be known
    sort: bool = True
    batch_size: int = Field(64, ge=1, le=4096)
    learning_rate: float = Field(0.005, ge=0)


class Lessons:
    """Whole dialogues in batches, each with its hand and its choice."""

    def __init__(
        self, deals: list[Deal], vocabulary: Tokenizer, settings: DialogueSettings
    ) -> None:
        examples = [Example(deal.dialogue) for deal in deals]
        self.teacher = Teacher(examples, vocabulary, settings.batch_size, seed=settings.seed)
        self._known = Batch(
            hand=hand_array([deal.hand for deal in deals]).numpy(), choice=list(map(_choice, deals))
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


def train_dialogue(
    file: str | Path,
    valid: str | Path,
    minutes: float | None = None,
    out: str | Path = Path("runs", NAME),
    *,
    seed: int | None = None,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Progress:
    """As `sparring.train`, but Ctrl-C saves and returns. `evaluation` has the `perplexity`."""
    flags = {name: v for name, v in {"minutes": minutes, "seed": seed}.items() if v is not None}
    subject, run = _Dialogues(read_deals(file), read_deals(valid)), Run(out)
    with announcing_compilation(quiet), TrainingDisplay(quiet, "dialogues") as display:
        conduct(subject, run, {**(settings or {}), **flags}, thread_count(threads), display)
    return Progress.of(run)


def read_deals(file: str | Path) -> list[Deal]:
    corpus = Corpus(file)
    deals = [episode.deal for episode in corpus.episodes() if episode.deal]
    if not deals:
        raise SparringError(f"{file} is in the format {corpus.format}, not Deal or No Deal's.")
    if max(deal.dialogue.count(" ") for deal in deals) >= MAX_WORDS:
        raise SparringError(f"{file} has a dialogue of over {MAX_WORDS:,} words.")
    return deals


def load_model(run: Run) -> tuple[DialogueModel, Tokenizer]:
    if (record := run.record()).settings.get("learner") != NAME:
        raise SparringError(f"{run.folder} is a run of {record.game.name}, not of dialogue.")
    weights, path = run.weights(), run.checkpoints()[-1] / VOCABULARY
    with reading(path):
        vocabulary = Tokenizer.from_str(path.read_text("utf-8"))
    with reading(path.with_name(NETWORK)):
        model = DialogueModel(
            vocabulary.compile().get_vocab_size(), DialogueSettings.read(record.settings).width
        )
        load_weights(model, weights)
    return model, vocabulary


class _Dialogues:
    """The subject of a run."""

    source = None

    def __init__(self, training: list[Deal], valid: list[Deal]) -> None:
        self.training, self.valid = training, valid
        digest = hashlib.sha256()
        for deal in training:
            digest.update(f"{[*deal.hand]} {deal.dialogue} {_choice(deal)}\n".encode())
        self.record = GameRecord(
            name=NAME, built_in=False, fingerprint=digest.hexdigest()[:16], options={}
        )

    def require_same(self, run: Run) -> None:
        if (theirs := run.record().game) != self.record:
            what = "other dialogues than these" if theirs.name == NAME else theirs.name
            raise SparringError(f"{run.folder} is a run of {what}. Choose another --out.")

    def choose_settings(self, threads: int, asked: dict[str, Any]) -> Settings:
        return DialogueSettings.read({"learner": NAME, **asked})

    def trainer(self, settings: dict[str, Any], workshop: Workshop) -> Trainer[Any]:
        return DialogueTrainer(self, DialogueSettings.read(settings), workshop)


class DialogueTrainer(Trainer[DialogueSettings]):
    def __init__(self, subject: _Dialogues, settings: DialogueSettings, workshop: Workshop) -> None:
        super().__init__(NAME, settings, workshop)
        if self.run.checkpoints():
            self.model, self.vocabulary = load_model(self.run)
        else:
            examples = [Example(deal.dialogue) for deal in subject.training]
            self.vocabulary = build_vocabulary(
                examples, settings.least, (YOU, THEM, END, SELECTION)
            )
            self.model = DialogueModel(
                self.vocabulary.compile().get_vocab_size(), settings.width, settings.seed
            )
        self.optimizer = Optimizer(self.model)
        for folder in self.run.checkpoints()[-1:]:
            with reading(folder):
                self.optimizer.load(read_weights(folder / OPTIMIZER))
        self._training = Lessons(subject.training, self.vocabulary, settings)
        self._valid = Lessons(
            subject.valid, self.vocabulary, settings.model_copy(update={"sort": True})
        )

    def iterate(self) -> dict[str, Any]:
        progress, is_over, words, totals = (
            self.progress,
            self.schedule.new_iteration(),
            0,
            np.zeros(3),
        )
        with self.timing("learning"):
            while not words or not is_over(words):
                rows, losses = (
                    self._training.batch(progress.steps),
                    partial(self._losses, progress.steps),
                )
                rate, workers = self.schedule.next_rate(), (self.pool, self.threads)
                means = descend(self.optimizer, rows, losses, rate, *workers, rows_a_thread=16)
                totals += len(rows) * np.array([*means, 1])
                words += int(rows.text_length.sum())
        progress.games, progress.positions = (
            progress.games + int(totals[2]),
            progress.positions + words,
        )
        return {
            "words_per_second": words / self.seconds["learning"],
            "word_loss": totals[0] / words,
            "choice_loss": totals[1] / totals[2],
        }

    def evaluate(self) -> dict[str, Any]:
        """Each dialogue's first word counts, although it is not predicted, as in Lewis et al."""

        def judge(rows: Batch) -> list[float]:
            with torch.no_grad():
                loss, choices = self._predict(rows)
            right = (choices.argmax(dim=1).numpy() == rows.choice).sum()
            return [loss.item(), rows.text_length.sum(), right, (rows.choice >= 0).sum()]

        batches = map(self._valid.batch, range(len(self._valid.teacher)))
        loss, words, right, choices = np.sum(list(self.pool.map(judge, batches)), axis=0).tolist()
        return {"perplexity": math.exp(loss / words), "choice_accuracy": right / max(choices, 1)}

    def save(self, folder: Path) -> None:
        write_weights(folder / NETWORK, weights_of(self.model))
        write_weights(folder / OPTIMIZER, self.optimizer.state())
        with replacing(folder / VOCABULARY) as file:
            file.write(self.vocabulary.to_str().encode())

    def _losses(self, step: int, rows: Batch) -> tuple[Tensor, float, float]:
        # Seeded by the rows and not by the thread, so that a run can be repeated.
        seed = np.random.SeedSequence([self.settings.seed, step, rows.index[0]]).generate_state(1)
        random, kept = np.random.default_rng(seed), 1 - self.settings.dropout

        def drop(values: Tensor) -> Tensor:
            mask = (random.random(values.shape, np.float32) < kept) / np.float32(kept)
            return values * torch.from_numpy(mask)

        words, logits = self._predict(rows, drop=drop)
        choice = functional.cross_entropy(logits, torch.from_numpy(rows.choice), reduction="sum")
        return (words + _CHOICE_WEIGHT * choice) / _WORDS_A_DIALOGUE, words.item(), choice.item()

    def _predict(self, rows: Batch, **options: Any) -> tuple[Tensor, Tensor]:
        """The summed loss of the words, and the logits of each dialogue's choice."""
        model, rows = self.model, rows.to_torch()
        wording, spoken, read, _ = model(rows.text, rows.hand, model.start(len(rows)), **options)
        logits, following = (
            model.next_word(wording[:, :-1]).flatten(0, 1),
            rows.text[:, 1:].flatten(),
        )
        loss = functional.cross_entropy(logits, following, ignore_index=0, reduction="sum")
        last = torch.arange(len(rows)), rows.text_length - 1
        return loss, model.choice(spoken[last], read[last], rows.hand)


def _choice(deal: Deal) -> int:
    if deal.split is not None:
        return SPLITS.index(deal.split)
    return NO_DEAL if deal.outcome == "no_agreement" else _UNKNOWN_CHOICE
