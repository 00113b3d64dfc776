"""Results that are points, and what a game is worth when it is cut short."""

import json
import math
from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from toys import Choice, Die, tree_game

from sparring import Agent, Env, Game, Position, check, export, load_game, match, train
from sparring.apps.gym import GymEnv
from sparring.apps.table import Table
from sparring.envs.aec import PettingZooEnv
from sparring.errors import SparringError
from sparring.play.examples import read_examples
from sparring.play.player import RESIGN
from sparring.rules.compiled import rules_of
from sparring.rules.identity import fingerprint
from sparring.rules.playouts import playouts
from sparring.rules.survey import cut_short_result
from sparring.runs.checkpoint import write_weights
from sparring.runs.curves import curves
from sparring.runs.folder import Run
from sparring.terminal.display import describe_evaluation

LADDER = '''
import numpy as np
from sparring import Game

def mover(state):
    return 0

def legal(state, mask):
    mask[:] = True

def play(state, action):
    state.moves += 1
    state.rung += action == state.rung % 3

def result(state, scores):
    height = state.growth**state.rung if state.growth else state.rung
    scores[0] = state.base + state.scale * height
    return state.moves == state.length

def observe(state, seat, out):
    out[state.rung], out[16 + state.moves] = 1, 1

def game(base: float = 0, scale: float = 1000, growth: float = 0, length: int = 4):
    """On each rung, one of three moves climbs."""
    initial = {"base": base, "scale": scale, "growth": growth, "length": length}
    state = [(name, np.float64) for name in initial] + [("rung", np.int8), ("moves", np.int8)]
    rules = dict(mover=mover, legal=legal, play=play, result=result, observe=observe)
    return Game(name="ladder", state=state, initial=initial, seats=1, actions=3, observation=32,
                max_length=length, **rules)
'''
PPO = {"learner": "ppo", "width": 32, "features": 64, "blocks": 1, "batch_size": 256}
QUICK = PPO | {"episodes": 128, "moves": 2048, "iterations": 20, "learning_rate": 0.01}


def _seat(state):
    return 0


def _any(state, mask):
    mask[:] = True


def _dial(state, action):
    state.moves += 1
    state.dialled = state.dialled + 1 if action == 0 else 0


def _opened(state, scores):
    scores[:] = state.prize[: len(scores)] - state.cost * state.moves
    return state.dialled == state.digits


def _dialled(state, seat, out):
    out[state.dialled] = 1


def lock(prize, digits=1, cost=0, max_length=3):
    """Seat 0 opens it by playing 1 so many times in a row. Playing 2 stalls."""
    numbers = [(name, np.int16) for name in ("moves", "dialled", "digits", "cost")]
    return Game(
        name="lock",
        state=[("prize", np.float64, 2), *numbers],
        initial={"prize": np.resize(prize, 2), "digits": digits, "cost": cost},
        seats=len(prize),
        actions=2,
        observation=32,
        max_length=max_length,
        endless=True,
        mover=_seat,
        legal=_any,
        play=_dial,
        result=_opened,
        observe=_dialled,
    )


def opener(position):
    return "1"


def staller(position):
    return "2"


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    file = tmp_path_factory.mktemp("ladder") / "ladder.py"
    file.write_text(LADDER)
    return file


@pytest.fixture(scope="module")
def run(ladder):
    """Its best play earns 4,000 points."""
    return train(ladder, out=ladder.with_name("run"), settings=QUICK, quiet=True).run


