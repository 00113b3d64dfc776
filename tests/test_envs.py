"""Games as environments, against `Position` and PettingZoo's own tests."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test
from toys import LOSS, WIN, Choice, Die, dealt_nim, endless, nim, tree_game

from sparring import Env, Position, SparringError, load_game, playouts
from sparring.envs.aec import PettingZooEnv
from sparring.games.loading import BUILT_IN
from sparring.rules.compiled import rules_of


def _odd_first_part(state, mask):
    mask[1:] = True


def _take_parts(state, parts):
    state.stones = max(0, state.stones - parts.sum())
    state.seat = 1 - state.seat


PARTS = replace(nim(30), actions=(2, 3, 4), legal=_odd_first_part, play=_take_parts)


@pytest.mark.parametrize("name", ["connect-four", "othello", "russian-checkers"])
def test_each_row_follows_its_own_game_and_starts_again(name):
    env = Env(name, 5)
    start = Position.read(env.game)
    turn, positions, ended = env.reset(), [start] * 5, 0
    for _ in range(200):
        for row, position in zip(turn, positions, strict=True):
            seen = rules_of(env.game).observe(position.state[None], position.mover)
            assert np.array_equal(row.observation, seen.reshape(env.game.observation_shape))
            assert np.array_equal(row.legal, position.turn.legal[0])
            assert row.mover == position.mover
        actions = env.random_actions()
        turn, positions = (
            env.step(actions),
            list(map(Position.after, positions, actions, strict=True)),
        )
        assert turn.done.tolist() == [position.over for position in positions]
        assert turn.reward.tolist() == [position.scores for position in positions]
        positions = [start if position.over else position for position in positions]
        ended += turn.done.sum()
    assert ended >= 5


def test_chance_follows_its_odds_and_its_seed_on_any_number_of_threads():
    def rewards(seed, threads):
        env = Env(tree_game(Choice(0, [Die([WIN, LOSS], [0.8, 0.2])])), 4096, seed, threads)
        env.reset()
        return env.step(np.zeros(4096, np.uint8)).reward[:, 0]

    assert rewards(1, 1).mean() == pytest.approx(0.6, abs=0.04)
    assert np.array_equal(rewards(1, 1), rewards(1, 3))
    assert not np.array_equal(rewards(1, 1), rewards(2, 1))


def test_the_length_limit_is_told_from_a_real_end():
    for game, cut_short in [(endless(1), True), (nim(1), False)]:
        env = Env(game)
        env.reset()
        turn = env.step([0])
        assert (turn.done[0], turn.cut_short[0]) == (True, cut_short)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([1, 0], "Action 0 is not legal in game 1"),
        ([1, 9], "Action 9"),
        ([-1, 1], "Action -1"),
        ([1], r"shape \(2,\)"),
        ([1.0, 1.0], "integers"),
    ],
)
def test_a_wrong_action_is_refused_and_changes_nothing(actions, cause):
    env = Env("tic-tac-toe", 2)
    env.reset()
    env.step([0, 0]).legal[:] = True
    with pytest.raises(SparringError, match=cause):
        env.step(actions)
    assert env.step([1, 1]).observation.sum() == 4


def test_moves_of_several_parts_are_drawn_evenly_and_checked():
    env = Env(PARTS, 12_000)
    env.reset()
    moves, counts = np.unique(env.random_actions(), axis=0, return_counts=True)
    assert moves.tolist() == [[1, second, third] for second in range(3) for third in range(4)]
    assert counts == pytest.approx([1000] * 12, abs=130)
    for wrong in ([0, 0, 0], [1, 0, 4]):
        with pytest.raises(SparringError, match="not legal"):
            env.step([wrong] * 12_000)


@pytest.mark.parametrize("width", [1, 7, 8, 9, 65])
def test_random_actions_cover_a_mask_of_any_width_evenly(width):
    env = Env(nim(width, most=70), 1000 * width)
    env.reset()
    assert np.bincount(env.random_actions()) == pytest.approx([1000] * width, abs=140)


def test_random_tic_tac_toe_has_its_known_odds():
    scores = playouts(Position.read(load_game("tic-tac-toe")), 200_000).scores[:, 0]
    shares = [(scores == score).mean() for score in (1, 0, -1)]
    assert shares == pytest.approx([737 / 1260, 160 / 1260, 363 / 1260], abs=0.004)


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice for games that it does not know
@pytest.mark.parametrize("game", [*BUILT_IN, PARTS, dealt_nim(), endless(6)], ids=str)
def test_pettingzoo_accepts_the_environment(game, capsys):
    api_test(PettingZooEnv(game))
    seed_test(lambda: PettingZooEnv(game))
    assert "Passed API test" in capsys.readouterr().out


def test_pettingzoo_rewards_the_winner_and_refuses_an_illegal_action():
    env = PettingZooEnv("tic-tac-toe", render_mode="ansi")
    env.reset()
    for cell in (0, 3, 1, 4):
        env.step(cell)
    with pytest.raises(SparringError, match="not legal for player_0"):
        env.step(4)
    env.step(2)
    assert env.rewards == {"player_0": 1, "player_1": -1}
    assert env.render().startswith("X X X")


def future(env):
    """What the next moves show. They are chosen by the environment's own random streams."""
    if isinstance(env, Env):
        turns = [env.step(env.random_actions()) for _ in range(30)]
        return [[field.tolist() for _, field in turn.items()] for turn in turns]
    shown = []
    for _ in range(30):
        if not env.agents:
            env.reset()
        seen, reward, terminated, truncated, _ = env.last()
        shown.append((env.agent_selection, env.position.ply, env.render(), reward, terminated))
        space = env.action_space(env.agent_selection)
        env.step(None if terminated or truncated else space.sample(seen["action_mask"]))
    return shown


