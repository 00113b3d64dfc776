"""The game's tree, exploitability, and CFR, against known values and OpenSpiel."""

import json
from collections import Counter
from dataclasses import replace

import pytest
from bluffs import (
    KUHN,
    ROCK_PAPER_SCISSORS,
    STAKES_EQUILIBRIUM,
    UNDECLARED_KUHN,
    by_drawing_again,
    by_shuffling,
    dealt_kuhn,
)
from spiel import spiel_exploitability

from sparring import Agent, GymEnv, Position, SparringError, exploit, load_game, match, solve, train
from sparring.play.exploitability import exploitation_of, policy_of
from sparring.play.player import RandomPlayer
from sparring.rules import random_below, random_fraction
from sparring.rules.compiled import rules_of
from sparring.rules.dealing import all_deals
from sparring.rules.game_tree import game_tree, is_walkable
from sparring.runs.curves import curves
from sparring.runs.folder import Run


@pytest.fixture(scope="module")
def leduc(tmp_path_factory):
    return train("leduc-poker", out=tmp_path_factory.mktemp("runs") / "leduc", quiet=True)


@pytest.mark.parametrize(
    ("name", "states", "uniform"),
    [("leduc-poker", 936, 2.373611), ("liars-dice", 24_576, 0.780744)],
)
def test_the_tree_has_the_published_size_and_uniform_exploitability(name, states, uniform):
    game = load_game(name)
    tree = game_tree(rules_of(game))
    found = exploitation_of(tree, policy_of(tree, game, RandomPlayer(game)))
    assert (len(tree.examples), found.exploitability) == (states, pytest.approx(uniform, abs=1e-6))
    assert is_walkable(rules_of(game), 1.5 * tree.positions)
    assert not is_walkable(rules_of(game), 0.6 * tree.positions)


@pytest.mark.parametrize(
    "game",
    [KUHN, UNDECLARED_KUHN, dealt_kuhn(by_shuffling), dealt_kuhn(by_drawing_again, hidden=True)],
    ids=["declared", "undeclared", "shuffled", "drawn again"],
)
def test_kuhn_poker_is_solved_however_it_is_written(game, tmp_path):
    found = solve(game, tmp_path, quiet=True).evaluation
    assert found["value"] == pytest.approx(-1 / 18, abs=1e-4)
    assert found["exploitability"] < 1e-4


def test_kuhn_pokers_second_seat_has_its_one_equilibrium(tmp_path):
    agent = solve(KUHN, tmp_path, quiet=True).agent()
    bets = {"Q J pass": 1 / 3, "Q J bet": 0, "J Q pass": 0, "J Q bet": 1 / 3, "J K bet": 1}
    assert {line: agent.analyze(line).policy["bet"] for line in bets} == pytest.approx(
        bets, abs=0.01
    )
    assert agent.analyze("J K bet").value == pytest.approx(2, abs=0.01)
    # As a position in a game's own notation would be.
    unrecorded = replace(Position.read(KUHN, "J Q bet"), history=None)
    assert agent.analyze(unrecorded) == agent.analyze("K Q bet")


def test_an_agent_plays_its_mixture_and_a_seed_repeats_it(tmp_path):
    game = ROCK_PAPER_SCISSORS
    solve(game, tmp_path, quiet=True)
    agent, again, other = (Agent.load(tmp_path, game=game, seed=seed) for seed in (1, 1, 2))
    assert agent.analyze("paper").policy == pytest.approx(STAKES_EQUILIBRIUM, abs=0.002)
    moves = [agent.move() for _ in range(1200)]
    shares = {move: count / len(moves) for move, count in Counter(moves).items()}
    assert shares == pytest.approx(STAKES_EQUILIBRIUM, abs=0.045)
    assert moves[:30] == [again.move() for _ in range(30)] != [other.move() for _ in range(30)]
    low, high = match(game, [agent, lambda position: "paper"], games=2000).intervals[0]
    assert -0.25 < low < 0 < high


