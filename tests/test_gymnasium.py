"""The Gymnasium environments, against Gymnasium's own checker and vector, and known games."""

import copy
import pickle
import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import DRAW, LOSS, WIN, Choice, Die, endless, nim, tree_game

from sparring import Agent, GymEnv, GymVectorEnv, Position, SparringError, load_game
from sparring.games.loading import BUILT_IN

SEEDS = st.integers(0, 2**32)


def first_move(position):
    return next(iter(position.moves))


def last_move(position):
    return list(position.moves)[-1]


class Fixed:
    """Always plays one action, and notes what it was asked."""

    def __init__(self, action):
        self.action, self.asked = action, []

    def act(self, roots):
        self.asked.append((roots.game.tolist(), roots.mover.tolist()))
        return np.full(len(roots), self.action)


def first_results(envs, seed=0):
    """The reward and the seat of each game's first episode, in random play."""
    envs.action_space.seed(seed)
    _, info = envs.reset(seed=seed)
    results, playing = np.zeros(envs.num_envs), np.ones(envs.num_envs, bool)
    while playing.any():
        _, rewards, terminated, truncated, _ = envs.step(envs.action_space.sample())
        results += rewards * playing
        playing &= ~(terminated | truncated)
    return results, info["seat"]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", BUILT_IN)
def test_gymnasium_accepts_the_environment(name):
    spec = gymnasium.envs.registration.EnvSpec("Game-v0", "sparring:GymEnv", kwargs={"game": name})
    for _ in range(3):  # the checker leaves some of its samples unseeded
        check_env(gymnasium.make(spec).unwrapped)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "game", ["tic-tac-toe", "negotiation", load_game("pig", target=6), endless(5)], ids=str
)
@settings(max_examples=3)
@given(seed=SEEDS)
def test_the_vector_is_gymnasiums_own_vector_of_single_environments(game, mode, seed):
    ours = GymVectorEnv(game, 3, autoreset_mode=mode, render_mode="ansi")
    theirs = SyncVectorEnv([lambda: GymEnv(game, render_mode="ansi")] * 3, autoreset_mode=mode)
    for name in ("action_space", "observation_space", "single_action_space", "metadata"):
        assert getattr(ours, name) == getattr(theirs, name)
    pair, ended = [DictInfoToList(ours), DictInfoToList(theirs)], 0
    assert data_equivalence(*[envs.reset(seed=seed) for envs in pair], exact=True)
    ours.action_space.seed(seed)
    while ended < 8:
        actions = ours.action_space.sample()
        assert actions in theirs.action_space
        steps = [envs.step(actions) for envs in pair]
        assert data_equivalence(*steps, exact=True)
        over = steps[0][2] | steps[0][3]
        ended += over.sum()
        if mode == AutoresetMode.DISABLED and over.any():
            resets = [envs.reset(options={"reset_mask": over}) for envs in pair]
            assert data_equivalence(*resets, exact=True)
    assert ours.render() == theirs.render()


@settings(max_examples=5)
@given(seed=SEEDS)
def test_an_episode_of_checkers_against_a_bot_is_the_game_that_position_plays(seed):
    env = GymEnv("russian-checkers", last_move)
    env.action_space.seed(seed)
    seen, info = env.reset(seed=seed)
    position, terminated = Position.read(env.game), False
    while True:
        while not position.over and position.mover != info["seat"]:
            position = position.play(last_move(position))
        assert np.array_equal(env.position.state, position.state)
        assert terminated == position.over
        if terminated:
            break
        assert np.array_equal(seen, position.observation)
        assert np.array_equal(info["action_mask"], position.turn.legal[0])
        assert np.array_equal(env.action_masks(), position.turn.legal[0])
        action = env.action_space.sample()
        seen, reward, terminated, _, info = env.step(action)
        position = position.after(action)
    assert reward == position.scores[info["seat"]]


def test_random_tic_tac_toe_has_its_known_odds_from_either_seat():
    results, seats = first_results(GymVectorEnv("tic-tac-toe", 8000))
    assert seats.mean() == pytest.approx(0.5, abs=0.02)
    assert results[seats == 0].mean() == pytest.approx(374 / 1260, abs=0.05)
    assert results[seats == 1].mean() == pytest.approx(-374 / 1260, abs=0.05)


