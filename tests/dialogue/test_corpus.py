"""Reading corpora, and serving them in batches."""

import json
import multiprocessing
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from sparring import SparringError
from sparring.apps.dialogue.corpus import Corpus
from sparring.apps.dialogue.deals import Deal, Valuation
from sparring.apps.dialogue.formats import Example
from sparring.apps.dialogue.teacher import Teacher
from sparring.apps.dialogue.vocabulary import PAD, build_vocabulary

PARLAI = (
    "text:Привет\\nthere\tlabels:a__PIPE__b|c\tepisode_done:False\tid:x\n"
    "text:and: more\tlabels:d\tlabel_candidates:d|e\treward:1.5\tepisode_done:True\n"
    "text:last\u2028one\tlabels:f\n"
)
FBDIALOG = "1 Mary went home.\t\t1\n2 Where?\thome\t2\thome|away\n3 Bye.\n3 Again?\tyes|no\n"
TURNS = [{"id": "context", "text": "-"}, {"text": "你好\u2028"}, {"text": "hi"}, {"text": "bye"}]
JSONL = 2 * (json.dumps({"dialog": [TURNS[:2], TURNS[2:]]}, ensure_ascii=False) + "\n")
DEAL = (
    "<input> 1 6 3 0 2 2 </input> <dialogue> YOU: the book ? <eos> THEM: ok <eos> YOU: <selection> "
    "</dialogue> <output> item0=1 item1=0 item2=0 item0=0 item1=3 item2=2 </output> "
    "<partner_input> 1 2 3 2 2 1 </partner_input>\n"
)
RAW_DEAL = (
    "1 6 3 0 2 2 YOU: the book ? <eos> THEM: ok <eos> YOU: <selection> item0=1 item1=0 item2=0 "
    "<eos> reward=6 agree 1 2 3 2 2 1\n"
)
EXPECTED = {
    PARLAI: [
        [
            Example("Привет\nthere", ("a|b", "c"), extra={"id": "x"}),
            Example("and: more", ("d",), ("d", "e"), 1.5),
        ],
        [Example("last\u2028one", ("f",))],
    ],
    FBDIALOG: [
        [Example("Mary went home.\nWhere?", ("home",), ("home", "away"), 3), Example("Bye.")],
        [Example("Again?", ("yes", "no"))],
    ],
    JSONL: [[Example("你好\u2028", ("hi",)), Example("bye")]] * 2,
    DEAL: [[Example("", ("the book ?",)), Example("ok", ("<selection>",))]],
    RAW_DEAL: [[Example("", ("the book ?",)), Example("ok", ("<selection>",))]],
}
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gaps": lambda text: "\n" + text.replace("\n", "\n \t\n\n").rstrip(),
}


