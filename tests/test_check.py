"""`new` and `check`: each mistake in a user's rules is explained with its line and its moves."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from sparring import Position, SparringError, check, load_game
from sparring.errors import RulesError
from sparring.games.loading import BUILT_IN, new_game
from sparring.rules import count_bits, first_bit


@pytest.fixture
def spoil(tmp_path):
    """The game that `new` writes, with one change. Gives its file, and the change's line."""

    def change(old, new):
        path = new_game(str(tmp_path / "mine"))
        source = path.read_text()
        assert source.count(old) == 1
        path.write_text(source.replace(old, new))
        return path, source[: source.index(old)].count("\n") + 1

    return change


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_games_pass(name):
    report = check(load_game(name), 600)
    assert report.compiled_plies > 10 * report.plies > 0
    assert report.untested_symmetries == report.uncompiled == []


@pytest.mark.slow
def test_every_command_takes_the_new_game(sparring):
    assert sparring("new", "my-game")[0] == 0
    assert "No mistake found in my-game" in sparring("check", "my-game.py", "--plies", 300)[1]
    assert sparring("perft", "my-game.py", 3)[1] == f"{25 * 24 * 23}\n"
    assert sparring("train", "my-game.py", "--set=iterations=8", "--set=moves=6000")[0] == 0
    alone = sparring("analyze", "runs/my-game", "a1 a5 b1 b5 c1 e4", "--simulations", 0)[1]
    assert "play d1" in alone
    assert sparring("match", "my-game.py", "runs/my-game:20", "random", "--games", 4)[0] == 0
    assert sparring("export", "runs/my-game", "mine.onnx")[0] == 0


@pytest.mark.parametrize("name", ["taken", "taken.py", 'a"b', ""])
def test_new_neither_overwrites_nor_writes_odd_names(sparring, tmp_path, name):
    (tmp_path / "taken.py").write_text("mine")
    assert sparring("new", name)[0] == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


SWAP = "    state.seat = 1 - state.seat"
# One random game in several hundred starts like this: too rare for the plain games.
RARE = "state.board[0, 1] == 1 and action == 7 and (state.board > 0).sum() == 2"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "state.board[row, column] = state",
            "state.board[row + 1, column] = state",
            "line LINE: IndexError",
        ),
        (SWAP, f"    state.board[9 * ({RARE}), 0] += 0\n{SWAP}", "line LINE: IndexError"),
        ("return state.board.all()", "return False", "`legal` says .* no legal move"),
        ("return state.board.all()", "state.seat += 2; return False", "`result` changes the state"),
        ("return state.board.all()", "return scores", "`result` must return whether"),
        ("    return state.seat\n", "    state.seat\n", "`mover` gives None"),
        ("max_length=SIZE * SIZE", "max_length=12", "still going after `max_length`, 12"),
        ("== 2 - seat", "== 2 - seat or np.nan", "`observe` gives NaN"),
        (
            SWAP,
            f"{SWAP}\n    state.winner += np.uint8(2) - np.uint8(3) == 255",
            "winner=1 as plain",
        ),
        (SWAP, "    import secrets; state.seat = secrets.randbelow(2)", "`play` gives"),
        ("square_symmetries(), ", "[lambda a, b: (a[:, ::-1], b)], ", "symmetry 1 is wrong"),
        ("square_symmetries(), ", "[lambda a, b: (a[::-1], b)], ", "symmetry 1 is wrong"),
        ("{action // SIZE + 1}", "", "`move_text` calls two moves 'a'"),
        ('".XO"[mark]', '".X"[mark]', "line LINE: IndexError"),
    ],
)
def test_a_breach_is_explained_in_two_lines(spoil, old, new, cause):
    path, line = spoil(old, new)
    with pytest.raises(RulesError, match=cause.replace("LINE", str(line))) as error:
        check(load_game(path), 600)
    _, where = str(error.value).splitlines()
    assert re.fullmatch(r"At the start\.|After the moves:( [a-e][1-5])+", where)


def test_the_moves_of_a_rare_breach_lead_to_it(spoil):
    path, _ = spoil(SWAP, f"{SWAP}\n    state.seat += 4 * ({RARE})")
    with pytest.raises(RulesError, match=r"not one of its seats.\nAfter the moves: b1 c2$"):
        check(load_game(path), 600)


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("    state.seat = {'a': 1, 2: 0}[2]", "does not compile"),
        ("    if state.winner > 5:\n        play(state, action)", "`play` calls itself"),
        ("    state.board.flat[0] += 0", "`.flat` has"),
    ],
)
def test_code_that_cannot_be_compiled_safely_runs_as_python_and_is_named(spoil, new, cause):
    path, _ = spoil(SWAP, f"{new}\n{SWAP}")
    report = check(load_game(path), 100)
    assert report.uncompiled == ["play"]
    assert [(each.file, cause in each.text) for each in report.obstacles] == [(str(path), True)]


@pytest.mark.parametrize(
    "statement",
    [
        "state.board[far, 0] = 1",
        "state.board.ravel()[far] = 1",
        "state.board[np.array([far])] = 1",
        "state.seat = state.board[np.array([far])].sum()",
        "state.seat = np.take(state.board, far)",
        "state.seat = (1, 2)[far]",
        "state.seat = [1, 2][far]",
        "state.board[:, far] = 1",
        "state.seat = state.board[far].sum()",
        "state.board[0][np.ones(far // 1000, np.bool_)] = 1",
    ],
)
def test_no_way_of_indexing_escapes_the_bounds_check(spoil, statement):
    path, _ = spoil(SWAP, f"    far = 1_000_000_000 + action\n    {statement}")
    script = "import sys, sparring as s; s.Position.read(s.load_game(sys.argv[1]), 'a1')"
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.returncode == 1
    assert "RulesError" in done.stderr or "CompiledFaultError" in done.stderr


def test_train_checks_first_and_leaves_no_run(sparring, spoil, tmp_path):
    path, _ = spoil("square_symmetries(), ", "[lambda a, b: (a[:, ::-1], b)], ")
    code, _, errors = sparring("train", path)
    assert code == 2
    assert "symmetry 1 is wrong" in errors
    assert not (tmp_path / "runs").exists()


def test_symmetries_that_move_the_start_are_tested_in_pairs():
    game = load_game("othello")
    good = game.symmetries[0]  # a quarter turn, which swaps the colours of the start
    assert check(replace(game, symmetries=[good]), 100).untested_symmetries == [1]
    with pytest.raises(RulesError, match="symmetry 1 or 2 is wrong"):
        check(replace(game, symmetries=[good, lambda seen, policy: (seen[:, ::-1], policy)]), 100)


@pytest.mark.parametrize("bits", [0, 1, 12, -1, -(2**63), np.uint64(2**63), np.int64(40)])
def test_bit_helpers_count_all_64_bits(bits):
    digits = np.binary_repr(int(bits), 65)[1:]
    assert count_bits(bits) == digits.count("1")
    assert first_bit(bits) == len(digits) - len(digits.rstrip("0"))


def test_a_slip_in_reading_a_position_is_the_rules_fault_and_bad_text_is_not():
    game = replace(load_game("tic-tac-toe"), read_position=lambda text, state: [][int(text[1:])])
    with pytest.raises(RulesError, match=r"test_check\.py, line \d+: IndexError"):
        Position.read(game, "x1")
    with pytest.raises(SparringError, match="'xx' is not a position"):
        Position.read(game, "xx")


def test_a_game_without_a_notation_says_so():
    with pytest.raises(SparringError, match="no notation"):
        _ = Position.read(load_game("tic-tac-toe")).text
