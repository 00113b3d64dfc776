"""Training learns, and its run folder is safe."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from conftest import TINY
from test_rules import HELPERS, RULES
from toys import DRAW, LOSS, WIN, Choice, Die, tree_game

from sparring import Agent, Position, SparringError, train
from sparring.learn import schedule
from sparring.learn.settings import Settings
from sparring.learn.training import Interrupted
from sparring.runs.checkpoint import NETWORK, read_weights
from sparring.runs.folder import Run
from sparring.runs.progress import Progress


def tiny(out, game="connect-four", **changes):
    return train(game, out=out, threads=2, settings=TINY | changes, quiet=True)


def files(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }


def learned(folder):
    """Everything in a run that does not depend on the clock."""
    run = Run(folder)
    newest = run.checkpoints()[-1]
    stored = {path.name: path.read_bytes() for path in newest.iterdir() if path.suffix != ".json"}
    metrics = [{k: v for k, v in line.items() if "second" not in k} for line in run.metrics()]
    return stored, metrics


def after_iteration(monkeypatch, number, action):
    append = Run.append_metrics

    def append_then_act(run, line):
        append(run, line)
        if line["iteration"] == number:
            action()

    monkeypatch.setattr(Run, "append_metrics", append_then_act)


def test_tic_tac_toe_loses_no_line_from_either_seat(tic_tac_toe_run):
    from tic_tac_toe import lost_lines

    lost, lines = lost_lines(tic_tac_toe_run.agent(simulations=50))
    assert lost == 0
    assert lines > 400
    assert lost_lines(Agent("tic-tac-toe", simulations=1))[0] > 0


def test_the_network_alone_improves_unless_the_learning_rate_is_zero(connect_four_run, tmp_path):
    def scores(folder):
        evaluations = [line["evaluation"] for line in Run(folder).metrics()]
        return [evaluation["mcts:200"] for evaluation in evaluations if evaluation]

    first, *_, last = scores(connect_four_run.run)
    assert first["score"] < last["interval"][0] < last["score"] < last["interval"][1]
    control = scores(tiny(tmp_path, iterations=4, learning_rate=0).run)
    assert control == [control[0]] * 4
    assert control[0]["score"] < last["interval"][0]


def test_search_with_a_short_training_makes_few_mistakes(connect_four_run, data):
    from connect_four import mistakes

    assert mistakes(connect_four_run.agent(), data / "connect-four/Test_L2_R1.txt") < 0.03


@pytest.mark.parametrize(
    ("root", "seats", "move"),
    [
        (Choice(0, [DRAW, Die([LOSS] * 5 + [WIN])]), 2, "1"),
        (Choice(0, [DRAW, Die([WIN] * 5 + [LOSS])]), 2, "2"),
        (Choice(0, [(0.2,), (-1,), Choice(0, [(-1,), (1,)])]), 1, "3"),
        (Choice(0, [Choice(1, [(1, 0, 0), (0, 1, 0)]), (0.3, 0.3, 0.4)]), 3, "2"),
    ],
)
def test_dice_and_any_number_of_seats_train(tmp_path, root, seats, move):
    training = tiny(tmp_path, tree_game(root, seats), iterations=8)
    assert training.agent(simulations=0).move() == move


@pytest.fixture(scope="module")
def four_iterations(tmp_path_factory):
    return learned(tiny(tmp_path_factory.mktemp("whole"), iterations=4, batch_size=512).run)


def test_ctrl_c_saves_and_the_run_goes_on_as_if_it_had_not_stopped(
    tmp_path, monkeypatch, four_iterations
):
    after_iteration(monkeypatch, 2, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(Interrupted) as interruption:
        tiny(tmp_path, iterations=4, batch_size=512)
    assert not interruption.value.training.finished
    assert Run(tmp_path).progress().iteration == 2
    assert train("connect-four", out=tmp_path, threads=2, quiet=True).finished
    assert learned(tmp_path) == four_iterations


def test_another_seed_gives_another_run(tmp_path, four_iterations):
    stored, _ = learned(tiny(tmp_path, iterations=4, batch_size=512, seed=1).run)
    assert all(stored[name] != four_iterations[0][name] for name in stored)


def test_a_finished_run_is_left_alone_and_a_larger_budget_extends_it(tmp_path):
    first = train("tic-tac-toe", 0.02, tmp_path, quiet=True)
    before = files(tmp_path)
    assert train("tic-tac-toe", 0.02, tmp_path, quiet=True) == first
    assert train("tic-tac-toe", 0.01, tmp_path, quiet=True) == first
    assert files(tmp_path) == before
    assert train("tic-tac-toe", 0.1, tmp_path, threads=1, quiet=True).games > first.games
    iterations = [line["iteration"] for line in Run(tmp_path).metrics()]
    assert iterations == list(range(1, len(iterations) + 1))
    progress = Run(tmp_path).progress()
    assert 0 < progress.schedule_steps < progress.steps  # the learning rate started over


def test_a_much_larger_budget_trains_a_larger_network_from_the_stored_positions(
    tmp_path, monkeypatch
):
    train("tic-tac-toe", out=tmp_path, settings={"iterations": 3, "moves": 4096}, quiet=True)
    small = Run(tmp_path).weights()["stem.weight"]
    after_iteration(monkeypatch, 4, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(Interrupted):
        train("tic-tac-toe", out=tmp_path, settings={"iterations": 2000}, quiet=True)
    assert read_weights(Run(tmp_path).current() / NETWORK)["stem.weight"].size > small.size
    first, *_, third, fourth = Run(tmp_path).metrics()
    assert fourth["steps"] - third["steps"] > 2 * first["steps"]
    assert fourth["value_loss"] < first["value_loss"]


def test_searches_that_outlast_an_iteration_make_it_longer(monkeypatch):
    now = 0.0
    monkeypatch.setattr(schedule.time, "monotonic", lambda: now)
    clock = schedule.Schedule(Settings(learner="", minutes=1, learning_rate=0), Progress())
    usual, stretched, too_long = clock.deadline(), clock.deadline(20), clock.deadline(100)
    now = 19.0
    assert (usual(), stretched(), too_long()) == (True, False, False)
    now = 61.0
    assert too_long()


def test_train_never_overwrites_other_things(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    tiny(tmp_path / "run")
    before = files(tmp_path)
    for out, game, changes, cause in [
        (tmp_path, "connect-four", {}, "holds other things"),
        (tmp_path / "notes.txt", "connect-four", {}, "holds other things"),
        (tmp_path / "run", "tic-tac-toe", {}, "run of connect-four, not of tic-tac-toe"),
        (tmp_path / "run", "connect-four", {"width": 8, "iterations": 9}, "has width=16, not 8"),
    ]:
        with pytest.raises(SparringError, match=cause):
            tiny(out, game, **changes)
    assert files(tmp_path) == before


def test_a_newer_format_is_refused(tmp_path):
    tiny(tmp_path)
    record = tmp_path / "run.toml"
    record.write_text(record.read_text().replace("format = 2", "format = 3"))
    with pytest.raises(SparringError, match="newer version"):
        Agent.load(tmp_path)


def test_a_run_at_format_1_opens_and_resumes(tmp_path):
    shutil.copytree(Path(__file__).parent / "runs/format-1", tmp_path / "run")
    assert Agent.load(tmp_path / "run", simulations=0).move("1425") == "3"
    stored = Run(tmp_path / "run").progress()
    longer = {"iterations": stored.iteration + 1}
    assert (
        train("tic-tac-toe", out=tmp_path / "run", settings=longer, quiet=True).games > stored.games
    )
    *_, before, after = Run(tmp_path / "run").metrics()
    assert after["stored"] >= before["stored"]


def test_a_run_finds_its_own_rules_and_refuses_others(tmp_path, monkeypatch):
    rules, out = tmp_path / "pile.py", tmp_path / "run"
    rules.write_text(RULES)
    rules.with_name("helpers.py").write_text(HELPERS)
    tiny(out, rules, size=9)
    assert str(Position.read(Agent.load(out).game)) == "round=0, size=9"
    assert "pile.py" not in (out / "run.toml").read_text()
    with pytest.raises(SparringError, match="options"):
        tiny(out, rules, size=8)

    rules.write_text(RULES.replace('"i8"', '"i2"'))  # the same rules in other bytes
    assert tiny(out, rules, iterations=3).game.options == {"size": 9}

    with monkeypatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path / "another user"))
        with pytest.raises(SparringError, match="--game FILE"):
            Agent.load(out)
        assert Agent.load(out, game=rules).move() in "12"

    rules.write_text(RULES.replace("<= 0", "<= 1"))
    with pytest.raises(SparringError, match="other rules"):
        Agent.load(out)


def test_a_ppo_run_at_format_1_opens_and_resumes(tmp_path):
    shutil.copytree(Path(__file__).parent / "runs/format-1-ppo", tmp_path / "run")
    assert Agent.load(tmp_path / "run").move("7; 4").startswith("keep")
    stored = Run(tmp_path / "run").progress()
    longer = {"iterations": stored.iteration + 1}
    resumed = train("negotiation", out=tmp_path / "run", settings=longer, quiet=True)
    assert resumed.evaluation["joint_share"] == pytest.approx(
        stored.evaluation["joint_share"], abs=0.03
    )
    assert resumed.games > stored.games
