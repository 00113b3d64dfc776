"""A run learns within its time and memory, or says that it did not.

The clock here moves on with the work done, so that no test depends on the machine's speed.
"""

import os
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from test_training import after_iteration, tiny
from toys import DRAW, Choice, tree_game

from sparring import Agent, Game, match, train
from sparring.data import ReplayBuffer
from sparring.learn import learner, schedule, sizing
from sparring.learn.alphazero import alphazero
from sparring.learn.alphazero.defaults import AlphaZeroSettings
from sparring.learn.ppo import ppo
from sparring.learn.ppo.hyperparameters import PpoSettings
from sparring.learn.training import Interrupted
from sparring.nets.device import TorchEvaluator
from sparring.play import deadlines
from sparring.runs.folder import Run
from sparring.search import Searcher


@pytest.fixture
def clock(monkeypatch):
    """Charges `an_evaluation` seconds for each position that a network sees."""
    clock = SimpleNamespace(now=0.0, an_evaluation=4e-6)
    reading = SimpleNamespace(monotonic=lambda: clock.now, perf_counter=lambda: clock.now)
    for module in (alphazero, deadlines, learner, ppo, schedule):
        monkeypatch.setattr(module, "time", reading)

    def charge(owner, name, evaluations):
        work = getattr(owner, name)

        def charged(*arguments):
            before = evaluations(*arguments, None)
            result = work(*arguments)
            clock.now += 2e-5 + clock.an_evaluation * evaluations(*arguments, before)
            return result

        monkeypatch.setattr(owner, name, charged)

    charge(Searcher, "advance", lambda searcher, _, before: searcher.evaluations - (before or 0))
    charge(TorchEvaluator, "__call__", lambda _, seen, *rest: len(seen))
    for module in (alphazero, ppo):
        charge(module, "gradient_step", lambda _, rows, *rest: len(rows) / 4)
    return clock


def collecting(length=40, actions=12, observation=3, hidden=None):
    """Every third action takes a point, and the most points win."""

    def legal(state, mask):
        mask[:12] = True

    def play(state, action):
        state.points[state.turn % 2] += action % 3 == 0
        state.turn += 1

    def result(state, scores):
        scores[0] = np.sign(state.points[0] - state.points[1])
        scores[1] = -scores[0]
        return state.turn == state.length

    def observe(state, seat, out):
        out[0] = (state.points[seat] - state.points[1 - seat]) / 10
        out[1], out[2] = state.turn / state.length, seat

    return Game(
        name="collecting",
        state=[("points", np.int32, 2), ("turn", np.int32), ("length", np.int32)],
        initial={"length": length},
        max_length=length,
        mover=lambda state: state.turn % 2,
        actions=actions,
        observation=observation,
        hidden=hidden,
        legal=legal,
        play=play,
        result=result,
        observe=observe,
    )


@pytest.mark.slow
def test_the_default_loop_learns_while_it_plays(clock, tmp_path):
    training = train("connect-four", 0.15, tmp_path, threads=2, quiet=True)
    lines = Run(tmp_path).metrics()
    assert lines[0]["steps"] == 0 < lines[0]["games"]  # it learns from them an iteration later
    assert match("connect-four", [training.agent(0), "mcts:20"], 200).scores[0] > 0.3  # from 0


@pytest.mark.parametrize("hidden", [None, True], ids=["alphazero", "ppo"])
@pytest.mark.slow
def test_a_costly_game_is_learned_within_the_budget(clock, tmp_path, hidden):
    clock.an_evaluation, game = 3e-4, collecting(hidden=hidden)  # 192 games would take a minute
    settings = {"batch_size": 128, "learner": "ppo" if hidden else "alphazero"}
    training = train(game, 1, tmp_path, threads=1, settings=settings, quiet=True)
    lines = Run(tmp_path).metrics()
    assert 54 < training.seconds < 66
    assert sum(line["seconds_in"]["evaluation"] for line in lines) < 5
    assert next(line["seconds"] for line in lines if line["games"]) < 6
    policy = training.agent(0).analyze().policy
    assert sum(policy[move] for move in ("1", "4", "7", "10")) > 0.6  # from a third


@pytest.mark.parametrize("name", ["alphazero", "ppo"])
def test_a_run_that_learned_nothing_says_so_and_fails(clock, sparring, tmp_path, name):
    clock.an_evaluation = 1
    code, output, errors = sparring("train", "othello", "--minutes=0.1", f"--set=learner={name}")
    assert (code, output, "Nothing was learned" in errors) == (2, "", True)
    assert "no checkpoint" in sparring("play", "runs/othello")[2]


def test_games_that_were_played_but_not_studied_outlast_a_stop(clock, tmp_path, monkeypatch):
    after_iteration(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    clock.an_evaluation = 1e-5
    with pytest.raises(Interrupted):
        train(collecting(), 1, tmp_path, threads=2, settings={"opening": 0}, quiet=True)
    run = Run(tmp_path)
    first, second = run.metrics()
    assert run.progress().unlearned == 40 * (second["games"] - first["games"]) > 0
    assert len(ReplayBuffer.load(run.checkpoints()[-1] / "replay.npz")) > second["stored"]


@pytest.mark.parametrize("kind", [AlphaZeroSettings, PpoSettings])
@pytest.mark.parametrize("budget", [{"minutes": 60}, {"minutes": 1, "iterations": 100}], ids=str)
def test_defaults_shrink_to_fit_the_memory(monkeypatch, kind, budget):
    game, asked = collecting(actions=20_000), {"learner": "", **budget}

    def needed():
        settings = kind.choose(game, 2, asked)
        return settings.memory_needed(settings.model(game), 2)

    roomy = needed()
    monkeypatch.setattr(sizing, "memory_limit", lambda: roomy - 1)
    assert needed() < roomy


def stop_extension(monkeypatch, out, at, **changes):
    monkeypatch.setattr(schedule, "_SAVE_SECONDS", 0)
    with monkeypatch.context() as patch, pytest.raises(Interrupted) as stop:
        after_iteration(patch, at, lambda: os.kill(os.getpid(), signal.SIGINT))
        tiny(out, **changes)
    return str(stop.value)


def test_the_finished_network_plays_until_its_extension_finishes(tmp_path, monkeypatch):
    game = tree_game(Choice(0, [DRAW, DRAW]))  # which no network plays better than another

    def policy():
        return Agent.load(tmp_path, 0, game).analyze().policy

    run, finished = Run(tiny(tmp_path, game).run), policy()
    said = stop_extension(monkeypatch, tmp_path, 6, game=game, iterations=8)
    assert "finished network goes on playing" in said
    assert (len(run.checkpoints()), policy()) == (3, finished)
    tiny(tmp_path, game, iterations=8)
    assert len(run.checkpoints()) == 2
    assert policy() != finished


@pytest.mark.slow
def test_an_extension_takes_over_once_it_beats_the_finished_network(tmp_path, monkeypatch):
    sizes = {"moves": 8000, "batch_size": 512}
    first = tiny(tmp_path, iterations=1, **sizes).agent(0)
    stop_extension(monkeypatch, tmp_path, 11, iterations=12, **sizes)
    assert match("connect-four", [Agent.load(tmp_path, 0), first]).scores[0] > 0.6
