"""Whatever happens to a run, its last good checkpoint is not lost."""

import errno
import itertools
import os
import random
import shutil
import sys
from pathlib import Path

import pytest
from kills import is_saving, kill_when, require_whole
from test_negotiator import write_deals
from test_training import after_iteration, files, learned, tiny

from sparring import Agent, SparringError
from sparring.learn import schedule
from sparring.nets.model import Model
from sparring.runs.folder import Run

SAVING_ALWAYS = (
    "from sparring.learn import schedule; schedule._SAVE_SECONDS = 0; "
    "from sparring.cli import main; main()"
)
LEARNERS = [
    "train connect-four --set moves=2000",
    "train negotiation --set moves=4000",
    "dialogue train deals.txt --valid deals.txt --set moves=600 --set width=16",
    "train leduc-poker --set solve=false --set moves=30000",
]
FILES = ["network.safetensors", "optimizer.safetensors", "replay.npz", "games.npz", "progress.json"]


@pytest.mark.parametrize("command", LEARNERS)
def test_a_run_that_is_killed_ends_as_one_that_never_was(command, sparring, tmp_path):
    write_deals(tmp_path / "deals.txt", 40, 0)
    words = [*command.split(), "--set=iterations=9", "--threads=2", "--out"]
    run, chooser = Run(tmp_path / "killed"), random.Random(command)
    early, late, delay = chooser.randint(1, 3), chooser.randint(5, 6), chooser.random()
    for is_time in (
        lambda seconds: len(run.metrics()) >= early and (seconds > delay / 40),
        lambda seconds: len(run.metrics()) >= late and is_saving(run),
    ):
        kill_when([sys.executable, "-c", SAVING_ALWAYS, *words, "killed"], is_time)
        require_whole(run)
    assert late - 1 <= run.progress().iteration < 9
    for out in ("killed", "whole"):
        code, _, errors = sparring(*words, out)
        assert code == 0, errors
    assert learned(run.folder) == learned(tmp_path / "whole")
    assert len(list((run.folder / "checkpoints").iterdir())) == 2


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """It has a checkpoint after its first iteration, and one after its second and last."""
    return tiny(tmp_path_factory.mktemp("whole")).run


def truncated(content):
    return content[:-50]


def one_bit_changed(content):
    return content[:-3] + bytes([content[-3] ^ 1]) + content[-2:]


@pytest.mark.parametrize("spoil", [truncated, one_bit_changed])
@pytest.mark.parametrize("name", FILES)
def test_damage_is_named_and_the_checkpoint_before_serves(whole, tmp_path, caplog, name, spoil):
    run = Run(shutil.copytree(whole, tmp_path / "run"))
    path = run.checkpoints()[-1] / name
    path.write_bytes(spoiled := spoil(path.read_bytes()))
    assert Agent.load(run.folder).move() in "1234567"
    assert tiny(run.folder).finished
    assert f"{name} is damaged" in caplog.text
    assert learned(run.folder) == learned(whole)
    assert [kept.read_bytes() for kept in run.folder.glob(f"*/*.damaged-*/{name}")] == [spoiled]


def test_with_no_whole_checkpoint_nothing_is_touched(whole, tmp_path):
    run = Run(shutil.copytree(whole, tmp_path / "run"))
    for checkpoint in run.checkpoints():
        (checkpoint / "network.safetensors").unlink()
    before = files(run.folder / "checkpoints")
    for use in (Agent.load, lambda folder: tiny(folder, iterations=3)):
        with pytest.raises(SparringError, match=r"000002/network\.safetensors is damaged"):
            use(run.folder)
    assert files(run.folder / "checkpoints") == before


@pytest.mark.parametrize("writes", range(7))
def test_a_full_disk_is_named_at_any_write_of_a_save(whole, tmp_path, monkeypatch, writes):
    left = iter(range(writes))

    def sync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        after_iteration(patch, 2, lambda: patch.setattr(os, "fsync", sync))
        with pytest.raises(SparringError, match=r"No space left on device\. Its last checkpoint"):
            tiny(tmp_path)
    assert Agent.load(tmp_path).move() in "1234567"
    tiny(tmp_path)
    assert learned(tmp_path) == learned(whole)