def corpus_of(folder, text):
    (folder / "corpus.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Corpus(folder / "corpus.txt")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    "text", EXPECTED, ids=["parlai", "fbdialog", "conversations", "deal", "raw"]
)
def test_each_format_reads_the_same_in_order_and_by_number(tmp_path, text, saved):
    corpus, episodes = corpus_of(tmp_path, SAVED[saved](text)), EXPECTED[text]
    assert [list(episode.examples) for episode in corpus.episodes()] == episodes
    assert corpus.episode_count == len(episodes)
    assert corpus[::-1] == [example for episode in episodes for example in episode][::-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PARLAI + "\nlabels:x", "line 5 .parlai.: The field text is missing"),
        (PARLAI + "text:a\tlabels:b\toops", "line 4 .parlai.: The field 'oops' is not NAME:VALUE"),
        (PARLAI.replace("True", "maybe"), "line 2 .*True or False"),
        (PARLAI.replace("1.5", "lots"), "line 2 .*'lots' is not a number"),
        (PARLAI.encode("cp1251", "replace"), "line 1: It is not UTF-8"),
        (FBDIALOG + "no number", "line 5 .fbdialog.: A line must start with its number"),
        (JSONL + '{"dialog": [', "line 3 .*not JSON"),
        (JSONL + '{"dialog": [[{"id": 1}]]}', "line 3 .*turns with `text`"),
        (JSONL + '{"dialog":' + "[" * 100_000, "line 3 .*too deep"),
        (DEAL.replace("item0=1", "item0=2"), "line 1 .*within the pool"),
        (DEAL.replace("</output>", ""), "line 1 .*</output> is missing"),
        ("\n\n", "holds no examples"),
        (RAW_DEAL.replace("agree", "maybe"), "line 1 .dealornodeal.: .*agree or disagree"),
        (PARLAI.replace("\t", "    "), "line 1 .*tabs, but there is none before labels"),
        (PARLAI.replace("\tepisode", " episode"), "line 1 .*none before episode_done"),
        (PARLAI.replace("\tepisode", "\\tepisode"), "line 1 .*none before episode_done"),
        (PARLAI.replace("\treward", " reward"), "line 2 .*none before reward"),
        (PARLAI.replace("\tlabel_", " label_"), "line 2 .*none before label_candidates"),
        (PARLAI.replace("\tid", "  id").replace("\tepisode_done:False", ""), "none before id"),
        (FBDIALOG.replace("\tyes", "    yes"), "line 4 .*spaces where a tab may belong"),
        (FBDIALOG.replace("\t", " "), "line 4 .*No line .* has a tab and labels"),
        ("1 0 1 1 3 3\n1 1 1 0 3 3\n", "No line .* has a tab and labels"),
        ("1969 Moon\tyes\n1989 Wall\tno\n2001 Film\tyes\n", "do not count turns"),
        (json.dumps([{"dialog": [TURNS]}]), "line 1 .conversations.: It is a JSON array"),
        (json.dumps([{"dialog": [TURNS]}], indent=2), "It is a JSON array"),
        (json.dumps({"dialog": [TURNS]}, indent=2), "Its JSON is spread over lines"),
        ("\nquestion,answer\nhi,hello\n", "line 2: 'question,answer' is in none of the formats"),
        ("[12:00] A: hi\n", "is in none of the formats"),
        (PARLAI.encode("utf-16"), "line 1: It is not UTF-8"),
    ],
    ids=range(29),
)
def test_a_malformed_line_is_named(tmp_path, text, cause):
    with pytest.raises(SparringError, match=f"corpus.txt.*{cause}"):
        corpus_of(tmp_path, text)


def test_prose_that_names_a_field_is_still_prose(tmp_path):
    text = "my text: context: your reward: 5, or an id: 7; set episode_done:True to end"
    assert list(corpus_of(tmp_path, f"text:{text}\tlabels:ok")) == [Example(text, ("ok",))]


def test_a_format_that_is_given_is_not_doubted(tmp_path):
    (tmp_path / "story.txt").write_text("1 Once    upon\n2 a time\n")
    assert list(Corpus(tmp_path / "story.txt", "fbdialog")) == [Example("Once    upon\na time")]


@pytest.mark.parametrize(
    ("ending", "outcome", "split"),
    [
        ("item0=1 item1=0 item2=2 <eos> reward=10 agree", "deal", (1, 0, 2)),
        ("item0=1 item1=3 item2=2 <eos> reward=10 disagree", "disagree", None),
        ("no agreement <eos> reward=no agreement agree", "no_agreement", None),
        ("no agreement <eos> reward=no agreement disagree", "disagree", None),
        ("disconnect <eos> reward=disconnect agree", "disconnect", None),
    ],
)
def test_a_deal_without_tags_has_its_outcome(tmp_path, ending, outcome, split):
    dialogue = "YOU: hi <eos> THEM: <selection>"
    [episode] = corpus_of(tmp_path, f"1 6 3 0 2 2 {dialogue} {ending} 1 2 3 2 2 1").episodes()
    hands = Valuation((1, 3, 2), (6, 0, 2)), Valuation((1, 3, 2), (2, 2, 1))
    assert episode.deal == Deal(*hands, dialogue, outcome, split)


