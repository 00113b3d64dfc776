"""Other programs as agents, and an agent as another program's engine."""

import os
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import psutil
import pytest
from conftest import TINY

from sparring import Agent, GymEnv, Position, SparringError, load_game, match, train
from sparring.apps.armada.joust_task import train_lifetime
from sparring.apps.engine.serving import serve_engine
from sparring.apps.engine.thinking import seconds_for_move

# Seats take turns to fill a square board, and whoever has A1 wins. A move may take two actions.
CORNER = """
import numpy as np
from sparring import Game

COUNTERS = [("filled", np.int8), ("begun", np.int8), ("twice", np.int8)]

def mover(state):
    return state.filled % 2

def legal(state, mask):
    for cell in range(len(mask)):
        mask[cell] = state.owner[cell] == 0 and (state.begun == 0 or state.begun == cell + 1)

def play(state, cell):
    state.begun = cell + 1 if state.twice and not state.begun else 0
    if state.begun:
        return
    state.owner[cell] = 1 + state.filled % 2
    state.filled += 1

def result(state, scores):
    if state.filled < len(state.owner):
        return False
    scores[:] = -1
    scores[state.owner[0] - 1] = 1
    return True

def observe(state, seat, seen):
    seen[:] = state.owner
    seen[0] += 3 * seat

def game(size=3, komi=0.5, prefix="", twice=False):
    def move_text(state, cell):
        return "" if state.begun else f"{prefix}{'ABCD'[cell % size]}{cell // size + 1}"

    print("a line from the rules")
    return Game(
        name="corner", state=[("owner", np.int8, size * size), *COUNTERS],
        initial={"twice": twice}, continuing="begun",
        actions=size * size, observation=size * size, max_length=3 * size * size,
        mover=mover, legal=legal, play=play, result=result, observe=observe,
        move_text=move_text,
    )
"""

# Plays that game over either protocol. Arguments: a folder for its log, and what to do for a move.
MOCK = """
import os, subprocess, sys, time

folder, manner = sys.argv[1:3]
log = open(f"{folder}/{os.getpid()}.log", "w", buffering=1)
taken = []

def move(prefix=""):
    if manner == "die":
        sys.exit("out of cheese")
    if manner == "hang":
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
        open(f"{folder}/{child.pid}.child", "w")
        time.sleep(60)
    if manner == "shout":
        sys.stderr.write("thinking" * 50_000)
    if manner.startswith("say="):
        return manner[4:]
    free = [prefix + file + rank for rank in "123" for file in "abc"]
    taken.append(next(cell for cell in free if cell not in taken))
    return taken[-1]

print("Mock 1.0, a banner", flush=True)
for line in sys.stdin:
    log.write(line)
    command, *words = line.split()
    if command == "quit":
        break
    elif command == "uci":
        print("option name Skill Level type spin default 20 min 0 max 20\\nuciok")
    elif command == "isready":
        print("readyok")
    elif command == "position":
        taken = words[2:]
    elif command == "go":
        print(f"info depth 1\\nbestmove {move('a1')} ponder a1a1")
    elif command == "genmove":
        print(f"= {move()}\\r\\n\\r")
    elif command == "play" and manner == "refuse":
        print("? illegal move\\n")
    elif command not in ("setoption", "ucinewgame"):
        taken = taken + [words[1].lower()] if command == "play" else []
        print("=\\n")
    sys.stdout.flush()
"""

UNTRAINED_CHESS = (
    "import sys, sparring; from sparring.apps.engine.serving import serve_engine; "
    "serve_engine(sparring.Agent('chess', simulations=4), sys.stdin, sys.stdout)"
)


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "corner.py"
    path.write_text(CORNER)
    return path


@pytest.fixture(scope="module")
def games(rules):
    return {"gtp": load_game(rules), "uci": load_game(rules, prefix="a1", twice=True)}


@pytest.fixture(scope="module")
def corner_run(rules):
    return train(rules, out=rules.parent / "run", settings=TINY, quiet=True).run


@pytest.fixture
def mock(tmp_path):
    """Gives a mock's command. Afterwards, none of its processes may be left."""
    script = tmp_path / "mock engine.py"
    script.write_text(MOCK)
    yield lambda manner="fair": shlex.join(
        map(str, [sys.executable, "-S", script, tmp_path, manner])
    )
    started = [int(path.stem) for path in tmp_path.iterdir() if path.stem.isdecimal()]
    assert [pid for pid in started if not ends(pid)] == []