def test_a_loss_that_becomes_nan_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def blow_up():
        monkeypatch.setattr(schedule.Schedule, "next_rate", lambda _: 1e30)

    after_iteration(monkeypatch, 1, blow_up)
    with pytest.raises(SparringError, match="NaN"):
        tiny(tmp_path, iterations=5)
    assert Run(tmp_path).progress().iteration == 1
    assert -1 <= Agent.load(tmp_path).analyze().value <= 1


def test_a_run_can_be_read_but_not_trained_while_it_trains(tmp_path, monkeypatch, sparring):
    outcomes, out = [], tmp_path / "run"
    commands = ("analyze", out), ("train", "connect-four", "--out", out)
    after_iteration(monkeypatch, 2, lambda: outcomes.extend(sparring(*each) for each in commands))
    tiny(out)
    (read, analysis, _), (second, _, refusal) = outcomes
    assert (read, analysis[:11]) == (0, "start: play")
    assert (second, "Another process is training" in refusal) == (2, True)


def test_tensorboard_has_each_iteration_once_after_a_resume(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    tiny(tmp_path)
    tiny(tmp_path, iterations=4)
    points = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("Losses/value")
    lines = [line for line in Run(tmp_path).metrics() if line["value_loss"]]
    assert [point.step for point in points] == [line["iteration"] for line in lines]
    assert [point.value for point in points] == pytest.approx([x["value_loss"] for x in lines])
    assert len(points) >= 3


def test_a_lifetime_run_at_format_1_opens_and_resumes(tmp_path, sparring):
    shutil.copytree(Path(__file__).parent / "runs/format-1-lifetime", tmp_path / "run")
    fight = "--defender=cr90 a", "--attack=isd ii:front:close", "--dice=4 red double"
    assert sparring("armada", "advise", *fight, "--run=run")[0] == 0
    stored = Run("run").progress()
    longer = f"--set=iterations={stored.iteration + 1}"
    assert sparring("armada", "train-lifetime", "--out=run", longer)[0] == 0
    resumed = Run("run").progress()
    assert resumed.games > stored.games
    assert resumed.evaluation == pytest.approx(stored.evaluation, abs=0.02)


@pytest.mark.parametrize("name", ["replay.npz", "games.npz", "optimizer.safetensors"])
@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"x")])
def test_a_whole_network_trains_on_without_the_rest(whole, tmp_path, sparring, name, spoil):
    run = Run(shutil.copytree(whole, tmp_path / "run"))
    for checkpoint in run.checkpoints():
        spoil(checkpoint / name)
    code, _, errors = sparring("train", "connect-four", "--out=run", "--set=iterations=3")
    assert (code, f"000002/{name} is missing or damaged" in errors) == (0, True)
    assert run.metrics()[:2] == Run(whole).metrics()
    assert run.progress().iteration == 3


@pytest.mark.parametrize("line", [b'{"iteration": 1, "sec', b"\0\xff", b"", b"[]", b'{"a": 1}'])
def test_a_broken_line_of_the_metrics_is_left_out(whole, tmp_path, sparring, line):
    run = Run(shutil.copytree(whole, tmp_path / "run"))
    _, second = (path := run.folder / "metrics.jsonl").read_bytes().splitlines()
    path.write_bytes(b"\n".join([line, second, b""]))
    assert sparring("report", "run")[0] == 0
    assert tiny(run.folder, iterations=3).finished
    assert [line["iteration"] for line in run.metrics()] == [2, 3]


@pytest.mark.parametrize("fault", [TypeError, KeyError])
def test_a_fault_of_our_own_is_not_called_damage(whole, tmp_path, monkeypatch, fault):
    def load(*_):
        raise fault

    monkeypatch.setattr(Model, "load", load)
    with pytest.raises(fault):
        tiny(shutil.copytree(whole, tmp_path / "run"), iterations=3)


def test_files_that_another_program_holds_delay_a_save_and_outlast_pruning(tmp_path, monkeypatch):
    replace, refusals = Path.replace, itertools.cycle([True, False])

    def refuse(*_):
        raise PermissionError(errno.EACCES, "The file is being used by another process")

    monkeypatch.setattr(schedule, "_SAVE_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(
            Path, "replace", lambda *paths: (refuse if next(refusals) else replace)(*paths)
        )
        patch.setattr(Path, "rename", refuse)
        assert tiny(tmp_path, iterations=4).finished
    assert len(Run(tmp_path).checkpoints()) == 4
    tiny(tmp_path, iterations=5)
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2
