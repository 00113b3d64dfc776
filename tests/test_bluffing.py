"""Networks and search where something is hidden."""

from collections import Counter

import numpy as np
import pytest
from bluffs import (
    FORGETFUL_KUHN,
    KUHN,
    ROCK_PAPER_SCISSORS,
    STAKES_EQUILIBRIUM,
    UNDECLARED_KUHN,
    by_shuffling,
    dealt_kuhn,
)

from sparring import Agent, Position, SparringError, exploit, load_game, match, train
from sparring.learn.choosing import choose_learner
from sparring.learn.loop import fit
from sparring.learn.mmd.sampled_tree import grow_tree
from sparring.play.inferring import InferringPlayer
from sparring.play.network import NetworkPlayer
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of
from sparring.rules.knowledge import evidence_of
from sparring.rules.worlds import sample_worlds
from sparring.runs.folder import Run

SMALL = {"solve": False, "width": 32, "moves": 600, "iterations": 10}


@pytest.mark.parametrize(
    ("name", "asked", "learner"),
    [
        ("leduc-poker", {"minutes": 1}, "cfr"),
        ("leduc-poker", {"solve": "false"}, "mmd"),
        ("leduc-poker", {"width": 32}, "mmd"),
        ("leduc-poker", {"entropy": 0.1}, "ppo"),
        ("goofspiel", {}, "mmd"),
        ("hearts", {}, "mmd"),
        ("negotiation", {}, "ppo"),
        ("tic-tac-toe", {}, "alphazero"),
    ],
)
def test_the_learner_follows_from_the_game_and_the_settings(name, asked, learner):
    assert choose_learner(load_game(name), asked) == learner


def test_contradicting_settings_are_refused():
    with pytest.raises(SparringError, match="contradict"):
        choose_learner(KUHN, {"learner": "ppo", "solve": True})


def test_a_network_finds_the_mixture_of_rock_paper_scissors(tmp_path):
    agent = train(ROCK_PAPER_SCISSORS, out=tmp_path, settings=SMALL, quiet=True).agent()
    for line in ("", "rock"):
        assert agent.analyze(line).policy == pytest.approx(STAKES_EQUILIBRIUM, abs=0.02)


@pytest.mark.slow
def test_a_network_with_a_memory_solves_kuhn_poker_without_seeing_the_bets(tmp_path):
    settings = SMALL | {"moves": 3000}
    done = train(FORGETFUL_KUHN, out=tmp_path, settings=settings, quiet=True)
    assert Run(tmp_path).record().settings["memory"]
    found = exploit(tmp_path, game=FORGETFUL_KUHN, quiet=True)
    assert found.exploitability == pytest.approx(done.evaluation["exploitability"], abs=1e-5)
    assert (found.exploitability < 0.02, found.value) == (True, pytest.approx(-1 / 18, abs=0.02))
    assert (
        done.agent().analyze("J Q pass").policy["bet"]
        < 0.1
        < done.agent().analyze("J Q bet").policy["bet"]
    )


def uniform(observations):
    return np.zeros((len(observations), 3), np.float32), np.zeros(
        (len(observations), 2), np.float32
    )


@pytest.mark.parametrize(("games", "tolerance"), [(1e7, 1e-6), (300, 0.05)])
def test_a_sampled_tree_weighs_its_endings_without_bias(games, tolerance):
    rules, random, totals = rules_of(load_game("leduc-poker")), np.random.default_rng(0), []
    for _ in range(1 if games > 1000 else 100):
        levels = grow_tree(rules, uniform, games, 0.3, random, lambda: None)
        ends = [nodes[nodes.mover == OVER] for nodes in levels]
        totals.append(
            sum(each.weight @ np.c_[np.ones(len(each)), each.scores[:, 0]] for each in ends)
        )
    # OpenSpiel's `expected_game_score` of uniform play
    assert np.mean(totals, axis=0) == pytest.approx([1, -0.078125], abs=tolerance)