@pytest.mark.parametrize(
    ("game", "worth"),
    [
        (lock([0.5]), -1),
        (lock([0], cost=10), -30),  # the lock opens at the third move at the latest
        (lock([1, -1]), 0),
        (lock([40, 24]), 32),
        (lock([0, 0], cost=10), -30),
        (lock([9, 4], cost=1), -1),
        (lock([1, -1], digits=30), 0),  # no game ends
    ],
    ids=["alone", "points", "zero-sum", "constant-sum", "cooperative", "general-sum", "unknown"],
)
def test_a_game_cut_short_is_a_draw_only_between_opponents(game, worth):
    results = [worth] * game.seats
    assert Position.read(game, "222").scores == results
    env, aec, gym = Env(game), PettingZooEnv(game), GymEnv(game, seat=0)
    for each in (env, aec, gym):
        each.reset()
    for _ in range(3):
        turn, outcome = env.step([1]), gym.step(1)
        aec.step(1)
    assert turn.reward[0].tolist() == list(aec.rewards.values()) == results
    assert outcome[1:4] == (worth, False, True)
    assert results in playouts(Position.read(game, "22"), 20).scores.tolist()


def test_fingerprints_still_count_a_game_cut_short_as_zero():
    assert fingerprint(rules_of(lock([0.5]))) == "49212ad2901c9397"  # from before this rule


def test_stalling_does_not_beat_a_result_that_random_play_never_sees(tmp_path):
    game = lock([0], digits=25, cost=1, max_length=30)
    assert cut_short_result(rules_of(game)) == -1
    files = [tmp_path / "games.txt", tmp_path / "games.npz"]
    result = match(game, [opener, staller], games=1, save=files)
    assert (result.points, result.scores) == (True, [-25, -25])
    for file in files:
        assert set(read_examples(game, file).result.ravel()) == {-25}


def test_seats_that_turn_out_to_cooperate_get_no_draw_for_stalling():
    def slow(position):
        return "2" if position.ply < 3 else "1"

    game = lock([0, 0], digits=25, cost=1, max_length=30)
    result = match(game, [opener, slow, staller], games=1)
    assert result.seat_scores == pytest.approx([-(25 + 28 + 28) / 3] * 2)


def test_ppo_unlearns_stalling_in_a_puzzle_that_random_play_never_solves(tmp_path):
    game, dawdling = lock([0], digits=16, cost=1, max_length=30), tmp_path / "games.txt"
    dawdling.write_text("2" * 3 + "1" * 16)
    settings = QUICK | {"iterations": 10}
    training = train(game, out=tmp_path / "run", settings=settings, start_from=dawdling, quiet=True)
    assert Run(training.run).metrics()[0]["cut_short"] > 0
    assert match(game, [training.agent(0), staller], games=1).scores == [-16, -30]


def test_resigning_gives_the_ends_of_the_range():
    class Resigner:
        def act(self, roots):
            return np.full(len(roots), RESIGN)

    game = tree_game(Choice(0, [(30, -30), (-5, 5)]))
    assert match(game, [Resigner(), Resigner()], games=2).seat_scores == [-30, 30]


def test_intervals_of_points_hold_the_truth_and_are_about_as_wide_as_the_normal_ones():
    prizes, odds = np.array([-2000, 0, 500, 9000]), [0.3, 0.4, 0.25, 0.05]
    game = tree_game(Choice(0, [Die([(prize,) for prize in prizes], odds)]), seats=1)
    mean = prizes @ odds
    radius = 1.96 * math.sqrt((prizes - mean) ** 2 @ odds / 400)
    intervals = np.array([match(game, ["random"], 400, seed).intervals[0] for seed in range(200)])
    assert 0.92 <= ((intervals[:, 0] <= mean) & (mean <= intervals[:, 1])).mean() < 1
    assert np.ptp(intervals, axis=1).mean() / 2 == pytest.approx(radius, rel=0.1)


def test_elo_goes_by_who_scored_more():
    def elo(margin):
        game = tree_game(Die([Choice(0, [(margin, -margin), (-1, 1)])]))
        return match(game, [opener, staller], games=20).elo

    assert elo(500) == elo(1) != [0, 0]


