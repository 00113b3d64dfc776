"""Matches credit the right agent, and say how much they prove."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import TINY
from toys import DRAW, LOSS, WIN, Choice, Die, dealt_nim, nim, tree_game

from sparring import Agent, SparringError, load_game, match, train
from sparring.data import Batch
from sparring.native.streams import new_streams
from sparring.play.matches import play_match
from sparring.play.player import RandomPlayer, as_player
from sparring.play.ratings import elo_ratings
from sparring.play.rollouts import play_games
from sparring.play.seating import Seating
from sparring.rules.compiled import rules_of


class PerfectNim:
    def act(self, roots):
        return np.maximum(roots.state.view(np.int32)[:, 0] % 4 - 1, 0)


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, roots):
        return np.full(len(roots), self.action)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_perfect_player_is_credited_with_every_won_position(seat):
    states = [rules_of(nim(stones, seat)).start for stones in range(1, 30) if stones % 4]
    count, game = len(states), nim(30)
    starts = Batch(
        state=states,
        ply=[0] * count,
        seating=[[seat, 1 - seat]] * count,
        opening=np.zeros((count, 0), int),
        dice=new_streams(count, 0),
        stream=new_streams(count, 1),
    )
    seating = Seating(game, [as_player(game, PerfectNim()), RandomPlayer(game)])
    played = play_games(rules_of(game), seating.decide, starts)
    assert (played.scores[:, seat] == 1).all()


def test_swapping_the_agents_swaps_the_tally():
    scores = match(nim(30), [PerfectNim(), Always(0)]).scores
    assert scores[0] > 0.9
    assert match(nim(30), [Always(0), PerfectNim()]).scores == scores[::-1]


def test_three_agents_take_every_seat():
    game = tree_game(Choice(0, [(-1, 1, 0), (1, -1, 0)]), seats=3)
    result = match(game, [Always(1), Always(0), Always(0)], games=4)
    assert result.games == 6
    assert result.scores == pytest.approx([2.5 / 3, 0.5 / 3, 1.5 / 3])


def test_a_hundred_games_differ_and_an_agent_draws_level_with_itself(connect_four_run):
    agent = connect_four_run.agent(simulations=20)
    result = match("connect-four", [agent, agent], games=100)
    assert (result.scores, result.games) == ([0.5, 0.5], 100)
    assert 45 <= result.distinct <= 50
    low, high = result.intervals[0]
    assert 0.403 < low < 0.42 and 0.58 < high < 0.597  # Wilson's for 50 of 100, less for draws


def test_repeats_of_one_game_do_not_narrow_the_interval(tic_tac_toe_run):
    agent = tic_tac_toe_run.agent(simulations=0)
    low, high = match("tic-tac-toe", [agent, agent], games=10_000).intervals[0]
    assert high - low > 0.1


def test_dice_follow_their_odds_and_every_game_is_evidence():
    game = tree_game(Choice(0, [Die([(1,), (-1,)], odds=[0.3, 0.7])]), seats=1)
    result = match(game, ["random"], games=4000)
    low, high = result.intervals[0]
    assert low < 0.3 < high < low + 0.03


def test_search_beats_random_play_after_a_deal():
    game = dealt_nim()
    assert match(game, [Agent(game, simulations=300), "random"]).scores[0] > 0.8


def test_an_agent_for_another_game_is_refused():
    with pytest.raises(SparringError, match=r"plays Game..tic-tac-toe"):
        match("connect-four", [Agent("tic-tac-toe"), "random"])


def test_an_illegal_move_is_an_error_and_not_a_loss():
    with pytest.raises(SparringError, match="illegal move"):
        match(tree_game(Choice(0, [WIN, DRAW, LOSS])), [Always(4), Always(0)])


def test_elo_recovers_the_strengths_that_made_the_results():
    strengths = np.array([-250.0, 50, 200])
    expected = 1 / (1 + 10 ** ((strengths - strengths[:, None]) / 400))
    ratings, _ = elo_ratings(100_000 * expected * (1 - np.eye(3)))
    assert ratings == pytest.approx(strengths, abs=0.1)


def test_elo_intervals_hold_the_truth_19_times_in_20():
    random, strengths = np.random.default_rng(0), np.array([-150.0, 0, 50, 100])
    expected, held = 1 / (1 + 10 ** ((strengths - strengths[:, None]) / 400)), []
    for _ in range(500):
        wins = np.triu(random.binomial(60, expected), 1)
        ratings, errors = elo_ratings(wins + np.tril(60 - wins.T, -1))
        held.append(abs(ratings - strengths) < 1.96 * errors)
    assert np.mean(held) == pytest.approx(0.95, abs=0.02)


def test_more_agents_than_seats_all_meet_and_are_rated():
    result = match("connect-four", ["mcts:30", "random", "mcts:1000"], games=40)
    assert result.games == 120
    assert sum(result.scores) == pytest.approx(1.5)
    assert np.argsort(result.elo).tolist() == [1, 0, 2]
    assert result.elo_intervals[1][1] < result.elo[0] < result.elo_intervals[2][0]


def test_intervals_of_graded_results_hold_the_truth_and_are_no_wider_than_students():
    results, odds = np.array([0.1, 0.15, 0.2, 0.3]), np.array([0.3, 0.4, 0.2, 0.1])
    game = tree_game(Choice(0, [Die([(each,) for each in results], odds=list(odds))]), seats=1)
    scores = (1 + results) / 2
    truth, deviation = scores @ odds, np.sqrt(np.cov(scores, aweights=odds, ddof=0))
    lows, highs = np.array([match(game, ["random"], seed=n).intervals[0] for n in range(200)]).T
    assert ((lows < truth) & (truth < highs)).mean() == pytest.approx(0.95, abs=0.035)
    assert np.mean(highs - lows) == pytest.approx(2 * 1.98 * deviation / 10, rel=0.1)


def test_games_that_share_their_luck_and_their_result_count_once():
    game = tree_game(Choice(0, [Die([(1, 1), (-1, -1)])]))
    low, high = match(game, ["random", "random"], games=2000).intervals[0]
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / np.sqrt(1000), rel=0.05)


def test_a_games_own_measures_are_given_for_each_agent_and_in_training(tmp_path):
    def measure(state, out):
        out[0] = 10 * state.node

    game = tree_game(Choice(0, [(-1,), (1,)]), seats=1)
    game = replace(game, measures=["tens"], measure=measure)
    assert match(game, [Always(0), Always(1)]).measures == {"tens": [10, 20]}
    evaluation = train(game, out=tmp_path, settings=TINY | {"iterations": 8}, quiet=True).evaluation
    assert (evaluation["tens"], evaluation["alone"]["score"]) == (20, 1)


def test_progress_moves_before_any_game_has_ended():
    game, shown = load_game("othello"), []
    play_match(game, [RandomPlayer(game)] * 2, 10, on_progress=shown.append)
    assert shown == sorted(shown)
    assert (shown[len(shown) // 2], shown[-1]) == (pytest.approx(0.5, abs=0.1), 1)
