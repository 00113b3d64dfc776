"""What self-play does for wide, long and lucky games, and for points."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_selfplay import SETTINGS, play
from toys import Choice, Die, constant, endless, nim, search_start, solve, tree_game

from sparring import CHANCE, Game, Position, load_game, train
from sparring.data import Batch, ReplayBuffer
from sparring.learn.alphazero.defaults import AlphaZeroSettings
from sparring.learn.alphazero.in_flight import GamesInFlight
from sparring.learn.alphazero.log import HORIZON, width_of, with_moves_listed
from sparring.learn.alphazero.window import ReplayWindow
from sparring.native.streams import new_streams
from sparring.nets.mlp.description import MlpModel
from sparring.nets.model import Size
from sparring.rules.afterstates import shows_afterstates
from sparring.rules.compiled import rules_of
from sparring.rules.running import keeps_running_score
from sparring.rules.survey import survey
from sparring.search import search, tuning_for

HALVING = SETTINGS._replace(simulations=16, noise=0.0, wander=0.0, candidates=4)


@pytest.mark.parametrize(
    ("name", "network", "halving", "afterstates"),
    [
        ("go", "spatial", True, False),
        ("chess", "spatial", True, False),
        ("connect-four", "mlp", False, False),
        ("pig", "mlp", False, False),
        ("backgammon", "mlp", True, True),
    ],
)
@pytest.mark.slow
def test_defaults_follow_from_the_game_and_not_its_name(name, network, halving, afterstates):
    game = load_game(name)
    chosen = AlphaZeroSettings.choose(game, 2, {"learner": "alphazero", "minutes": 5})
    assert not game.settings
    assert (chosen.network, chosen.candidates > 0) == (network, halving)
    assert chosen.afterstates == afterstates


def test_a_larger_budget_gets_a_larger_spatial_network():
    asked = [{"learner": "alphazero", "minutes": minutes} for minutes in (1, 10, 600)]
    widths = [AlphaZeroSettings.choose(load_game("go"), 2, each).width for each in asked]
    assert widths[0] < widths[1] < widths[2]


def test_halving_plays_each_move_as_often_as_its_prior_where_all_are_equal():
    game, prior = endless(max_length=1), np.array([0.6, 0.3, 0.1])
    game = replace(game, play=_note_action, max_length=2)
    evaluator = constant(game, np.log(prior))
    examples, _ = play(game, 4000, evaluator=evaluator, settings=HALVING._replace(simulations=3))
    first_actions = game.records(examples.key[examples.mover == 1])["stones"] - 3
    assert np.bincount(first_actions) / len(first_actions) == pytest.approx(prior, abs=0.04)


def _note_action(state, action):
    state.stones += action
    state.seat = 1 - state.seat


def test_halving_values_a_position_by_its_good_moves_and_not_by_all_that_it_tried():
    def worth(value):
        return Choice(
            0, [Die([(value,), Choice(0, [Choice(0, [(value,)] * 2)] * 2)], [0.99, 0.01])]
        )

    game = tree_game(Choice(0, [worth(-0.8), worth(0.5), worth(-0.6)]), seats=1)
    examples, _ = play(game, 60, settings=HALVING._replace(simulations=9, trace=0.0))
    at_the_root = examples[game.records(examples.key)["node"] == 0]
    assert np.median(at_the_root.value) > 0.4
    assert (at_the_root.policy.argmax(axis=1) == 1).all()


def _widening_legal(state, mask):
    for action in range(3 if state.stones else 40):
        mask[len(mask) - 1 - 7 * action] = True


def _narrow_way(state, action):
    """Only one line in 3**12 leads to the wide position."""
    state.stones = state.stones - 1 if action == 999 else -1


def test_examples_list_the_legal_moves_even_where_there_are_more_than_random_play_met():
    game = replace(
        nim(12, most=1000, max_length=13),
        legal=_widening_legal,
        play=_narrow_way,
        result=lambda state, scores: state.stones < 0,
    )
    rules, logits = rules_of(game), 30.0 * (np.arange(1000) == 999)
    assert survey(rules).widest == 3
    window = ReplayWindow(rules, ReplayBuffer(20))
    greedy = SETTINGS._replace(simulations=1, noise=0.0, wander=0.0)
    for evaluator in (constant(game, -logits), constant(game, logits)):
        window.add(play(game, 26, evaluator=evaluator, settings=greedy)[0], keep=20)
    stored = window.buffer.all()
    assert (len(stored), 40 <= width_of(stored) < 50) == (13, True)
    batch = window.batch(stored)
    for row in batch:
        count = 40 if row.observation[0] else 3
        assert row.moves[row.legal].tolist() == sorted(999 - 7 * np.arange(count))


@given(st.lists(st.lists(st.integers(0, 3), min_size=5, max_size=5), min_size=1, max_size=6))
def test_a_window_of_format_1_keeps_every_policy(codes):
    codes = np.array(codes, np.uint16)
    listed, again = with_moves_listed(Batch(policy=codes)), np.zeros_like(codes)
    np.put_along_axis(again, listed.moves.astype(int), listed.policy, axis=1)
    assert again.tolist() == codes.tolist()


def _count(state, action):
    state.stones += 1


def test_a_long_game_is_learned_from_before_it_ends():
    game = replace(endless(max_length=10_000), play=_count)
    games = GamesInFlight(rules_of(game), 2, seed=0)
    examples, counts = play(game, 2 * (HORIZON + 30), self_play=games)
    assert (counts["games"], len(examples), len(games.pending)) == (0, 60, 2 * HORIZON)
    ahead = game.records(examples.later)["stones"] - game.records(examples.key)["stones"]
    assert (ahead == HORIZON).all()


def test_the_later_position_of_a_short_game_is_its_last():
    game = replace(endless(max_length=5), play=_count)
    examples, _ = play(game, 30, slots=3)
    assert set(game.records(examples.later)["stones"]) == {3 + 4}


points = st.tuples(*[st.integers(-500, 500).map(float)] * 2)
trees = st.recursive(
    points,
    lambda inner: st.builds(Choice, st.integers(0, 1), st.lists(inner, min_size=2, max_size=3)),
    max_leaves=20,
)


@given(st.lists(trees, min_size=2, max_size=2))
@settings(max_examples=30)
def test_search_proves_the_most_points_and_does_not_stop_at_a_result_of_one(children):
    root = Choice(0, [(1.0, 0.0), (2.0, 0.0), *map(_opposed, children)])
    game = tree_game(root)
    found = _search(game, constant(game), 500)
    assert found.proven[0]
    assert found.value[0, 0] == solve(root)[0]


def _opposed(node):
    if isinstance(node, tuple):
        return node[0], -node[0]
    return Choice(node.seat, [*map(_opposed, node.children)])


def _search(game, evaluator, simulations):
    roots = Batch(state=[Position.read(game).state], ply=[0], stream=new_streams(1, 1))
    return search(rules_of(game), evaluator, roots, simulations, tuning_for(rules_of(game)))


def test_small_differences_in_points_outweigh_the_prior():
    """The second move is better by a two-hundredth of the range, as the network knows."""
    ends = [Choice(0, [Choice(0, [Choice(0, [(0,), (1000,)])] * 2)] * 2)] * 2
    game = tree_game(Choice(0, ends), seats=1)
    parents = {0: 0, 1: 1, 2: 2}
    for node, children in enumerate(game.initial["children"]):
        parents |= {child: parents[node] for child in children if child > 2 and node in parents}

    def evaluator(seen):
        second = np.array([parents[node] == 2 for node in seen.argmax(axis=1)])
        return constant(game, np.array([1.0, 0, 0, 0, 0, 0]))(seen)[0], 0.01 * second[:, None]

    assert _search(game, evaluator, 5).action[0] == 1


def test_an_afterstates_estimate_stands_in_for_the_outcomes_not_yet_tried():
    root = Choice(0, [Die([(0.8,), (-0.4,), (0.0,), (0.2,)])])
    game = tree_game(root, seats=1)
    model = MlpModel(game, Size(0, 16, 0, afterstates=True))
    weights = model.weights(model.new_module(0))
    weights["after_head.weight"][:], weights["after_head.bias"][:] = 0, np.arctanh(-0.6)
    weights["head.weight"][:], weights["head.bias"][-1] = 0, np.arctanh(-0.6)
    evaluator = model.agent_evaluator(weights)
    assert search_start(game, 1, evaluator).value[0, 0] == pytest.approx(-0.6, abs=1e-5)
    after_one_roll = search_start(game, 2, evaluator, seeds=40).value[:, 0]
    assert len(np.unique(after_one_roll)) == 4
    assert ((after_one_roll > -0.6) & (after_one_roll <= 0.75 * -0.6 + 0.25 * 0.8)).all()
    assert search_start(game, 50, evaluator).value[0, 0] == pytest.approx(solve(root, 1)[0])


def _gamble(state, action):
    state.die = 1 + action


def _roll(state, outcome):
    state.points += 2 * outcome if state.die == 1 else 3 * (outcome == 2)
    state.die, state.turns = 0, state.turns + 1


def _score(state, scores):
    scores[0] = state.points
    return state.turns == 12


def _even_odds(state, odds):
    odds[:] = 1 / 3


def _see_turn(state, seat, out):
    out[state.turns] = 1


def _see_turn_and_die(state, seat, out):
    out[state.turns], out[13 + state.die] = 1, 1


def _either(state, mask):
    mask[:] = True


def gambles(observe):
    """Twelve throws of a die that pays 2 on average, or of one that pays 1. No score is seen."""
    return Game(
        name="gambles",
        state=[("points", np.int16), ("turns", np.int8), ("die", np.int8)],
        seats=1,
        actions=2,
        outcomes=3,
        observation=16,
        max_length=24,
        hidden=False,
        mover=lambda state: CHANCE if state.die else 0,
        legal=_either,
        play=_gamble,
        odds=_even_odds,
        resolve=_roll,
        result=_score,
        observe=observe,
    )


def test_afterstates_are_judged_only_where_the_observation_tells_them_apart():
    assert shows_afterstates(rules_of(gambles(_see_turn_and_die)))
    assert not shows_afterstates(rules_of(gambles(_see_turn)))


def test_points_that_come_only_at_the_end_are_no_running_score():
    assert keeps_running_score(rules_of(load_game("2048")))
    assert not keeps_running_score(rules_of(load_game("backgammon")))


@pytest.mark.parametrize("observe", [_see_turn, _see_turn_and_die])
@pytest.mark.slow
def test_a_running_score_is_added_to_the_points_that_the_network_expects(observe, tmp_path):
    game, work = gambles(observe), {"iterations": 30, "moves": 2000, "batch_size": 128}
    small = {"features": 0, "width": 32, "afterstates": shows_afterstates(rules_of(game))}
    agent = train(game, out=tmp_path, settings=work | small, quiet=True).agent(simulations=8)
    for text, expected in [("", 24), ("1 3 1 3 1 3", 12 + 18), ("2 1 2 1 2 1", 18)]:
        analysis = agent.analyze(text)
        assert (analysis.move, analysis.value) == ("1", pytest.approx(expected, abs=2))
