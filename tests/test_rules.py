"""The contract: what a game may do, and what happens when it breaks it."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toys import dealt_nim, nim, search_start

from sparring import CHANCE, Agent, Position, SparringError, check, load_game, match
from sparring.errors import RulesError
from sparring.games import connect_four
from sparring.play.searching import SearchPlayer
from sparring.rules.compiled import rules_of
from sparring.rules.identity import fingerprint
from sparring.rules.perft import perft
from sparring.rules.survey import survey

RULES = """
import numpy as np
import helpers
from sparring import Game

def play(state, action):
    state.size -= helpers.taken(action)
    state.round += 1

def legal(state, mask):
    mask[:] = True

def result(state, scores):
    return state.size <= 0

def observe(state, seat, out):
    out[0] = state.size

def game(size: int = 6):
    return Game(name="pile", state=[("round", "i1"), ("size", "i8")], initial={"size": size},
                seats=1, actions=2, observation=1, max_length=99, mover=lambda state: 0,
                legal=legal, play=play, result=result, observe=observe)
"""
HELPERS = "EXTRA = 1\ndef taken(action):\n    return action + EXTRA\n"


@pytest.fixture
def rules_file(tmp_path):
    (tmp_path / "helpers.py").write_text(HELPERS)
    (tmp_path / "pile.py").write_text(RULES)
    return tmp_path / "pile.py"


def after_one_move(game):
    return str(Position.read(game, "1"))


def test_options_reach_the_rules_as_data(rules_file):
    assert after_one_move(load_game(rules_file)) == "round=1, size=5"
    assert after_one_move(load_game(rules_file, size="20")) == "round=1, size=19"
    with pytest.raises(SparringError, match=r"size='many'.*integer"):
        load_game(rules_file, size="many")
    with pytest.raises(SparringError, match="Did you mean 'size'"):
        load_game(rules_file, sise=3)


def test_an_edit_to_a_constant_in_another_file_takes_effect(rules_file):
    before = load_game(rules_file)
    assert after_one_move(before) == "round=1, size=5"
    rules_file.with_name("helpers.py").write_text(HELPERS.replace("= 1", "= 2"))
    after = load_game(rules_file)
    assert after_one_move(after) == "round=1, size=4"
    assert fingerprint(rules_of(after)) != fingerprint(rules_of(before))


def test_a_refactoring_keeps_the_fingerprint(rules_file):
    before = rules_of(load_game(rules_file))
    rules_file.write_text("# Tidied.\n" + RULES.replace('"i8"', '"i2"'))
    after = rules_of(load_game(rules_file))
    assert fingerprint(after) == fingerprint(before)
    assert survey(after).encoding != survey(before).encoding


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("out[0] =", "out[state.round] =", r"pile\.py, line 17: IndexError"),
        ("state.round += 1", "state.round += 1 // action", r"pile\.py, line 8: ZeroDivisionError"),
        ("state.round += 1", "state.turn += 1", r"pile\.py, line 8: .*no (field|attribute) 'turn'"),
        ("mask[:] = True", "mask[:] = state.size > 2", "unfinished position has no legal move"),
        ("return state.size", "scores[0] = 1e31; return state.size", r"which is NaN or beyond"),
        ("out[0] = state.size", "out[0] = np.nan", "NaN"),
        ("state: 0", "state: 1", "not one of its seats"),
        ("state.round += 1", "state.round += __import__('secrets').randbelow(9)", "`play` gives"),
        ("seats=1", "seats=1, key=['round']", "outside `key`"),
        ('"round", "i1"', '"round", "f2"', "'round' needs np.float32, not float16"),
        ("seats=1", "seats=9", "`seats` must come to 1 to 8"),
        ("def legal(state, mask):", "def legal(state, mask)", "SyntaxError.*line 10"),
        ("def game(", "def other(", "must define `game`"),
    ],
)
def test_a_mistake_in_the_rules_is_named_in_a_few_lines(rules_file, old, new, message):
    rules_file.write_text(RULES.replace(old, new))
    with pytest.raises(RulesError, match=message) as error:
        check(load_game(rules_file), 200)
    assert len(str(error.value).splitlines()) <= 2


def test_a_mistake_met_inside_a_search_is_explained_too(rules_file):
    rules_file.write_text(RULES.replace("out[0] =", "out[state.round // 2] ="))
    with pytest.raises(RulesError, match=r"line 17: IndexError.*\n.*round=2"):
        search_start(load_game(rules_file))


def test_odds_must_sum_to_one():
    def odds(state, probabilities):
        probabilities[0] = 0.9

    game = nim(5)
    game = replace(game, mover=lambda state: CHANCE, outcomes=2, odds=odds, resolve=game.play)
    with pytest.raises(RulesError, match="sum to 1"):
        survey(rules_of(game))


def test_a_symmetry_may_only_rearrange():
    with pytest.raises(RulesError, match="symmetry 1"):
        _ = replace(nim(5), symmetries=[lambda seen, policy: (seen, policy * 2)]).permutations


def test_a_deal_follows_its_seed_and_covers_its_range():
    rules = rules_of(dealt_nim())
    stones = rules.step(rules.starts(20_000), np.arange(20_000))[:, 0].astype(int)
    assert np.array_equal(stones[:5], rules.step(rules.starts(5), np.arange(5))[:, 0])
    assert np.bincount(stones)[1:] == pytest.approx([1000] * 20, abs=130)


def test_a_move_of_several_parts_reaches_the_rules_as_an_array():
    def legal(state, mask):
        mask[1:] = True  # the first part must be 1

    def play(state, parts):
        state.stones = max(0, state.stones - (100 * parts[0] + 10 * parts[1] + parts[2]))

    game = replace(nim(1000), actions=(2, 3, 4), legal=legal, play=play)
    action = np.ravel_multi_index((1, 2, 3), (2, 3, 4))
    assert str(Position.read(game).after(action)) == "stones=877, seat=0"
    assert match(game, ["random", "random"], games=40).scores == [0.5, 0.5]
    assert Agent(game, simulations=20).move().startswith("2/")


def test_alphazeros_search_refuses_hidden_information():
    with pytest.raises(SparringError, match="hidden information"):
        SearchPlayer(replace(nim(5), hidden=True), None, 10)


def test_perft_stops_at_the_end_and_at_the_length_limit():
    assert [perft(Position.read(nim(3)), depth) for depth in range(5)] == [1, 3, 3, 1, 0]
    assert perft(Position.read(nim(9, max_length=2)), 3) == 0


def test_games_cached_by_separate_processes_keep_their_own_rules(tmp_path):
    """Their functions have the same names and types, and each process numbers them alike."""
    # Rules large enough that the optimiser leaves some of them as functions of their own.
    source = Path(connect_four.__file__).read_text()
    paths = [tmp_path / "short.py", tmp_path / "long.py"]
    for path, moves in zip(paths, "12", strict=True):
        path.write_text(source.replace("state.moves == ROWS * COLUMNS", f"state.moves == {moves}"))
    script = (
        "import sys; from sparring import Position, load_game;"
        "print([Position.read(load_game(path), '2').over for path in sys.argv[1:]])"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    outputs = [
        subprocess.check_output([sys.executable, "-c", script, *some], env=environment, text=True)
        for some in (paths[:1], paths[1:], paths)
    ]
    assert outputs == ["[True]\n", "[False]\n", "[True, False]\n"]
    # The third process found both in the cache.
    assert len(list((tmp_path / "cache").rglob("*inspect_at*.nbi"))) == 2
