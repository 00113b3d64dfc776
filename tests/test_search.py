"""Search on games solved on paper."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import (
    DRAW,
    LOSS,
    WIN,
    Choice,
    Die,
    constant,
    endless,
    nim,
    search_start,
    solve,
    tree_game,
)

from sparring import Agent, SparringError, load_game


def test_a_seat_that_moves_twice_keeps_its_point_of_view():
    [result] = search_start(tree_game(Choice(0, [DRAW, Choice(0, [LOSS, WIN])])))
    assert (result.action, result.value.tolist(), result.proven) == (1, [1, -1], True)


def test_each_of_three_seats_plays_for_itself():
    after_a, after_b = Choice(1, [(1, 0, 0), (0, 1, 0)]), Choice(1, [(0.6, 0.4, 0), (0, 0, 1)])
    [result] = search_start(tree_game(Choice(0, [after_a, after_b, (0.3, 0.3, 0.4)]), seats=3))
    assert result.action == 1
    assert result.value == pytest.approx([0.6, 0.4, 0])


@pytest.mark.parametrize(("six", "otherwise", "action"), [(WIN, LOSS, 0), (LOSS, WIN, 1)])
def test_a_die_is_taken_only_if_it_pays_under_every_seed(six, otherwise, action):
    game = tree_game(Choice(0, [DRAW, Die([otherwise] * 5 + [six])]))
    results = search_start(game, simulations=30, seeds=200)
    assert (results.action == action).all()
    assert results.value[:, 0] == pytest.approx(action * 2 / 3)


def test_the_first_outcome_drawn_follows_the_odds():
    game = tree_game(Choice(0, [Die([WIN, LOSS], odds=[0.8, 0.2])]))
    # One simulation: the mean of the root's estimate, 0, and one outcome.
    assert search_start(game, 1, seeds=4000).value[:, 0].mean() == pytest.approx(0.3, abs=0.02)


def trees(depth):
    leaf = st.sampled_from([WIN, DRAW, LOSS, (0.5, -0.5), (-0.25, 0.25)])
    if not depth:
        return leaf
    children = st.lists(trees(depth - 1), min_size=1, max_size=3)
    return leaf | st.builds(Choice, st.integers(0, 1), children) | st.builds(Die, children)


@given(
    st.lists(trees(2), min_size=1, max_size=4), st.integers(0, 1), st.floats(-1, 1), st.booleans()
)
def test_any_small_tree_is_solved_exactly_whatever_the_network_says(options, seat, bias, lookahead):
    root = Choice(seat, options)
    game = tree_game(root)
    [result] = search_start(game, 1000, constant(game, value=bias), lookahead=lookahead)
    assert result.proven
    assert result.value == pytest.approx(solve(root), abs=1e-6)
    assert solve(options[result.action]) == pytest.approx(solve(root), abs=1e-6)
    assert result.policy.sum() == pytest.approx(1)


@pytest.mark.parametrize("lookahead", [False, True])
def test_a_win_in_one_is_played_although_the_network_rules_it_out(lookahead):
    game = load_game("connect-four")
    evaluator = constant(game, logits=[-50, 0, 0, 0, 0, 0, 0])
    [result] = search_start(game, 1, evaluator, position="121212", lookahead=lookahead)
    assert (result.action, result.proven) == (0, True)


def test_a_sure_draw_is_preferred_to_a_move_that_was_never_looked_at():
    game = tree_game(Choice(0, [DRAW, Choice(1, [LOSS])]))
    [result] = search_start(game, 1, constant(game, value=0.05))
    assert result.action == 0


def test_a_lost_game_is_made_to_last():
    [result] = search_start(tree_game(Choice(0, [LOSS, Choice(1, [Choice(0, [LOSS])]), LOSS])))
    assert result.action == 1


def test_a_proven_draw_takes_no_more_simulations():
    [result] = search_start(tree_game(Choice(0, [DRAW, Choice(1, [LOSS, WIN]), DRAW])))
    assert (result.proven, result.simulations) == (True, 4)
    assert result.policy[:3].tolist() == [0.5, 0, 0.5]


def test_a_game_without_an_end_runs_every_simulation():
    [result] = search_start(endless(max_length=1000), 10_000)
    assert (result.simulations, result.proven) == (10_000, False)


def test_the_length_limit_is_a_draw():
    game = endless(max_length=3)
    [result] = search_start(game, evaluator=constant(game, value=0.9))
    assert (result.value.tolist(), result.proven) == ([0, 0], True)


def test_a_forced_line_of_5000_plies():
    [result] = search_start(nim(5000, most=1), 10_000)
    assert (result.value.tolist(), result.proven) == ([-1, 1], True)


def test_the_network_is_not_asked_about_forced_moves():
    def refuse(observations):
        raise AssertionError

    [result] = search_start(nim(9, most=1), 1, refuse)
    assert (result.value.tolist(), result.proven) == ([1, -1], True)


def test_trees_grow_for_a_wide_game():
    [result] = search_start(nim(10_000, most=500), 300)
    assert result.simulations == 300
    assert result.policy.sum() == pytest.approx(1)


@pytest.mark.parametrize("simulations", [0, 20])
@pytest.mark.parametrize("size", [1e4, np.inf])
def test_the_policy_is_legal_although_the_network_wants_only_illegal_moves(simulations, size):
    game = load_game("connect-four")
    logits = np.where(np.arange(7) == 3, size, -size)
    [result] = search_start(game, simulations, constant(game, logits), position="444444")
    assert result.action != 3
    assert result.policy[3] == 0
    assert result.policy.sum() == pytest.approx(1)


@pytest.mark.parametrize("fault", [{"logits": np.nan}, {"value": np.nan}])
def test_nan_from_the_network_is_named(fault):
    game = load_game("connect-four")
    with pytest.raises(SparringError, match="network's output is NaN"):
        search_start(game, evaluator=constant(game, **fault))


def test_the_network_is_asked_only_about_live_positions_and_once_each():
    game, asked = nim(12), []

    def evaluator(observations):
        asked.extend(observations.argmax(axis=1).tolist())
        return constant(game)(observations)

    search_start(game, 500, evaluator)
    assert 0 not in asked
    assert max(map(asked.count, asked)) <= 2  # with either seat to move


def test_random_games_guide_a_search_to_a_forced_win():
    analysis = Agent("connect-four", simulations=2000).analyze("4455")
    assert analysis.move in {"3", "6"}
    assert (analysis.value, analysis.proven) == (1, True)


def test_proofs_agree_with_a_solver(data):
    lines = [
        line.split() for line in (data / "connect-four/Test_L3_R1.txt").read_text().splitlines()
    ]
    analyses = Agent("connect-four", simulations=2000).analyze_all(line[0] for line in lines)
    proven = [(a, scores) for a, (_, *scores) in zip(analyses, lines, strict=True) if a.proven]
    assert len(proven) > 900
    for analysis, scores in proven:
        best = np.sign(max(int(score) for score in scores if score != "x"))
        assert analysis.value == np.sign(int(scores[int(analysis.move) - 1])) == best
