import json
import math
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ODD_NAME, TINY
from toys import Choice, Die, tree_game

from sparring import train
from sparring.games.loading import new_game
from sparring.play.player import CertainPlayer
from sparring.play.ratings import elo_ratings
from sparring.runs import strength
from sparring.runs.checkpoint import write_weights
from sparring.runs.comparison import compare
from sparring.runs.curves import Series
from sparring.runs.folder import Run
from sparring.runs.plots import draw_run
from sparring.runs.spread import mean_series
from sparring.runs.strength import _estimate, measure_strength

OLD_RUNS = Path(__file__).parent / "runs"


def unwatched(fraction):
    pass


def report(sparring, *arguments):
    code, output, errors = sparring("report", *arguments, "--json")
    assert code == 0, errors
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def run(tic_tac_toe_run, tmp_path):
    """With the networks @1, @10 and @20."""
    run = Run(shutil.copytree(tic_tac_toe_run.run, tmp_path / "run"))
    for iteration in set(run.history.iterations()) - {1, 10, 20}:
        run.history.file(iteration).unlink()
    return run


@pytest.fixture
def variant(tic_tac_toe_run, tmp_path, monkeypatch):
    """Makes a run that has other settings and a given final score, without training it."""
    monkeypatch.chdir(tmp_path)

    def make(name, score=0.5, finished=True, follows=None, game=None, **asked):
        run = Run(name)
        source = Run(tic_tac_toe_run.run)
        record, progress = source.record(), source.progress()
        record.asked |= asked
        record.settings |= asked | (follows or {})
        record.game = record.game.model_copy(update=game)
        progress.evaluation = {"random": {"score": score, "interval": [0, 1]}}
        progress.finished = finished
        run.folder.mkdir()
        run.write_record(record)
        for line in source.metrics():
            run.append_metrics(line | {"seconds": line["seconds"] + len(list(tmp_path.iterdir()))})
        with run.new_checkpoint(progress):
            return run

    return make


def test_an_anchored_rating_has_the_error_of_the_links_that_lead_to_it():
    # With the added draws, 1 takes 75 of 100 from 0, and 2 takes 90 of 100 from 1.
    points = np.array([[0, 24.5, 0], [74.5, 0, 9.5], [0, 89.5, 0]])
    ratings, errors = elo_ratings(points, anchor=0)
    assert ratings == pytest.approx(400 * np.log10([1, 3, 27]))
    variances = np.cumsum([0, 1 / 75 + 1 / 25, 1 / 90 + 1 / 10])  # of log odds
    assert errors == pytest.approx(400 / math.log(10) * np.sqrt(variances))


def test_elo_agrees_with_a_match_between_the_agents_that_it_names(sparring, run):
    run.history.file(10).unlink()
    first, last = report(sparring, "run")[0]["elo"]
    agents = [f"{point['agent']}:0" for point in (last, first)]
    output = sparring("match", "tic-tac-toe", *agents, "--games", 100, "--json")[1]
    won = 100 * json.loads(output)["scores"][0] + 0.5
    assert (first["value"], first["interval"]) == (0, [0, 0])
    assert last["value"] == pytest.approx(400 * math.log10(won / (101 - won)))
    assert 0 < last["interval"][0] < last["value"] < last["interval"][1]
    assert (last["seconds"], last["games"]) == (run.metrics()[-1]["seconds"], 100)


def test_the_report_repeats_and_names_each_network(sparring, run):
    _, printed, _ = sparring("report", "run", "--threads", 1)
    assert sparring("report", "run", "--threads", 2)[1] == printed
    assert "run@10" in printed
    assert "run@10" in (run.folder / "report.html").read_text()
    [axes] = draw_run([], measure_strength(run, unwatched)).axes
    assert [text.get_text() for text in axes.texts] == ["@1", "@10", "@20"]


class Picks(CertainPlayer):
    def __init__(self, action):
        self.action = action

    def act(self, roots):
        return np.full(len(roots), self.action)