def in_mid_game(game):
    envs = [Env(game, 3, seed=1), PettingZooEnv(game, "ansi")]
    for seat, space in enumerate(envs[1].action_spaces.values()):
        space.seed(seat)
    for env in envs:
        env.reset(seed=2)
        future(env)
    return envs


def repickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("how", [copy.deepcopy, repickled])
@pytest.mark.parametrize("game", [*BUILT_IN, PARTS, dealt_nim(), endless(7)], ids=str)
def test_a_copy_goes_on_alike_and_by_itself_with_the_same_compiled_rules(game, how):
    for env in in_mid_game(game):
        twin = how(env)
        assert twin.game is env.game
        assert future(twin) == future(env)


def test_an_environment_can_be_copied_before_its_first_reset():
    with pytest.raises(SparringError, match="`reset` first"):
        repickled(Env("tic-tac-toe")).step([0])
    twin = repickled(PettingZooEnv("tic-tac-toe"))
    twin.reset()
    assert twin.agent_selection == "player_0"


RULES = {
    "rules.py": """
from dataclasses import replace

import beside
import folder.steps
from beside import label
from toys import dealt_nim

def game(bonus=0):
    def play(state, action):
        state.stones = max(0, state.stones - folder.steps.taken(action) - bonus * beside.one())
        state.seat = 1 - state.seat

    return replace(dealt_nim(), play=play, draw=lambda state: label(int(state.stones)))
""",
    "beside.py": """
from functools import cache
from numba import njit

@njit
def one():
    return 1

@cache
def label(stones):
    return label(stones - 1) + "o" if stones else ""
""",
    "folder/steps.py": """
import folder.steps

LEAST = 1

def taken(action):
    return action + folder.steps.LEAST
""",
}

# A process that can import neither the rules nor the tests.
STRANGER = """
import pickle, sys
sent = sys.stdin.buffer.read()
future, envs = pickle.loads(sent)
assert [env.game for env in pickle.loads(sent)[1]] == [env.game for env in envs]
pickle.dump(([future(env) for env in envs], envs), sys.stdout.buffer)
"""


def test_a_process_that_cannot_import_the_rules_goes_on_alike_and_sends_them_back(tmp_path):
    for name, source in RULES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    games = load_game(tmp_path / "rules.py", bonus=1), load_game("pig", players=3), PARTS
    envs = [env for game in (*games, "armada", "negotiation") for env in in_mid_game(game)]
    for name in RULES:
        (tmp_path / name).unlink()
    unnamed = type(future)(future.__code__, {"Env": Env})  # so that it goes by value
    sent = cloudpickle.dumps((unnamed, envs))
    assert not cloudpickle.list_registry_pickle_by_value()

    reply = subprocess.run([sys.executable, "-c", STRANGER], input=sent, capture_output=True)
    assert reply.returncode == 0, reply.stderr.decode()
    futures, returned = pickle.loads(reply.stdout)
    assert futures == [future(env) for env in envs]
    assert [env.game for env in returned] == [env.game for env in envs]
    assert list(map(future, returned)) == list(map(future, envs))


SCRIPT = """
import multiprocessing
from dataclasses import replace
from toys import dealt_nim
from sparring import Env

def rewards(env):
    return [env.step(env.random_actions()).reward.tolist() for _ in range(9)]

if __name__ == "__main__":
    def take_one(state, action):
        state.stones -= 1
        state.seat = 1 - state.seat

    env = Env(replace(dealt_nim(), play=take_one), 2048, threads=2)
    env.reset()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(rewards, [env]).get(200) == rewards(env)
"""


def test_a_script_sends_its_own_game_on_threads_to_a_spawned_process(tmp_path):
    path = tmp_path / "script.py"
    path.write_text(f"import sys; sys.path.append({str(Path(__file__).parent)!r}){SCRIPT}")
    subprocess.run([sys.executable, path], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_its_own_threads():
    env = Env(nim(9), 2048, threads=2)
    for _ in range(9):
        env.reset()
    child = multiprocessing.get_context("fork").Process(target=env.reset, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_rules_that_cannot_be_sent_are_refused_by_name_but_can_be_copied():
    lock = threading.Lock()
    env = Env(replace(nim(5), draw=lambda state: str(lock)))
    assert copy.deepcopy(env).reset().legal.all()
    with pytest.raises(SparringError, match=r"rules of nim .* another process: .*lock"):
        pickle.dumps(env)
    assert not cloudpickle.list_registry_pickle_by_value()