def test_the_real_corpus_has_its_published_counts(data, sparring):
    deals = [
        episode.deal for episode in Corpus(data / "dialogue/dealornodeal/train.txt").episodes()
    ]
    outcomes = Counter(deal.outcome for deal in deals)
    assert outcomes == {"deal": 7882, "disagree": 1179, "no_agreement": 978, "disconnect": 56}
    assert sum(len(deal.dialogue.split()) for deal in deals) == 566_779
    vocabulary = build_vocabulary((Example(deal.dialogue) for deal in deals), least=21)
    assert vocabulary.compile().get_vocab_size() == 461 + 2
    chats = data / "dialogue/conversations/sample_conversations.jsonl"
    stats = json.loads(sparring("dialogue", "stats", chats, "--json")[1])
    assert (stats["episodes"], stats["examples"]) == (6, 42)


def test_stats_count_the_padding(sparring, tmp_path):
    corpus_of(tmp_path, "".join(f"text:{'w ' * n}\tlabels:x\n" for n in (1, 5, 1, 5)))
    stats = json.loads(sparring("dialogue", "stats", "corpus.txt", "--json")[1])
    assert stats["histogram"] == {"1": 2, "2-3": 0, "4-7": 2}
    assert stats["padding"] == pytest.approx(8 / 20)
    assert "sorted, 0%" in sparring("dialogue", "stats", "corpus.txt", "--batch-size=2")[1]


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=80),
    st.sampled_from(["text", "tokens", "labels"]),
    st.integers(30, 200),
)
def test_batches_hold_every_example_padded_and_within_the_budget(lengths, sort_by, budget):
    examples = [Example("a " * text, ("b " * label,)) for text, label in lengths]
    vocabulary, seen = build_vocabulary(examples), []
    for batch in Teacher(examples, vocabulary, max_tokens=budget, sort_by=sort_by):
        assert (batch.label if sort_by == "labels" else batch.text).size <= budget
        for row in batch:
            assert (row.text_length, row.label_length) == lengths[row.index]
            words = vocabulary.compile().decode_tokens(row.text.tolist())
            assert words == ["a"] * row.text_length + [PAD] * (len(words) - row.text_length)
        seen += batch.index.tolist()
    assert sorted(seen) == list(range(len(examples)))


@pytest.fixture
def teacher(tmp_path):
    lengths = np.random.default_rng(0).integers(1, 60, 901)
    corpus = corpus_of(tmp_path, "".join(f"1 {'w ' * n}\t{i}\n" for i, n in enumerate(lengths)))
    return Teacher(corpus, build_vocabulary(corpus), batch_size=50, max_spread=5, sort_by="text")


@pytest.mark.parametrize(("workers", "start"), [(0, None), (1, "fork"), (3, "fork"), (1, "spawn")])
@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.slow
def test_every_example_comes_once_in_each_epoch_on_any_workers(teacher, workers, start):
    loader = DataLoader(
        teacher, batch_size=None, num_workers=workers, multiprocessing_context=start
    )
    epochs = []
    for _ in range(2):
        batches = list(loader)
        labels = [
            teacher.vocabulary.id_to_token(i) for b in batches for i in b.label[:, 0].tolist()
        ]
        assert sorted(map(int, labels)) == list(range(901))
        assert max(np.ptp(batch.text_length) for batch in batches) <= 5
        assert len(batches) == len(loader)
        epochs.append({frozenset(batch.index.tolist()) for batch in batches})
        teacher.reset()
    assert epochs[0] != epochs[1]


@pytest.mark.slow
def test_a_loader_neither_hangs_on_a_shortened_file_nor_leaves_workers_behind(teacher):
    for _ in DataLoader(teacher, batch_size=None, num_workers=2):
        break
    assert not multiprocessing.active_children()
    teacher.examples.path.write_text("1 shorter\tnow\n")
    with pytest.raises(SparringError, match="has changed since it was indexed"):
        list(DataLoader(teacher, batch_size=None, num_workers=1, timeout=30))


def test_a_corpus_is_not_held_in_memory(tmp_path):
    (tmp_path / "big.txt").write_text(f"text:{'word ' * 1000}\tlabels:x\n" * 4000)  # 20 MB
    tracemalloc.start()
    corpus = Corpus(tmp_path / "big.txt")
    last, peak = corpus[-1], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(corpus), last.labels) == (4000, ("x",))
    assert peak < 1_000_000