def picking(seats, result):
    """Each seat in turn picks 0 or 1. A die of one face keeps random openings away."""

    def node(picks):
        if len(picks) == seats:
            return tuple(result(picks))
        return Choice(len(picks), [node([*picks, pick]) for pick in (0, 1)])

    return tree_game(Die([node([])]), seats)


@pytest.mark.parametrize("seats", [3, 4])
def test_a_game_of_many_seats_is_one_contest(seats):
    game = picking(seats, lambda picks: [0.7 if pick else -0.1 for pick in picks])
    for actions, elo in [((0, 1), 400 * math.log10(100.5 / 0.5)), ((1, 1), 0)]:
        measure, (_, second) = _estimate(game, list(map(Picks, actions)), unwatched, [])
        assert (measure, second.value, second.games) == ("elo", pytest.approx(elo), 100)


@pytest.mark.parametrize("seats", [1, 3])
def test_seats_without_an_opponent_get_their_mean_score(seats):
    game = picking(seats, lambda picks: [0.8 if all(picks) else -0.5] * seats)
    measure, estimates = _estimate(game, [Picks(0), Picks(1)], unwatched, [])
    assert measure == "mean_score"
    assert [each.value for each in estimates] == pytest.approx([0.25, 0.9])


@pytest.mark.parametrize(("reward", "measure"), [("selfish", "elo"), ("prosocial", "mean_score")])
def test_negotiation_has_elo_only_if_it_is_selfish(tmp_path, reward, measure):
    settings = {"reward": reward, "iterations": 2, "moves": 256, "width": 16}
    train("negotiation", out=tmp_path, settings=settings, quiet=True)
    found = measure_strength(Run(tmp_path), unwatched).as_json()
    assert [point["iteration"] for point in found[measure]] == [1, 2]


