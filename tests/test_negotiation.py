"""The negotiation game, and the experiments on it."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Position, SparringError, load_game, train
from sparring.apps.negotiation.evidence import gather_evidence
from sparring.apps.negotiation.sweep import mean_interval
from sparring.learn.ppo.held_out import new_games
from sparring.rules.compiled import rules_of
from sparring.rules.plain import PlainState
from sparring.runs.folder import Run

SMALL = {"iterations": 1, "moves": 500}


def dealt(pool, utilities, limit=10, **options):
    start = Position.read(load_game("negotiation", **options))
    state = PlainState(start.game.dtype, start.state)
    state.pool, state.utilities, state.limit = pool, utilities, limit
    return Position(start.game, start.state)


def seen(position, seat):
    return rules_of(position.game).observe(position.state[None], seat)[0].tolist()


def triples(most, least=0):
    return st.lists(st.integers(least, most), min_size=3, max_size=3)


def test_deals_have_the_papers_distribution():
    rules = rules_of(load_game("negotiation"))
    games = new_games(rules, 100_000, 0)
    rules.play_chance(games.state, games.ply, games.stream)
    states = rules.game.records(games.state)
    limits = np.bincount(states["limit"], minlength=11) / len(states)
    assert limits == pytest.approx(
        [0] * 4 + [0.111, 0.156, 0.182, 0.182, 0.159, 0.124, 0.087], abs=0.005
    )
    assert np.unique(states["pool"]).tolist() == list(range(6))
    assert np.unique(states["utilities"]).tolist() == list(range(11))
    assert (states["utilities"] * states["pool"][:, None]).sum(axis=2).min() > 0


@given(triples(5, 1), triples(10, 1), triples(10, 1), triples(5), st.integers(0, 3), st.booleans())
def test_rewards_follow_the_papers_formulas(pool, first, second, keep, before, prosocial):
    reward, utilities = "prosocial" if prosocial else "selfish", np.array([first, second])
    position = dealt(pool, utilities, reward=reward, preset="paper")
    for move in ["0 0 0"] * before + [" ".join(map(str, keep)), "accept"]:
        position = position.play(move)
    items = np.array([keep, np.subtract(pool, keep)])[:: -1 if before % 2 else 1]
    gains = (items * utilities).sum(axis=1) * (items.min() >= 0)
    joint, own = gains.sum() / (utilities.max(axis=0) @ pool), gains / (utilities @ pool)
    assert position.scores == pytest.approx(2 * (np.full(2, joint) if prosocial else own) - 1)
    expected = [joint, *own, int(items.min() >= 0), before + 2]
    assert rules_of(position.game).measure(position.state[None])[0] == pytest.approx(expected)


def test_time_runs_out_and_an_opening_acceptance_is_worth_nothing():
    position = dealt([1, 1, 1], [[1] * 3] * 2, limit=4)
    for _ in range(4):
        assert not position.over
        position = position.play("1 0 0")
    assert (position.over, position.scores) == (True, [-1, -1])
    assert dealt([1, 1, 1], [[1] * 3] * 2, preset="paper").play("accept").scores == [-1, -1]
    assert Position.read(load_game("negotiation", turns=2), "7; 0 0 0; 0 0 0").over


@pytest.mark.parametrize("channel", ["proposal", "linguistic", "both", "none"])
@given(
    triples(10, 1), triples(4), st.text("bcdefghijk", min_size=1, max_size=6), st.integers(4, 10)
)
def test_only_an_open_channel_reaches_the_partner(channel, utilities, keep, message, limit):
    def view(theirs=(1, 1, 1), keep=(5, 5, 5), message="", limit=10):
        position = dealt([5, 5, 5], [theirs, [2, 3, 4]], limit, channel=channel)
        position = position.play(f"keep {' '.join(map(str, keep))} say {message}")
        return seen(position, 1), position.turn.legal.tolist(), str(position)

    assert view(theirs=utilities, limit=limit) == view()
    assert (view(keep=keep) == view()) == (channel in ("linguistic", "none"))
    assert (view(message=message) == view()) == (channel in ("proposal", "none"))


def test_the_papers_preset_has_no_turn_counter():
    for preset, alike in [("paper", True), ("default", False)]:
        first = dealt([1, 1, 1], [[1] * 3] * 2, preset=preset).play("1 0 0")
        assert (seen(first, 1) == seen(first.play("0 0 0").play("1 0 0"), 1)) == alike


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("accept", "nothing to accept"),
        ("keep 2 0 0", "the pool holds only 1 2 3"),
        ("1 2", "as in 'keep 1 2 3 say aaaaaa'"),
        ("1 2 3 say z", "up to 6 letters from a to k"),
    ],
)
def test_a_wrong_move_is_explained(move, cause):
    with pytest.raises(SparringError, match=cause):
        dealt([1, 2, 3], [[1] * 3] * 2).play(move)


@pytest.mark.parametrize(
    ("assignment", "valid"),
    [
        ("channel=words", "'proposal', 'linguistic', 'both' or 'none'"),
        ("chanel=none", "Did you mean 'channel'"),
        ("symbols=1", "proposal, none"),
        ("turns=1", "2 to 100"),
        ("learner=alphazero", "search cannot play negotiation: it has hidden information"),
        ("simulations=5", "Choose from: batch_size, blocks, clip"),
        ("entropy.mesage=0", "accept, message, proposal"),
    ],
)
def test_a_wrong_option_lists_the_valid_ones(sparring, assignment, valid):
    code, _, errors = sparring("train", "negotiation", "--set", assignment)
    assert code == 2
    assert valid in errors


@pytest.fixture(scope="module")
def talkers(tmp_path_factory):
    settings = {"channel": "linguistic", "iterations": 100}
    return train("negotiation", out=tmp_path_factory.mktemp("talk"), settings=settings, quiet=True)


@pytest.mark.slow
def test_a_language_emerges_and_the_report_shows_it(sparring, talkers):
    code, output, _ = sparring("report", talkers.run, "--json")
    report = json.loads(output)
    assert code == 0
    assert report["joint_share"] == pytest.approx(talkers.evaluation["joint_share"], abs=0.005)
    assert report["joint_share"] > max(0.93, report["scrambled_joint_share"] + 0.05)
    assert report["probes"][0]["error"] < 0.8 * report["probes"][0]["baseline_error"]
    assert np.sum(report["symbols"][0], axis=1).tolist() == [20_000] * 6
    page = (talkers.run / "report.html").read_text()
    assert page.count("data:image/png") == 2
    assert "Seat 0: keep" in page


def test_a_closed_channel_gives_no_evidence(tmp_path):
    training = train("negotiation", out=tmp_path, settings=SMALL | {"channel": "none"}, quiet=True)
    evidence = gather_evidence(training.agent().player, 1000)
    assert evidence.scrambled_joint_share == evidence.joint_share
    assert (evidence.probes, evidence.symbols) == ([], [])


def test_a_person_negotiates_without_seeing_what_is_hidden(sparring, talkers):
    typed = "what\nhint\naccept\n"
    code, output, _ = sparring("play", talkers.run, "--seat", 1, "--save", "game.txt", typed=typed)
    during, after = output.split("Seat 0's utilities")
    assert code == 0
    assert "(hidden)" in during
    assert "They say" in during
    assert "plays" not in during
    assert "of the best" in after
    assert Position.read(talkers.game, Path("game.txt").read_text()).over


@pytest.mark.slow
def test_the_papers_preset_trains_its_own_kind_of_network(tmp_path):
    settings = {"preset": "paper", "iterations": 2, "moves": 6000}
    training = train("negotiation", out=tmp_path, settings=settings, quiet=True)
    names = Run(tmp_path).weights()
    assert {"seats.0.decoder.cell.weight_hh", "seats.1.encoders.0.lstm.weight_hh_l0"} <= set(names)
    assert training.evaluation["joint_share"] > 0.4  # random play: under 0.1


@pytest.mark.slow
def test_the_grid_has_every_cell_and_a_plot(sparring, tmp_path):
    command = ("negotiation", "grid", "--seeds", 2, "--set", "iterations=1", "--set", "moves=200")
    code, table, _ = sparring(*command)
    cells = [json.loads(line) for line in sparring(*command, "--json")[1].splitlines()]
    assert code == 0
    assert len({(cell["reward"], cell["channel"]) for cell in cells}) == 8
    assert all(f"{cell['mean']:.3f} ±" in table for cell in cells)
    assert (tmp_path / "runs/negotiation-grid/grid.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("count", "quantile"), [(2, 12.706), (3, 4.303), (20, 2.093)])
def test_intervals_match_students_table(count, quantile):
    values = np.arange(count, dtype=float)
    radius = mean_interval(values.tolist())[1] - values.mean()
    assert radius == pytest.approx(quantile * values.std(ddof=1) / math.sqrt(count), rel=1e-3)