def test_train_solves_leduc_and_openspiel_agrees(leduc, sparring):
    assert Run(leduc.run).record().settings["learner"] == "cfr"
    assert leduc.evaluation["value"] == pytest.approx(-0.085606, abs=3e-4)
    found = json.loads(sparring("exploit", leduc.run, "--json")[1])
    assert (found["exact"], found["exploitability"] < 0.001) == (True, True)
    early = f"{leduc.run}@1"
    assert exploit(early, quiet=True).exploitability > 0.01
    for run in (leduc.run, early):
        ours = exploit(run, quiet=True).exploitability
        assert ours == pytest.approx(spiel_exploitability(Agent.load(run)), abs=1e-6)
    [curve] = [each for each in curves(Run(leduc.run).metrics()) if each.title == "Exploitability"]
    assert curve.series["exploitability"].values[-1] == leduc.evaluation["exploitability"]


def test_a_solved_run_is_a_run_like_any_other(leduc, sparring):
    typed = "call\n" * 4
    games = {
        sparring("play", leduc.run, "--seed", seed, typed=typed)[1] for seed in (0, 0, 1, 2, 3)
    }
    assert 1 < len(games) <= 4
    assert all("Seat 1 plays" in game for game in games)
    assert sparring("record", leduc.run, "--games", 5)[0] == sparring("report", leduc.run)[0] == 0
    assert "already finished" in sparring("solve", "leduc-poker", "--out", leduc.run)[2]
    assert "solve=false" in sparring("export", leduc.run, "leduc.onnx")[2]
    assert match("leduc-poker", [leduc.run, "random"], 2000).intervals[0][0] > 0.4
    env = GymEnv("leduc-poker", leduc.run, seat=1)
    env.reset(seed=0)
    assert len(env.position.history) == env.position.ply == 3


def test_solving_in_two_sittings_gives_the_same_table(tmp_path):
    for name, budgets in {"once": [3], "twice": [1, 3]}.items():
        for iterations in budgets:
            solve(
                KUHN, tmp_path / name, settings={"iterations": iterations, "target": 0}, quiet=True
            )
    once, twice = (Run(tmp_path / name).weights() for name in ("once", "twice"))
    assert once["probabilities"].tolist() == twice["probabilities"].tolist()


def test_an_open_game_is_solved_off_the_best_line_too(tmp_path):
    solved = solve("tic-tac-toe", tmp_path, quiet=True)
    assert solved.positions == 549_946
    assert solved.evaluation == pytest.approx({"exploitability": 0, "value": 0}, abs=1e-9)
    assert [solved.agent().move(line) for line in ("1425", "142", "1")] == ["3", "3", "5"]


def _two_dice(state, stream):
    state.cards[0] = (
        random_below(stream, 6) + random_below(stream, 6) if random_below(stream, 4) else 20
    )
    state.dealt = 2


def _any_fraction(state, stream):
    state.cards[int(random_fraction(stream) < 0.3)] = 1
    state.dealt = 2


def test_a_deal_is_listed_with_its_exact_odds():
    rules = rules_of(game := dealt_kuhn(_two_dice))
    deals = all_deals(rules, rules.starts(2), most=1000)
    wanted = {total: 0.75 * (6 - abs(total - 5)) / 36 for total in range(11)} | {20: 0.25}
    for parent in range(2):
        own = deals[deals.parent == parent]
        totals = game.records(own.state)["cards"][:, 0].tolist()
        assert dict(zip(totals, own.chance, strict=True)) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("game", "cause"),
    [
        ("goofspiel", r"about 10\^(29|30) positions"),  # 13! cubed games
        ("hearts", "two seats whose results are opposed"),
        ("negotiation", "results with different sums"),
        (dealt_kuhn(_any_fraction), "random_fraction"),
    ],
    ids=str,
)
def test_what_cannot_be_solved_is_refused_with_the_reason(game, cause, tmp_path):
    with pytest.raises(SparringError, match=cause):
        solve(game, tmp_path / "run", quiet=True)
    assert not (tmp_path / "run").exists()