@pytest.mark.parametrize(
    ("options", "settings", "best"),
    [
        ({"base": -9000}, {}, -5000),
        ({"base": 1e6, "scale": 1}, {}, 1e6 + 4),
        ({"scale": 1, "growth": 2, "length": 12}, {"moves": 4000}, 4096),
        ({}, {"method": "reinforce"}, 4000),
    ],
    ids=["negative", "offset", "growing", "reinforce"],
)
def test_ppo_learns_points_at_any_scale(ladder, tmp_path, options, settings, best):
    game = load_game(ladder, **options)
    agent = train(game, out=tmp_path, settings=QUICK | settings, quiet=True).agent(0)
    assert agent.results.low <= best <= agent.results.high
    position = Position.read(game)
    while not position.over:
        position = position.play(agent.move(position))
    assert position.scores == [best]


def test_imitation_learns_points_beyond_those_of_random_play(ladder, tmp_path):
    game, file = load_game(ladder, scale=1, growth=2, length=12), tmp_path / "games.txt"
    file.write_text("123" * 4)
    settings = PPO | {"iterations": 1, "episodes": 32, "moves": 32}
    agent = train(game, out=tmp_path / "run", settings=settings, start_from=file, quiet=True).agent(
        0
    )
    assert agent.results[:2] == (1, 4096)
    assert agent.analyze("123").move == "1"


def test_the_range_goes_with_the_weights(run, ladder, tmp_path):
    assert Agent.load(f"{run}@1").results == (0, 4000, False)
    weights = Run(run).weights()
    assert weights["result_range"].tolist() == [0, 4000, 0]
    [(_, given)] = Run(run).networks(load_game(ladder)).seats
    assert weights.keys() - given.keys() == {"result_range"}
    smaller, settings = load_game(ladder, scale=0.25), QUICK | {"iterations": 1}
    other = train(smaller, out=tmp_path, settings=settings, start_from=run, quiet=True)
    assert "result_range" not in Run(other.run).weights()
    write_weights(
        Run(tmp_path).history.file(1), weights | {"result_range": np.array([5.0, 2.0, 0])}
    )
    with pytest.raises(SparringError, match="range of results"):
        Agent.load(f"{tmp_path}@1")


def test_an_export_gives_values_in_points(run, ladder, tmp_path):
    export(run, file := tmp_path / "ladder.onnx")
    session = onnxruntime.InferenceSession(file)
    seen = Position.read(load_game(ladder)).observation[None]
    [values] = session.run(["values"], {"observations": seen})
    assert values[0, 0] == pytest.approx(4000, rel=0.1)
    assert json.loads(session.get_modelmeta().custom_metadata_map["results"]) == [0, 4000]


def test_commands_show_points_as_they_are(sparring, run, ladder):
    _, table, _ = sparring("match", ladder, f"{run}:0", "random", "--games", 1)
    assert "4000 points (" in table
    assert "%" not in table.replace("95%", "")
    assert "Its results are points" in sparring("check", ladder, "--plies", 50)[1]
    _, played, _ = sparring("play", run, "--simulations", 0, typed="1\n2\n2\n3\n")
    assert "You score 3000." in played
    report = json.loads(sparring("report", run, "--json")[1])
    assert report["points"]
    assert 3000 < report["mean_score"][-1]["value"] <= 4000
    assert not check(lock([0.5]), 50).points


def test_training_shows_points_as_they_are(run):
    evaluation = Run(run).progress().evaluation
    score = evaluation["alone"]["score"]
    assert 3000 < score <= 4000
    assert f"alone {score:g} points (" in describe_evaluation(evaluation)
    drawn = {curve.title: curve for curve in curves(Run(run).metrics())}
    assert "Strength" not in drawn
    assert drawn["Points"].series["alone"].values[-1] == score


def test_a_network_alone_gives_values_in_points_to_analysis_and_the_page(run, ladder):
    game = replace(load_game(ladder), hidden=True)  # so that nothing searches
    table = Table(Agent.load(run, game=game), [0])
    assert table.agent.analyze(table.position).value == pytest.approx(4000, rel=0.1)
    for move in "1223":
        table.play(move)
    assert (table.results.is_points, table.score(table.position)) == (True, [3000])
