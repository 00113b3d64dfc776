"""The commands, as a user runs them."""

import io
import json
import os
import pty
import select
import signal
import subprocess
import sys
import time

import onnx
import pytest
from toys import DRAW, LOSS, WIN, Choice, Die, tree_game

from sparring import Agent
from sparring.cli.opponent import play_against
from sparring.cli.shared import quoted
from sparring.runs.folder import Run


def records(outcome):
    code, output, errors = outcome
    assert code == 0, errors
    return [json.loads(line) for line in output.splitlines()]


def test_train_reports_and_then_says_that_it_is_finished(sparring):
    command = ("train", "tic-tac-toe", "--set", "iterations=2", "--set", "moves=300", "--json")
    [report] = records(sparring(*command))
    assert report["run"] == "runs/tic-tac-toe"
    assert report["positions"] > report["games"] > 0
    assert set(report["evaluation"]) == {"random", "mcts:200"}
    again = sparring(*command)
    assert records(again) == [report]
    assert "already finished" in again[2]


def test_analyze_gives_a_line_for_each_position(sparring, connect_four_run):
    win, block = records(sparring("analyze", connect_four_run.run, "121212", "12121", "--json"))
    assert (win["position"], win["move"], win["value"]) == ("121212", "1", 1)
    assert block["move"] == "1"
    assert list(block["policy"]) == list("1234567")
    assert sum(block["policy"].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "content",
    [
        b"4453\n12\n",
        b"\xef\xbb\xbf4453\r\n\r\n12",
        b'# Openings\n"4453",,\n,,\n 12 # second\n',
        b"4453\r12\r",
    ],
)
def test_a_file_of_positions_reads_the_same_however_it_was_saved(
    sparring, connect_four_run, tmp_path, content
):
    (tmp_path / "positions.txt").write_bytes(content)
    command = ("analyze", connect_four_run.run, "--simulations", 0, "--json")
    assert records(sparring(*command, "--file", "positions.txt")) == records(
        sparring(*command, 4453, 12)
    )


def test_a_bad_line_in_a_file_is_named(sparring, connect_four_run, tmp_path):
    (tmp_path / "positions.txt").write_text("44\n\n49\n")
    code, output, errors = sparring("analyze", connect_four_run.run, "--file", "positions.txt")
    assert (code, output) == (2, "")
    assert "positions.txt, line 3" in errors


def test_match_scores_agents_in_their_order(sparring, connect_four_run):
    agents = ("random", f"{connect_four_run.run}:50")
    [result] = records(sparring("match", "connect-four", *agents, "--games", 20, "--json"))
    assert result["games"] == 20
    assert result["scores"][1] > 0.9 > result["intervals"][0][1]


def test_perft_and_games(sparring):
    assert records(sparring("perft", "connect-four", 1, "--position", 444444, "--json")) == [
        {"nodes": 6}
    ]
    assert {"connect-four", "tic-tac-toe"} <= {
        game["name"] for game in records(sparring("games", "--json"))
    }


@pytest.mark.parametrize("seat", [0, 1])
def test_play_from_either_seat_survives_garbled_input(sparring, tic_tac_toe_run, seat):
    typed = "[/]\n\n0\n" + "\n".join("123456789")
    code, output, _ = sparring("play", tic_tac_toe_run.run, "--seat", seat, typed=typed)
    assert code == 0
    assert "cannot be '[/]': the legal moves are" in output
    assert f"Seat {1 - seat} plays" in output
    assert "You lose" in output or "A draw" in output


def test_play_hints_undoes_and_leaves_at_the_end_of_input(sparring, connect_four_run):
    code, output, errors = sparring("play", connect_four_run.run, typed="undo\n4\nHINT\nundo\n")
    assert (code, errors) == (0, "")
    assert "nothing to undo" in output
    assert "Hint: play" in output
    assert output.count(". . . . . . .\n" * 6) == 2


