"""Training on a small made-up language of deals, whose best behaviour is known."""

import json
import math
import os
import signal
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from test_training import after_iteration, learned

from sparring import Agent, SparringError
from sparring.apps.dialogue.corpus_task import train_dialogue
from sparring.apps.dialogue.dataset import read_deals
from sparring.apps.dialogue.deals import ITEMS, Valuation, random_hands, scores
from sparring.apps.dialogue.language import hand_array
from sparring.apps.dialogue.negotiator import Negotiator, Speaker, negotiate

SMALL = {"width": 48, "moves": 3000, "least": 1, "batch_size": 32, "dropout": 0.1}


def write_deals(path, count, seed):
    """The opener asks for all of one kind, chosen at random, and always gets it."""
    random, lines = np.random.default_rng(seed), []
    for _ in range(count):
        hands, item = random_hands(random), random.integers(3)
        taken = tuple(hands[0].counts[item] * (each == item) for each in range(3))
        for side, (asker, other) in enumerate([("YOU:", "THEM:"), ("THEM:", "YOU:")]):
            own, partner = (" ".join(map(str, np.ravel(h, "F"))) for h in hands[:: 1 - 2 * side])
            splits = [taken, hands[0].rest(taken)][:: 1 - 2 * side]
            output = " ".join(f"item{i}={n}" for split in splits for i, n in enumerate(split))
            words = (
                f"{asker} give me every {ITEMS[item]} <eos> {other} ok <eos> {asker} <selection>"
            )
            lines.append(
                f"<input> {own} </input> <dialogue> {words} </dialogue> "
                f"<output> {output} </output> <partner_input> {partner} </partner_input>\n"
            )
    path.write_text("".join(lines))
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deals")
    return write_deals(folder / "train.txt", 300, 0), write_deals(folder / "valid.txt", 60, 1)


@pytest.fixture(scope="module")
def trained(files):
    out, settings = files[0].with_name("run"), SMALL | {"iterations": 40, "learning_rate": 0.01}
    return out, train_dialogue(*files, out=out, settings=settings).evaluation


@pytest.mark.slow
def test_perplexity_reaches_that_of_the_language_and_is_counted_by_all_the_words(trained, files):
    out, evaluation = trained
    assert evaluation["perplexity"] == pytest.approx(3 ** (1 / 11), abs=0.02)
    assert evaluation["choice_accuracy"] > 0.95
    (model, vocabulary), loss, count = Speaker.load(out), 0, 0
    for deal in read_deals(files[1]):  # a word at a time, with no batches or padding
        state, ids = model.start(1), vocabulary.encode(deal.dialogue).ids
        for word, following in pairwise(ids):
            wording, *_, state = model(torch.tensor([[word]]), hand_array([deal.hand]), state)
            loss -= model.next_word(wording)[0, 0].log_softmax(0)[following].item()
        count += len(ids)
    assert evaluation["perplexity"] == pytest.approx(math.exp(loss / count), rel=1e-4)


def test_it_agrees_with_itself_and_rollouts_ask_for_the_best_kind(trained):
    speaker = Speaker.load(trained[0])
    hands = [Valuation((1, 2, 3), (0, 5, 0)), Valuation((1, 2, 3), (1, 0, 3))]

    def results(rollouts):
        return [
            negotiate(
                Negotiator(speaker, hands[0], rollouts, seed), Negotiator(speaker, hands[1], False)
            )[1]
            for seed in range(12)
        ]

    assert set(results(rollouts=False)) == {(0, 9), (10, 10), (0, 1)}
    assert results(rollouts=True).count((10, 10)) >= 11


def test_choices_score_only_if_they_fit():
    hands = Valuation((1, 2, 3), (4, 0, 2)), Valuation((1, 2, 3), (0, 5, 0))
    assert scores(hands, ((1, 0, 2), (0, 2, 1))) == (8, 10)
    assert scores(hands, ((1, 0, 2), (0, 2, 0))) is None


def test_a_person_chats_and_then_both_see_the_scores(sparring, trained):
    mine, theirs = random_hands(np.random.default_rng(3))
    taken = (0, mine.counts[1], 0)
    typed = f"\nGive me EVERY hat\ndone\n9 9 9\n{' '.join(map(str, taken))}\n"
    code, output, _ = sparring("dialogue", "chat", trained[0], "--seed", 3, typed=typed)
    assert code == 0
    assert "It: ok" in output
    assert "Give three numbers" in output
    assert (
        f"A deal. You score {mine.worth(taken)}, and it scores {theirs.worth(mine.rest(taken))}"
        in output
    )
    assert sparring("dialogue", "chat", trained[0])[0] == 0


def test_a_run_resumes_exactly_is_reported_and_keeps_to_its_corpus(
    files, tmp_path, monkeypatch, sparring
):
    def run(name, training=files[0]):
        settings = SMALL | {"iterations": 4}
        return train_dialogue(training, files[1], out=tmp_path / name, settings=settings, threads=2)

    run("whole")
    after_iteration(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    assert not run("stopped").finished
    assert run("stopped").finished
    assert learned(tmp_path / "stopped") == learned(tmp_path / "whole")
    assert "perplexity" in json.loads(sparring("report", "whole", "--json")[1])["evaluation"]
    with pytest.raises(SparringError, match="other data"):
        run("whole", files[1])
    with pytest.raises(SparringError, match="which is no game"):
        Agent.load(tmp_path / "whole")


def test_the_command_gives_the_perplexity(sparring, files):
    flags = ("--valid", files[1], "--set=iterations=1", "--set=moves=100", "--json")
    assert json.loads(sparring("dialogue", "train", files[0], *flags)[1])["perplexity"] > 1


def test_a_run_at_format_1_opens():
    speaker = Speaker.load(Path(__file__).parents[1] / "runs/format-1-dialogue")
    assert (
        Negotiator(speaker, Valuation((1, 2, 3), (0, 5, 0)), False)
        .speak()
        .startswith("give me every")
    )