def ends(pid):
    """An orphan that has been killed is a zombie until the system collects it."""
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.01)
    return False


def logs(folder):
    return [path.read_text().splitlines() for path in folder.glob("*.log")]


def installed(program):
    found = shutil.which(program) or shutil.which(program, path="/usr/games")
    return shlex.quote(found) if found else pytest.skip(f"{program} is not installed")


def converse(agent, commands):
    """What the agent says, as an engine, to these lines."""
    said = []
    output = SimpleNamespace(write=said.append, flush=lambda: None)
    serve_engine(agent, commands(said) if callable(commands) else commands, output)
    return "".join(said)


def gtp(agent, *commands):
    return [each.strip() for each in converse(agent, commands).split("\n\n")[:-1]]


def best_moves(agent, *commands):
    lines = converse(agent, commands).splitlines()
    return [line.split()[1] for line in lines if line.startswith("bestmove")]


def first_free(position):
    return next(iter(position.moves))


@pytest.mark.parametrize("protocol", ["gtp", "uci"])
@pytest.mark.parametrize("threads", [1, 3])
def test_an_engine_plays_the_games_of_a_bot_with_its_strategy(
    games, mock, tmp_path, protocol, threads
):
    for name, agent in [("bot", first_free), ("engine", f"{protocol}:{mock()}")]:
        match(games[protocol], [agent, "random"], 24, threads=threads, save=tmp_path / name)
    assert (tmp_path / "engine").read_text() == (tmp_path / "bot").read_text()
    assert [log[-1] for log in logs(tmp_path)] == ["quit"] * threads


def test_a_process_that_keeps_its_game_is_told_only_the_new_moves(games, mock, tmp_path):
    match(games["gtp"], [f"gtp:{mock()}", "random"], 2, threads=2)
    for log in logs(tmp_path):
        assert log[:3] == ["boardsize 3", "clear_board", "komi 0.5"]
        assert log.count("clear_board") == 1
    assert len(logs(tmp_path)) == 2


def test_uci_options_and_limits_are_sent(games, mock, tmp_path):
    match(games["uci"], [f"uci:'skill level=0' depth=3 nodes=9 {mock()}", "random"], 2, threads=1)
    assert logs(tmp_path)[0][:6] == [
        "uci",
        "setoption name Skill Level value 0",
        "ucinewgame",
        "isready",
        "position startpos",
        "go depth 3 nodes 9",
    ]


def test_resigning_loses_that_game_and_the_others_go_on(games, mock, tmp_path):
    agents = [f"gtp:{mock('say=Resign')}", first_free, "random"]
    result = match(games["gtp"], agents, 8, save=[tmp_path / "a.txt", tmp_path / "a.npz"])
    assert result.scores[0] == 0
    assert sum(result.scores) == 1.5
    lengths = [len(line.split()) for line in (tmp_path / "a.txt").read_text().splitlines()]
    assert (len(lengths), lengths.count(9)) == (24, 8)
    assert match(games["gtp"], agents[:2], 2).scores == [0, 1]


def test_much_standard_error_does_not_block_an_engine(games, mock):
    assert match(games["gtp"], [f"gtp:timeout=20 {mock('shout')}", "random"], 2).games == 2


@pytest.mark.parametrize(
    ("start", "manner", "message"),
    [
        ("gtp:", "die", r"died with exit code 1 at 'genmove \w+'.\n  out of cheese"),
        ("uci:", "die", "died with exit code 1 at 'go movetime 100'"),
        ("gtp:timeout=1 ", "hang", "hung: it had not answered .* after 1 s"),
        ("gtp:", "say=D9", "chose an illegal move. .*'D9'.*\nThe moves were: [A-C]"),
        ("gtp:", "say=", "answered '', which is not a move"),
        ("uci:", "say=(none)", r"answered '\(none\)', which is not a move"),
        ("gtp:", "refuse", "refused 'play black ..': illegal move"),
        ("uci:'Skil Level=0' ", "fair", "Did you mean 'Skill Level'"),
        ("uci:'Skill Level=21' ", "fair", "takes 0 to 20 for Skill Level"),
        ("uci:'Hash=1\nquit' ", "fair", "line break"),
        ("uci:depth=0 ", "fair", "whole number .* for depth"),
        ("gtp:depth=1 ", "fair", "only `timeout`"),
        ("gtp:timeout=soon ", "fair", "needs a timeout"),
        ("gtp:./absent ", "fair", "cannot be started: ./absent"),
        ('gtp:" ', "fair", "cannot be split into words"),
    ],
)
def test_an_engine_at_fault_is_named(games, mock, start, manner, message):
    with pytest.raises(SparringError, match=f"^The engine .*mock engine.py.*{message}"):
        match(games[start[:3]], [start + mock(manner), "random"], 8, threads=2)