def test_play_rolls_the_dice(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.StringIO("2\n"))
    play_against(Agent(tree_game(Choice(0, [DRAW, Die([WIN, LOSS], odds=[0, 1])]))), seat=0)
    output = capsys.readouterr().out
    assert "Chance gives 2" in output
    assert "You lose" in output


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train conect-four", "Did you mean 'connect-four'"),
        ("train missing.py", "no rules file"),
        ("train connect-four --set widht=3", "Did you mean 'width'"),
        ("train connect-four --set width=wide", "width='wide'"),
        ("train connect-four --set width", "KEY=VALUE"),
        ("train connect-four --set slots=1000000 --set simulations=100000", "GB of memory"),
        ("train connect-four --minutes 0", "minutes"),
        ("train connect-four --minutes nan", "minutes"),
        ("train connect-four --threads 0", "Threads"),
        ("play .", "not a run"),
        ("play nowhere", "not a run"),
        ("play RUN --seat 2", "seats 0 to 1"),
        ("analyze RUN 448", "Move 3"),
        ("analyze RUN 1212121", "the game is over"),
        ("analyze RUN --file missing.txt", "missing.txt"),
        ("analyze RUN --simulations -1", "Simulations"),
        ("match connect-four random", "2 seats"),
        ("match connect-four random clever", "Unknown agent 'clever'"),
        ("match connect-four random mcts:many", "number of simulations"),
        ("match connect-four random random --games 0", "games"),
        ("match tic-tac-toe random RUN", "run of connect-four"),
        ("export RUN notes.txt", "ends in .onnx"),
        ("review othello games.pdn", "games.pdn"),
        ("check pig --set players=9", "players"),
        ("play RUN --save no/such/folder", "no/such/folder"),
        ("perft connect-four 3 --set size=4", "no options"),
    ],
)
def test_a_mistake_gets_one_message_and_exit_code_2(
    sparring, connect_four_run, tmp_path, command, cause
):
    code, output, errors = sparring(
        *(connect_four_run.run if w == "RUN" else w for w in command.split())
    )
    assert (code, output, len(errors.splitlines())) == (2, "", 1)
    assert cause in errors
    assert not list(tmp_path.iterdir())


def test_ctrl_c_saves_and_exits_cleanly(tmp_path):
    command = [
        sys.executable,
        "-m",
        "sparring",
        "train",
        "tic-tac-toe",
        "--out",
        tmp_path,
        "--json",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        while len(Run(tmp_path).metrics()) < 2 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    [report] = records((process.returncode, output, errors))
    assert "Traceback" not in errors
    assert not report["finished"]
    assert report["games"] == Run(tmp_path).metrics()[-1]["games"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import sparring.cli", "numpy"),
        ("import sparring.data", "torch"),
        ("from sparring import Agent; Agent.load(sys.argv[1]).move()", "torch"),
    ],
)
def test_heavy_libraries_load_only_when_needed(connect_four_run, code, absent):
    script = f"import sys; {code}; assert {absent!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", script, connect_four_run.run], check=True)


def test_a_terminal_shows_that_a_job_without_a_measure_is_under_way():
    ours, theirs = pty.openpty()
    script = "from sparring.terminal.display import Display\nwith Display(): input()"
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        shown = b""
        while b"Working, 1 s" not in shown and select.select([ours], [], [], 30)[0]:
            shown += os.read(ours, 1000)
            if len(shown) > 5000:
                break
        process.communicate(b"\n")
    assert b"Working" in shown


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export RUN model.onnx", "model.onnx"),
        ("report RUN --out .", "report.html"),
        ("report RUN --out .", "report.png"),
        ("play RUN --save rules.py", "rules.py"),
        ("play RUN --save notes.txt", "notes.txt"),
    ],
)
def test_a_command_writes_over_its_own_files_and_no_others(
    sparring, connect_four_run, tmp_path, command, name
):
    words = [connect_four_run.run if word == "RUN" else word for word in command.split()]
    (tmp_path / name).write_text("import mine\n")
    code, _, errors = sparring(*words, typed="4\n")
    assert (code, name in errors) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["import mine\n"]
    (tmp_path / name).unlink()
    assert [sparring(*words, typed="4\n")[0] for _ in range(2)] == [0, 0]


def test_another_tools_model_is_not_replaced(sparring, connect_four_run, tmp_path):
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([], "main", [], [])), "model.onnx")
    assert "did not write it" in sparring("export", connect_four_run.run, "model.onnx")[2]


def test_a_suggested_command_is_quoted_for_the_systems_shell(monkeypatch):
    assert quoted("my runs/a") == "'my runs/a'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert (quoted(r"runs\a"), quoted(r"my runs\a&b")) == (r"runs\a", r'"my runs\a&b"')
