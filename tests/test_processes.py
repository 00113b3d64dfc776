"""Training on rules that stay Python: in worker processes, whose faults are named."""

import signal
import threading
import time
from pathlib import Path

import psutil
import pytest
from drafts import heap, kuhn

from sparring import Agent, SparringError, exploit, load_game, playouts, train
from sparring.rules import Position, watchdog
from sparring.runs.folder import Run

FAULTY = """
import ctypes, os
from pathlib import Path
from drafts import heap, take

KEPT = []

def play(state, action):
    if Path(__file__).with_name("strike").exists() and os.getpid() != {learner}:
        {fault}
    take(state, action)

game = heap(play=play)
"""
WORK = {"iterations": 2, "moves": 200, "batch_size": 32}


def test_alphazero_learns_in_processes_repeats_itself_and_leaves_none(tmp_path, capfd):
    game, children = heap(), set(psutil.Process().children())
    runs = [
        train(game, out=tmp_path / str(n), threads=n, settings={"iterations": 8, "moves": 500})
        for n in (1, 2)
    ]
    errors = " ".join(capfd.readouterr().err.split())
    assert "run as plain Python" in errors
    assert "2 worker processes" in errors
    assert [runs[1].agent(0).move(moves) for moves in ("", "two", "three")] == [
        "one",
        "three",
        "two",
    ]
    assert runs[0].games > 100
    assert set(psutil.Process().children()) <= children


@pytest.mark.parametrize("learner", ["mmd", "ppo"])
@pytest.mark.slow
def test_the_other_learners_do_too(tmp_path, learner):
    game = kuhn()
    settings = {"learner": learner, "iterations": 30, "moves": 400}
    train(game, out=tmp_path, settings=settings, quiet=True)
    assert exploit(tmp_path, game=game, quiet=True).exploitability < 0.4  # uniform play: 0.458


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("{}['key']", "KeyError: 'key'"),
        ("while True: pass", "`play` does not return"),
        ("KEPT.append(bytes(5_000_000))", "`play` leaks memory: KEPT has grown"),
        ("ctypes.string_at(0)", "in `play`, a worker process died"),
    ],
)
def test_a_fault_in_a_worker_is_named_and_the_run_is_kept(tmp_path, fault, cause):
    rules, run = tmp_path / "rules.py", tmp_path / "run"
    rules.write_text(FAULTY.format(learner=psutil.Process().pid, fault=fault))
    done = threading.Event()

    def strike():
        while not done.wait(0.05) and not Run(run).checkpoints():
            pass
        Path(tmp_path, "strike").touch()

    threading.Thread(target=strike).start()
    try:
        with pytest.raises(SparringError, match=f"rules.py, line 10: {cause}(?s:.*)run is saved"):
            train(rules, out=run, threads=1, settings=WORK | {"iterations": 500}, quiet=True)
    finally:
        done.set()
    assert Agent.load(run, game=load_game(rules)).move("") in ("one", "two", "three")


def test_ctrl_c_gets_through_compiled_code_and_a_stuck_rule_is_stopped(monkeypatch):
    faults = []

    def mover(state):
        for fault in faults:
            fault()
        return state.seat

    position = Position.read(heap(mover=mover))
    faults[:] = [lambda: signal.raise_signal(signal.SIGINT)]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            position.play("one")
    finally:
        signal.signal(signal.SIGINT, before)
    monkeypatch.setattr(watchdog, "PATIENCE", 0.3)
    faults[:] = [lambda: [time.sleep(0.01) for _ in iter(int, 1)]]
    with pytest.raises(SparringError, match="`mover` does not return"):
        playouts(position, 1)