@pytest.mark.skipif(sys.platform == "win32", reason="a signal there ends the process")
def test_ctrl_c_ends_an_engine_that_is_thinking(games, mock, tmp_path):
    def interrupt():
        while not list(tmp_path.glob("*.child")):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        match(games["gtp"], [f"gtp:{mock('hang')}", "random"], 2)


def test_no_shell_reads_the_command(games, mock, tmp_path):
    match(games["gtp"], [f"gtp:{mock()} > {shlex.quote(str(tmp_path / 'out'))}", "random"], 2)
    assert not (tmp_path / "out").exists()


def test_engines_are_refused_where_they_cannot_play(games):
    for game, agent, message in [
        ("pig", "gtp:engine", "GTP cannot carry pig: .* no chance"),
        ("othello", "uci:engine", "'d3' is not written like e2e4"),
        ("othello", "gtp: ", "has no command"),
    ]:
        with pytest.raises(SparringError, match=message):
            match(game, [agent, "random"])
    with pytest.raises(SparringError, match="only in matches"):
        GymEnv("othello", "gtp:engine")
    with pytest.raises(SparringError, match="Neither GTP nor UCI can carry pig"):
        converse(Agent("pig"), [])


def test_a_command_in_a_run_is_not_run_unasked(tmp_path):
    run = shutil.copytree(Path(__file__).parent / "runs/format-1-lifetime", tmp_path / "run")
    text = (run / "run.toml").read_text()
    (run / "run.toml").write_text(text.replace('"heuristic"', '"gtp:engine"'))
    with pytest.raises(SparringError, match="names the code 'gtp:engine'"):
        train_lifetime(out=run, settings={"iterations": 3})


def test_our_engine_plays_for_our_client_as_its_run_does(corner_run, games, rules, tmp_path):
    words = [sys.executable, "-m", "sparring", "engine", corner_run, "--game", rules]
    engine = f"gtp:{shlex.join(map(str, words))} --simulations 20"
    for name, agent in [("run", f"{corner_run}:20"), ("engine", engine)]:
        match(games["gtp"], [agent, "random"], 8, threads=1, save=tmp_path / name)
    assert (tmp_path / "engine").read_text() == (tmp_path / "run").read_text()


def test_standard_output_has_the_protocol_alone(sparring, corner_run, rules):
    typed = "7 name # who?\r\n\n8\tfly\ngenmove B\nquit\nname\n"
    code, output, errors = sparring("engine", corner_run, "--game", rules, typed=typed)
    move = Agent.load(corner_run).move()
    assert (code, output) == (0, f"=7 Sparring\n\n?8 unknown command\n\n= {move}\n\n= \n\n")
    assert "a line from the rules" in errors


def test_gtp_commands(games, capsys):
    expected = [
        ("protocol_version", "= 2"),
        ("known_command undo", "= true"),
        ("known_command fly", "= false"),
        ("boardsize 19", "? unacceptable size"),
        ("boardsize", "? syntax error"),
        ("boardsize 3", "="),
        ("komi 6.5", "="),
        ("komi much", "? syntax error"),
        ("undo", "? cannot undo"),
        ("play red B2", "? syntax error"),
        ("play BLACK b2", "="),
        ("play b C3", "? illegal move: it is white's turn"),
        ("genmove b", "? illegal move: it is white's turn"),
        ("play w B2", "? illegal move"),
        ("reg_genmove w", "= A1"),
        ("time_settings 600 30 5", "="),
        ("time_left w 500 0", "="),
        ("genmove w", "= A1"),
        ("play b A1", "? illegal move"),
        ("undo", "="),
        ("play w A1", "="),
        ("clear_board", "="),
        ("play b A1", "="),
    ]
    commands, responses = zip(*expected, strict=True)
    assert gtp(Agent(games["gtp"], simulations=2000), *commands) == list(responses)
    assert "as if the komi were 0.5" in capsys.readouterr().err