@pytest.mark.parametrize(
    "game",
    [KUHN, UNDECLARED_KUHN, dealt_kuhn(by_shuffling)],
    ids=["declared", "undeclared", "dealt"],
)
def test_worlds_hold_each_possible_card_equally_often(game):
    start = Position.read(game)
    dealt = start.after(7) if game.deal else start.after(1, 2)
    own = int(dealt.plain().cards[1])
    worlds = sample_worlds(
        rules_of(game), evidence_of(rules_of(game), dealt.after(1).history, 1), 2000, 0
    )
    now = game.records(worlds.states[np.arange(len(worlds)), worlds.ply])
    assert (now["cards"][:, 1] == own).all() and (now["bets"][:, 0] == 1).all()
    shares = {card: count / 2000 for card, count in Counter(now["cards"][:, 0].tolist()).items()}
    assert shares == pytest.approx({card: 0.5 for card in range(3) if card != own}, abs=0.06)


def hand_of_hearts(plies, seed):
    game, random = load_game("hearts"), np.random.default_rng(seed)
    position = Position.read(game).after(seed)
    while position.ply < plies:
        position = position.after(int(random.choice(np.flatnonzero(position.turn.legal[0]))))
    return position


@pytest.mark.parametrize(("plies", "seed"), [(1, 0), (20, 1), (35, 2), (48, 3)])
def test_worlds_of_hearts_agree_with_all_that_the_seat_has_seen(plies, seed):
    position = hand_of_hearts(plies, seed)
    game, seat, truth = position.game, position.mover, position.plain()
    worlds = sample_worlds(
        rules_of(game), evidence_of(rules_of(game), position.history, seat), 50, 0
    )
    hands = game.records(worlds.states[:, -1])["hands"]
    assert len(np.unique(hands, axis=0)) > 1
    assert (hands[:, seat] == truth.hands[seat]).all()
    assert (np.bitwise_or.reduce(hands, axis=1) == np.bitwise_or.reduce(truth.hands)).all()
    assert (np.bitwise_count(hands) == np.bitwise_count(truth.hands)).all()
    for other, suit in np.argwhere(truth.voids):
        assert not (hands[:, other] >> 13 * suit & 0x1FFF).any()


def test_search_does_not_depend_on_the_secrets():
    agent = Agent("leduc-poker", simulations=200)
    lines = [f"{theirs} Qs raise call Kh raise" for theirs in ("Js", "Jh", "Qh", "Ks")]
    first, *others = (agent.analyze(line) for line in lines)
    assert others == [first] * 3
    assert agent.analyze("Js Ks raise call Kh raise").value > first.value + 3
    bids = Agent(load_game("goofspiel", cards=4), simulations=100)
    assert len({repr(bids.analyze(f"4 {bid}")) for bid in "1234"}) == 1


def test_search_believes_what_the_policy_would_have_done():
    def bets_only(card):
        def network(seen):
            logits = np.c_[
                np.zeros(len(seen)), np.where(seen[:, card], 9, -9) * ~seen[:, 3:].any(axis=1)
            ]
            return logits.astype(np.float32), np.zeros((len(seen), 2), np.float32)

        return Agent(KUHN, InferringPlayer(KUHN, NetworkPlayer(KUHN, [network]), 400))

    assert bets_only(card=2).analyze("J Q bet").policy["pass"] > 0.95
    assert bets_only(card=0).analyze("K Q bet").policy["bet"] > 0.95


def test_mcts_is_a_baseline_for_hidden_games():
    assert match("leduc-poker", ["mcts:100", "random"], 600).intervals[0][0] > 0.3


@pytest.mark.slow
def test_a_large_game_gets_a_lower_bound_from_a_trained_response(tmp_path, monkeypatch):
    """An untaught network plays Goofspiel at random, and bidding the prize beats that."""
    train(
        "goofspiel",
        out=tmp_path,
        settings=SMALL | {"iterations": 1, "learning_rate": 0},
        quiet=True,
    )

    def with_fixed_work(task, run, settings, *rest):
        return fit(task, run, settings | {"iterations": 6}, *rest)

    monkeypatch.setattr("sparring.learn.exploit.fit", with_fixed_work)
    found = exploit(tmp_path, minutes=0.1, quiet=True)
    assert not found.exact
    assert 0.1 < found.interval[0] < found.exploitability < found.interval[1] <= 1.2


@pytest.mark.slow
def test_ppo_does_not_forget_the_lines_that_self_play_leaves(tmp_path):
    done = train(
        "tic-tac-toe", out=tmp_path, settings={"learner": "ppo", "iterations": 30}, quiet=True
    )
    assert match("tic-tac-toe", [done.agent(0), "random"], 1000).scores[0] > 0.8