def test_a_game_for_one_seat_follows_its_odds_and_its_seed():
    envs = GymVectorEnv(tree_game(Choice(0, [Die([(1,), (-1,)], [0.8, 0.2])]), seats=1), 2000, [])
    results, _ = first_results(envs)
    assert results.mean() == pytest.approx(0.6, abs=0.06)
    assert np.array_equal(first_results(envs)[0], results)
    assert not np.array_equal(first_results(envs, seed=5000)[0], results)


def _add_digit(state, action):
    state.stones = 10 * state.stones + action + 1
    state.seat += 1


def _all_have_moved(state, scores):
    for seat in range(len(scores)):
        scores[seat] = seat / 8
    return state.seat == len(scores)


def _anything(state, mask):
    mask[:] = True


def _own_seat(state, seat, out):
    out[seat] = 1


# Eight seats each write a digit. A seat sees only which it is, and scores an eighth of that.
DIGITS = replace(
    nim(0, most=9, max_length=8),
    seats=8,
    legal=_anything,
    play=_add_digit,
    result=_all_have_moved,
    observe=_own_seat,
)


@pytest.mark.parametrize("seat", range(8))
def test_opponents_fill_the_other_seats_in_order_and_the_learner_sees_only_its_own(seat):
    env = GymEnv(DIGITS, [Fixed(action) for action in range(7)], seat)
    first, _ = env.reset()
    last, reward, terminated, truncated, info = env.step(8)
    assert str(env.position.plain().stones) == "1234567"[:seat] + "9" + "1234567"[seat:]
    assert first.argmax() == last.argmax() == info["seat"] == seat
    assert (reward, terminated, truncated) == (seat / 8, True, False)
    assert info["action_mask"].all()


def test_an_opponent_is_asked_once_for_all_its_games_whatever_its_seats():
    opponent = Fixed(0)
    _, info = GymVectorEnv(DIGITS, 50, [opponent] * 7).reset(seed=0)
    waiting = [np.flatnonzero(info["seat"] > mover).tolist() for mover in range(7)]
    assert opponent.asked == [(games, [mover] * len(games)) for mover, games in enumerate(waiting)]
    assert set(info["seat"]) == set(range(8))


@pytest.mark.parametrize("length", [1, 2])  # the last move is the learner's, or the opponent's
def test_the_length_limit_truncates(length):
    env = GymEnv(endless(length), seat=0)
    env.reset()
    assert env.step(0)[1:4] == (0, False, True)
    with pytest.raises(SparringError, match="episode is over"):
        env.step(0)


def test_a_game_that_ends_before_the_learners_move_is_replaced():
    game = tree_game(Die([WIN, Choice(0, [WIN, Choice(1, [LOSS])])]))
    assert first_results(GymVectorEnv(game, 100, seat=1))[0].tolist() == [1] * 100
    with pytest.raises(SparringError, match="ended before the learner's first move"):
        GymEnv(tree_game(Choice(0, [DRAW])), seat=1).reset()


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (0, "Action 0 is not legal in this position"),
        (9, "Action 9"),
        (-1, "Action -1"),
        (4.0, "integers"),
        ([4], "shape"),
        (None, "integers"),
    ],
)
def test_a_wrong_action_is_refused_and_changes_nothing(action, cause):
    env = GymEnv("tic-tac-toe", seat=0)
    env.reset(seed=0)
    env.step(0)[-1]["action_mask"][:] = 1
    env.action_masks()[:] = True
    twin = copy.deepcopy(env)
    with pytest.raises(SparringError, match=cause):
        env.step(action)
    assert data_equivalence(future(env), future(twin))


def test_only_a_sample_from_before_the_reset_is_redrawn():
    env = GymEnv(tree_game(Choice(0, [Choice(0, [WIN])] * 6)), seat=0)
    env.action_space.seed(0)
    env.reset()
    sample = env.action_space.sample()
    assert sample > 0
    assert "redrawn_action" not in env.step(sample)[-1]
    with pytest.raises(SparringError, match="not legal"):
        env.step(sample)
    env.reset()
    env.step(0)
    with pytest.raises(SparringError, match="not legal"):
        env.step(np.int64(int(sample)))
    assert env.step(sample)[-1]["redrawn_action"] == 0