def test_an_othello_pass_may_be_said_or_left_out():
    moves = ["d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1"]  # and then black has no move
    played = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves)]
    agent = Agent("othello", simulations=10)
    assert gtp(agent, *played, "genmove b", "undo", "play b pass")[-3:] == ["= pass", "=", "="]
    assert gtp(agent, *played, "play w e3", "undo", "genmove b")[-3:] == ["=", "=", "= pass"]


def test_uci_answers_isready_while_it_searches_and_bestmove_only_after_stop(games):
    def commands(said):
        yield from ["uci", "position startpos moves a1B2", "go infinite"]
        while not any("nodes 500" in line for line in said):
            time.sleep(0.01)
        yield from ["joho isready", "stop", "quit", "isready"]

    lines = converse(Agent(games["uci"], simulations=500), commands).splitlines()
    assert lines[0].startswith("id name Sparring")
    assert lines[2] == "uciok"
    assert lines[-2:] == ["readyok", "bestmove a1A1"]


def test_uci_limits_the_search(games):
    def most_nodes(go):
        return int(converse(Agent(games["uci"], simulations=300), [go]).split()[-8])

    assert most_nodes("go wtime 6000000 btime 0") == 300
    assert most_nodes("go wtime 0 btime 6000000") == most_nodes("go movetime 0") == 8
    assert most_nodes("go nodes 77") == 77
    assert seconds_for_move(1, increment=10) < 0.5 < seconds_for_move(60) < 3


def test_a_wrong_position_is_not_played_from(games):
    said = converse(Agent(games["uci"]), ["position startpos moves a1z9", "go"])
    assert said.startswith("info string Move 1 cannot be 'a1z9'")
    assert said.endswith("bestmove 0000\n")


def test_chess_from_a_fen_and_past_an_unclaimed_draw():
    agent = Agent("chess", simulations=20)
    mate = "position fen 7k/5ppp/8/8/8/8/8/R3K3 b - - 0 1 moves h8g8"
    assert best_moves(agent, mate, "go", "go searchmoves e1e2") == ["a1a8", "e1e2"]
    repeating = "position startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3
    assert best_moves(agent, repeating, "go")[0] in Position.read(agent.game).moves


def test_python_chess_and_our_client_play_with_our_uci_engine():
    chess = pytest.importorskip("chess")
    engines = pytest.importorskip("chess.engine")
    words = [sys.executable, "-c", UNTRAINED_CHESS]
    assert match("chess", [f"uci:nodes=2 {shlex.join(words)}", "random"], 2, threads=1).games == 2
    board, clock = chess.Board(), engines.Limit(white_clock=60, black_clock=60)
    with engines.SimpleEngine.popen_uci(words, timeout=120) as engine:
        for _ in range(20):
            board.push(engine.play(board, clock).move)
        with engine.analysis(board) as analysis:
            assert analysis.get()["pv"][0] in board.legal_moves


def test_go_is_passed_out_and_undone():
    agent = Agent(load_game("go", size=5), simulations=10)
    responses = gtp(agent, "play b pass", "play w pass", "genmove b", *["undo"] * 3, "play b C3")
    assert responses == ["=", "=", "= pass", "=", "=", "=", "="]


def test_grhino_beats_random_at_othello(tmp_path):
    engine = f"gtp:{installed('gtp-rhino')} -b 0 -m 2 -e 4 -w 4"
    assert match("othello", [engine, "random"], 8, save=tmp_path / "games").scores[0] > 0.7
    assert "pass" in (tmp_path / "games").read_text()


def test_gnu_go_beats_random():
    flags = "--mode gtp --level 0 --chinese-rules --capture-all-dead --positional-superko"
    engine = f"gtp:{installed('gnugo')} {flags}"
    assert match(load_game("go", size=7), [engine, "random"], 2).scores[0] == 1


def test_stockfish_beats_random():
    engine = f"uci:'Skill Level=10' depth=4 {installed('stockfish')}"
    assert match("chess", [engine, "random"], 2).scores[0] == 1
