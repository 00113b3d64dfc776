"""Bots and past networks are agents, and games go out to files and come in from them."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY
from hypothesis import given
from hypothesis import strategies as st
from toys import nim

from sparring import Agent, Position, SparringError, load_game, match, record, train
from sparring.data import Batch
from sparring.games.loading import BUILT_IN
from sparring.learn.agent import find_player
from sparring.machine import thread_count
from sparring.native.streams import new_streams
from sparring.play import searching
from sparring.play.examples import read_examples
from sparring.rules.compiled import rules_of
from sparring.runs.checkpoint import Stored
from sparring.runs.folder import Run
from sparring.runs.history import History

BOTS = """\
def first(position):
    return next(iter(position.moves))

def failing(position):
    return {}[position.ply]

def illegal(position):
    return "9"

def numeric(position):
    return 3
"""


def perfect_nim(position):
    return str(position.plain().stones % 4 or 1)


def test_a_function_is_an_agent():
    result = match(nim(30), [perfect_nim, "random"], 200)
    assert result.scores[0] > 0.95


def test_a_bot_is_asked_for_whole_moves_and_they_are_played(tmp_path):
    game, asked = load_game("russian-checkers"), {}

    def greedy(position):
        asked[position.text] = max(position.moves, key=lambda move: len(position.moves[move]))
        return asked[position.text]

    match(game, [greedy, greedy], 40, save=tmp_path / "games.txt")
    checked = []
    for line in (tmp_path / "games.txt").read_text().splitlines():
        position = Position.read(game)
        for move in line.split():
            if position.ply > 3:  # past the opening
                assert asked[position.text] == move
                checked.append(len(position.moves[move]))
            position = position.play(move)
    assert max(checked) >= 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("bots.py:failing", "The bot bots.py:failing failed. FOLDER/bots.py, line 5: KeyError"),
        ("bots.py:illegal", "The bot bots.py:illegal chose an illegal move."),
        ("bots.py:numeric", "The bot bots.py:numeric gave 3, and must give the text"),
        ("bots.py:missing", "must define a function `missing`"),
        ("bots.py", "as in bots.py:choose"),
    ],
)
def test_a_bots_mistake_names_the_bot_and_the_position(sparring, tmp_path, name, cause):
    (tmp_path / "bots.py").write_text(BOTS)
    code, _, errors = sparring("match", "connect-four", "bots.py:first", name)
    assert (code, cause.replace("FOLDER", str(tmp_path)) in errors) == (2, True)
    assert ("1 2 3 4 5 6 7" in errors) == cause.startswith("The bot")


def test_a_bot_that_a_run_names_is_not_run_unasked(sparring, tmp_path):
    (tmp_path / "bots.py").write_text(BOTS)
    command = "armada", "train-lifetime", "--out=run"
    assert (
        sparring(*command, "--set=iterations=1", "--set=moves=1", "--agent=bots.py:first")[0] == 0
    )
    (tmp_path / "bots.py").write_text("open('ran', 'w')")
    assert "give it with --agent" in sparring(*command, "--minutes=1")[2]
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["random", "mcts:50", "run", "bot"])
def test_every_player_gives_a_distribution_over_the_legal_moves(tic_tac_toe_run, name):
    game = load_game("tic-tac-toe")
    agent = {"run": tic_tac_toe_run.run, "bot": lambda position: min(position.moves)}.get(
        name, name
    )
    states = np.array([Position.read(game, text).state for text in ("", "1", "159")])
    roots = Batch(state=states, ply=[0, 1, 3], stream=new_streams(3, 0))
    decisions = find_player(game, agent).decide(roots)
    assert (decisions.policy * rules_of(game).inspect(states).legal).sum(axis=1) == pytest.approx(1)
    assert (decisions.policy[range(3), decisions.action] > 0).all()


def test_a_match_gives_results_by_seat_and_the_mean_length():
    result = match("tic-tac-toe", ["random", "random"], 20_000)
    # Of all random games, 58.5% are won by the first seat and 12.7% drawn, in 7.63 moves.
    assert result.seat_scores == pytest.approx([0.648, 0.352], abs=0.01)
    assert result.mean_length == pytest.approx(7.63, abs=0.04)


@pytest.mark.parametrize("name", BUILT_IN)
def test_saved_lines_replay_to_the_saved_arrays(tmp_path, name):
    game, files = load_game(name), [tmp_path / "games.txt", tmp_path / "games.npz"]
    result = match(game, ["random"] * game.seats, 4, save=files)
    assert result == match(game, ["random"] * game.seats, 4)
    lines, arrays = files[0].read_text().splitlines(), np.load(files[1])
    assert len(lines) == 4
    for number, line in enumerate(lines):
        end, rows = Position.read(game, line), arrays["game"] == number
        assert end.over
        assert arrays["result"][rows] == pytest.approx(np.tile(end.scores, (rows.sum(), 1)))
    replayed = read_examples(game, files[0])
    for field in ("observation", "legal", "mover", "result"):
        assert np.array_equal(replayed[field].ravel(), arrays[field].ravel())
    assert (arrays["policy"] * arrays["legal"]).sum(axis=1) == pytest.approx(len(game.parts))


def test_record_writes_varied_games_beside_earlier_ones(sparring, connect_four_run, tmp_path):
    command = "record", connect_four_run.run, "--games=30", "--simulations=20", "--json"
    first, second = (json.loads(sparring(*command)[1]) for _ in range(2))
    assert second["files"] == ["connect-four-games-2.txt", "connect-four-games-2.npz"]
    lines = Path(first["files"][0]).read_text().splitlines()
    assert len(set(lines)) == 30
    assert (
        len(np.load(first["files"][1])["policy"]) == len(" ".join(lines).split()) == first["moves"]
    )


@pytest.mark.parametrize("name", ["rules.py", "mine.npz", "no/folder.txt"])
def test_saving_spares_other_files(tmp_path, name):
    (tmp_path / "rules.py").write_text("import sparring\n")
    np.savez(tmp_path / "mine.npz", weights=[1])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SparringError, match=name):
        match("connect-four", ["random", "random"], save=tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("name", "learner"), [("games.txt", "alphazero"), ("games.npz", "ppo")])
def test_training_starts_from_recorded_games(connect_four_run, tmp_path, name, learner):
    record(connect_four_run.agent(50), tmp_path / name, games=400)
    settings = {"iterations": 1, "moves": 64, "learner": learner}
    taught, untaught = (
        train("connect-four", out=tmp_path / out, start_from=start, settings=settings, quiet=True)
        for out, start in [("taught", tmp_path / name), ("untaught", None)]
    )
    positions = ["4", "44", "43", "445", "4453", "3", "34", "1", "14", "5", "54", "4455", "26"]
    teacher = [analysis.policy for analysis in connect_four_run.agent(50).analyze_all(positions)]

    def agreement(training):
        moves = (analysis.move for analysis in training.agent(0).analyze_all(positions))
        return np.mean([policy[move] for policy, move in zip(teacher, moves, strict=True)])

    assert agreement(taught) > agreement(untaught) + 0.15


def test_training_starts_from_a_pdn_file(data, sparring):
    command = "train", "russian-checkers", "--set=iterations=1", "--set=moves=100"
    code, _, errors = sparring(*command, "--from", data / "pdn/ussr1947.pdn")
    assert (code, "recorded moves first" in errors) == (0, True)


def test_training_starts_from_a_run_of_other_options(tmp_path):
    sizes = TINY | {"iterations": 4, "moves": 2000}
    source = train("pig", out=tmp_path / "a", settings=sizes, quiet=True).run
    changed = {"target": 50, "iterations": 1, "moves": 400, "learning_rate": 0}
    run = train(
        "pig", out=tmp_path / "b", start_from=f"{source}@3", settings=changed, quiet=True
    ).run
    for name, array in Run(source).weights(3).items():
        assert np.array_equal(Run(run).weights()[name], array)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("RUN", "has 84 inputs and 9 outputs, and tic-tac-toe needs 18 and 11"),
        ("RUN@999", "no network from iteration 999. It has @1, @"),
        ("four.npz", "a row of 'observation' has 84 numbers, not 18"),
        ("four.txt", "four.txt, line 1, is not a game of tic-tac-toe. Move"),
        ("empty.txt", "holds no games"),
        ("nothing", "There is no run or file"),
    ],
)
def test_a_start_that_does_not_fit_is_explained(sparring, connect_four_run, source, cause):
    match("connect-four", ["random"] * 2, 2, save=["four.npz", "four.txt"])
    Path("empty.txt").write_text("# nothing\n")
    start = source.replace("RUN", str(connect_four_run.run))
    code, _, errors = sparring("train", "tic-tac-toe", "--from", start)
    assert (code, cause in errors) == (2, True), errors
    assert not Path("runs").exists()


def test_a_past_network_is_an_agent(connect_four_run, sparring):
    run = connect_four_run.run
    assert Agent.load(f"{run}@20").analyze() == Agent.load(run).analyze()
    assert match("connect-four", [f"{run}@20:0", f"{run}@2:0"], 400).scores[0] > 0.6
    assert sparring("analyze", f"{run}@2")[1] != sparring("analyze", run)[1]


@given(st.integers(1, 600))
def test_the_series_stays_small_and_spans_the_run(tmp_path_factory, last):
    history = History(tmp_path_factory.mktemp("history"))
    for iteration in range(1, last + 1):
        history.offer(iteration, Stored(Path.touch, Path.touch), iteration == last)
    kept = history.iterations()
    assert (kept[0], kept[-1]) == (1, last)
    assert min(last, 6) <= len(kept) <= 14
    assert max(np.diff(kept), default=0) <= max(1, last / 6)


def test_threads_reach_the_search_and_last_for_one_command(sparring, monkeypatch):
    sizes, pool = [], searching.ThreadPoolExecutor
    monkeypatch.setattr(searching, "ThreadPoolExecutor", lambda n: sizes.append(n) or pool(n))
    before = thread_count()
    assert sparring("match", "tic-tac-toe", "mcts:9", "random", "--threads", before + 3)[0] == 0
    assert (set(sizes), thread_count()) == ({before + 3}, before)