def test_samples_are_even_over_the_legal_actions_and_a_given_mask_comes_first():
    env = GymEnv("tic-tac-toe", first_move, seat=1)
    env.action_space.seed(0)
    env.reset()
    counts = np.bincount([env.action_space.sample() for _ in range(1600)])
    assert counts[0] == 0
    assert counts[1:] == pytest.approx([200] * 8, abs=50)
    assert env.action_space.sample(np.arange(9) == 0) == 0
    assert env.action_space.sample(probability=np.eye(9)[0]) == 0


def test_an_opponent_that_fails_leaves_the_game_as_it_was():
    opponent = Fixed(4)
    env = GymEnv("tic-tac-toe", opponent, seat=0)
    env.reset()
    with pytest.raises(SparringError, match="agent in seat 1 chose an illegal move"):
        env.step(4)
    assert env.action_masks().all()
    assert env.step(0)[0].sum() == 2


def started(envs):
    envs.reset()
    return envs


def step_past_the_end():
    envs = started(GymVectorEnv(endless(1), 2, seat=0, autoreset_mode="Disabled"))
    envs.step([0, 0])
    envs.step([0, 0])


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: GymEnv("pig", seat=2), "0 to 1, not 2"),
        (lambda: GymEnv("pig", ["random"] * 2), "list of 1 .* not of 2"),
        (lambda: GymEnv("pig", "nobody"), "Unknown agent"),
        (lambda: GymEnv("pig", render_mode="rgb_array"), "Unknown render mode"),
        (lambda: GymEnv("pig").step(0), "`reset` first"),
        (lambda: GymVectorEnv("pig", 0), "games, not 0"),
        (lambda: GymVectorEnv("pig", autoreset_mode="Samestep"), "Did you mean 'SameStep'"),
        (lambda: GymVectorEnv("pig", 2).reset(seed=[1]), "list of 2"),
        (lambda: GymVectorEnv("pig", 2).reset(options={"reset_mask": [0, 1]}), "must be bool"),
        (lambda: GymVectorEnv("pig", 2).reset(options={"reset_mask": [True, False]}), "first"),
        (lambda: started(GymVectorEnv("pig", 2)).step([0, 1]), "not legal in game 1"),
        (step_past_the_end, "Game 0 is over"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(SparringError, match=cause):
        mistake()


def test_human_rendering_prints_each_position(capsys):
    env = GymEnv("tic-tac-toe", last_move, seat=0, render_mode="human")
    env.reset()
    env.step(0)
    start = Position.read(env.game)
    assert capsys.readouterr().out == f"{start}\n{start.after(0, 8)}\n"


def future(env):
    env.action_space.seed(0)
    steps = []
    for _ in range(12):
        steps.append(env.step(env.action_space.sample()))
        if steps[-1][2] is True:
            env.reset()
    return steps


@pytest.mark.parametrize("how", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("negotiation", "random"),
        ("pig", lambda position: last_move(position)),
        ("armada", next(iter(load_game("armada").agents))),
        ("tic-tac-toe", Agent("tic-tac-toe", simulations=10, threads=1)),
    ],
)
def test_a_copy_goes_on_alike_and_by_itself(game, opponent, how):
    for env in (GymEnv(game, opponent), GymVectorEnv(game, 2, opponent)):
        env.reset(seed=1)
        future(env)
        twin = how(env)
        assert twin.game is env.game
        assert data_equivalence(future(twin), future(env), exact=True)


WITHOUT_GYMNASIUM = """
import sys
sys.modules["gymnasium"] = None
from sparring import *
print("imported")
from sparring import GymEnv
"""


def test_only_these_environments_need_the_extra():
    done = subprocess.run([sys.executable, "-c", WITHOUT_GYMNASIUM], capture_output=True, text=True)
    assert done.stdout == "imported\n"
    assert "need the gymnasium extra" in done.stderr