def test_costly_games_are_fewer_or_none_and_it_says_so(sparring, run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(strength.ElasticJob, "run", lambda job, play, seconds: play(3))
        few = measure_strength(run, unwatched)
    assert [network.estimate.games for network in few.networks] == [12] * 3
    assert "only 3 of 50 openings" in few.notes[0]
    monkeypatch.setattr(strength, "_MATCH_SECONDS", -1)
    [found] = report(sparring, "run")
    assert found["elo"] == []
    assert "take too long" in found["notes"][0]


@pytest.mark.parametrize("damage", ["cut", "not finite"])
def test_a_damaged_network_is_named_and_left_out(sparring, run, damage):
    file, weights = run.history.file(1), run.weights(1)
    write_weights(file, weights | {"centre": np.full_like(weights["centre"], 1234)})
    whole, mark = file.read_bytes(), np.float32(1234).tobytes()
    file.write_bytes(whole[:100] if damage == "cut" else whole.replace(mark, b"\xff" * 4))
    [found] = report(sparring, "run")
    assert [point["iteration"] for point in found["elo"]] == [10, 20]
    assert "000001.safetensors is damaged" in found["notes"][0]


def test_a_network_that_is_pruned_meanwhile_is_not_called_damaged(run, monkeypatch):
    pruned, networks = run.history.file(10), run.networks

    def prune_first(game, iteration):
        pruned.unlink(missing_ok=True)
        return networks(game, iteration)

    monkeypatch.setattr(run, "networks", prune_first)
    strength = measure_strength(run, unwatched)
    assert ([network.iteration for network in strength.networks], strength.notes) == ([1, 20], [])


@pytest.mark.parametrize(
    ("name", "why"), [("format-1", "format 1"), ("format-1-lifetime", "armada-lifetime keeps no")]
)
def test_a_run_without_past_networks_gets_the_rest(sparring, name, why):
    code, printed, _ = sparring("report", OLD_RUNS / name, "--out", ".")
    assert code == 0
    assert why in printed
    assert why in Path("report.html").read_text()


def test_rules_that_are_not_at_hand_can_be_given(sparring):
    rules = new_game("mine.py")
    train(rules, out="run", settings=TINY, quiet=True)
    rules.rename("moved.py")
    assert "no rules file" in report(sparring, "run")[0]["notes"][0]
    assert len(report(sparring, "run", "--game", "moved.py")[0]["elo"]) == 2
    assert "no rules file" in sparring("report", "run", "--game", "mine.py")[2]


def test_a_report_does_not_load_torch(run):
    command = [sys.executable, "-X", "importtime", "-m", "sparring", "report", run.folder]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "@20" in done.stdout
    assert " torch\n" not in done.stderr


def test_seeds_form_a_group_with_students_interval(sparring, variant):
    scores = [0.6, 0.7, 0.95]
    for seed, score in enumerate(scores):
        variant(f"a{seed}", score, seed=seed, width=8)
    variant("b", width=9, follows={"batch_size": 7})
    seeds, alone = report(sparring, "a0", "b", "a1", "a2")
    assert (seeds["label"], alone["label"]) == ("width=8", "width=9")
    assert (seeds["runs"], seeds["files"]) == (["a0", "a1", "a2"], ["report.html", "report.png"])
    radius = 4.302653 * statistics.stdev(scores) / math.sqrt(3)  # from a table, for 2 degrees
    assert seeds["evaluation"]["random"] == {
        "count": 3,
        "mean": pytest.approx(0.75),
        "standard_deviation": pytest.approx(statistics.stdev(scores)),
        "range": [0.6, 0.95],
        "interval": pytest.approx([0.75 - radius, 0.75 + radius]),
    }
    assert alone["evaluation"]["random"]["interval"] is None
    assert "0.750 0.180 0.600 to 0.950 0.302 to 1.198" in " ".join(
        Path("report.html").read_text().split()
    )


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ({}, {"finished": False}, ["tic-tac-toe", "tic-tac-toe, unfinished"]),
        ({}, {"follows": {"iterations": 40, "width": 3}}, ["iterations=20", "iterations=40"]),
        ({"follows": {"width": 2}}, {"follows": {"width": 3}}, ["width=2", "width=3"]),
        ({}, {"learner": "ppo", "follows": {"clip": 0.2}}, ["learner=alphazero", "learner=ppo"]),
        ({}, {"game": {"name": "pig", "options": {"players": 2}}}, ["tic-tac-toe", "pig"]),
        ({"game": {"options": {"n": 1}}}, {"game": {"options": {"n": 2}}}, ["n=1", "n=2"]),
        (
            {"game": {"built_in": False, "code": "aa"}},
            {"game": {"built_in": False, "code": "bb"}},
            ["rules=aa", "rules=bb"],
        ),
    ],
)
def test_a_label_says_what_sets_a_group_apart(variant, first, second, labels):
    groups = compare([variant("a", **first), variant("b", **second)]).groups
    assert [group.label for group in groups] == labels


def test_a_run_counts_once_and_a_repeated_seed_is_pointed_out(variant):
    one, other = variant("a"), variant("b")
    comparison = compare([one, Run(one.folder.resolve()), Run(shutil.copytree("a", "c")), other])
    assert comparison.groups[0].as_json()["runs"] == ["a", "b"]
    assert ["counts once" in note for note in comparison.notes] == [True, True, False]
    assert "seed is repeated" in comparison.notes[-1]


def test_a_mean_curve_covers_only_the_seconds_that_all_seeds_do():
    rising, level = Series([0, 10], [0, 10]), Series([2, 6, 20], [4, 4, 4])
    assert mean_series([rising, level]) == Series([2, 6, 10], [3, 5, 7], [(2, 4), (4, 6), (4, 10)])
    assert mean_series([Series([1], [2]), Series([3], [6])]) == Series([2], [4], [(2, 6)])


def test_names_stay_text(sparring, variant):
    variant("a", game={"name": ODD_NAME})
    variant("<img b", game={"name": r"_$\nothing$"})  # which cannot be drawn as a formula
    report(sparring, "a", "<img b")
    page = Path("report.html").read_text()
    assert page.count("<img") == 1
    assert "&lt;img src=x&gt; &amp; co" in page


def test_a_comparison_replaces_no_file_of_the_users(sparring, run):
    Path("report.png").write_text("mine")
    assert "Sparring did not write it" in sparring("report", "run", "run")[2]
    assert Path("report.png").read_text() == "mine"
