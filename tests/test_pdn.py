"""Reading, judging and writing PDN."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Agent, Position, SparringError, load_game, train
from sparring.apps.pdn import annotated, game_text, read_text, review

RUSSIAN, ENGLISH = "russian-checkers", "checkers"
MOVES = ["c3-d4", "b6-c5", "d4xb6", "a7xc5"]
CLEAN = '[Event "Test"]\n[Result "1-0"]\n\n1. c3-d4 b6-c5 2. d4xb6 a7xc5 1-0\n'


@pytest.mark.parametrize(
    ("file", "name", "games", "plies"),
    [
        ("ussr1947", RUSSIAN, 153, 8730),
        ("OCA_2.0", ENGLISH, 43, 2280),
        ("lidraughts_russian", RUSSIAN, 9, None),
        ("gem", ENGLISH, 162, 0),
    ],
)
def test_every_game_of_a_real_file_replays(data, file, name, games, plies):
    reviewed = list(review(name, read_text(data / f"pdn/{file}.pdn")))
    assert [game.error for game in reviewed] == [None] * games
    assert plies in (None, sum(len(game.moves) for game in reviewed))


def test_a_larger_board_is_refused_by_name(data, sparring):
    code, output, errors = sparring("review", ENGLISH, data / "pdn/wk2003.pdn")
    assert (code, output, len(errors.splitlines())) == (2, "", 1)
    assert "international draughts, on a 10 x 10 board" in errors


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.upper(),
        CLEAN.replace("x", ":"),
        "Club games 1947-48, 11-15 May\n\n" + CLEAN,
        '[White "A \\"B\\" ]C"][Black "D "E" F"]' + CLEAN,
        "% exported\n1.cd4 bc5 2.d4:b6 a:c5 1-0",
        "1. 22-18 9-14 2. 18x9 5x14 1-0",
        "1. c3-d4! {good [%clk 0:01] (1-0)} 1... b6-c5?! $2 2. d4 x b6* a7xc5(?) 1-0",
        "1. c3-d4 b6-c5 (1... f6-e5 2. d4xf6 (2. h2-h3 0-1) g7xe5) 2. d4xb6 a7xc5 1-0",
        '[GameType "25,W,8,8,A0,0"][FEN "?:W21-32:B1-12"] c3-d4 b6-c5 d4xb6 a7xc5 1-0',
    ],
)
def test_a_game_reads_the_same_however_it_is_written(text):
    games = [(game.moves, game.result, game.error) for game in review(RUSSIAN, f"{text}\n{text}")]
    assert games == [(MOVES, "1-0", None)] * 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("d4xb6", "d4-e5", "line 8: Move 3 cannot be 'd4-e5': the legal moves are d4xb6"),
        ("d4xb6", "d4xb9", "line 8: Move 3 cannot be 'd4xb9'"),
        ("2.", "{never closed 2.", "line 8: The bracket { has no partner"),
        ("2.", "{one {in} another} 2.", "line 8: The bracket { has no partner"),
        ("2.", "(2. a3-b4 2.", "line 8: A variation is never closed"),
        ('[Result "1-0"]', '[FEN "W:Wa2:B1"]', "line 5: 'W:Wa2:B1' is not a position"),
        ('[Result "1-0"]', '[GameType "21"]', "line 5: This is checkers (GameType 21)"),
    ],
)
def test_a_fault_names_its_game_and_line_and_spares_the_others(sparring, tmp_path, old, new, cause):
    (tmp_path / "games.pdn").write_text(CLEAN + CLEAN.replace(old, new) + CLEAN + "{The end}")
    code, output, errors = sparring("review", RUSSIAN, "games.pdn", "--json")
    assert code == 2
    assert [json.loads(line) for line in output.splitlines()] == [
        {"game": number, "plies": 4, "result": "1-0", "mistakes": []} for number in (1, 3)
    ]
    assert f"Game 2, {cause}" in errors


def test_later_moves_tell_which_route_a_capture_took():
    for reply, route in [("23-27", "26x17x10"), ("22-25", "26x19x10")]:
        [game] = review(ENGLISH, f'[FEN "W:W26:B14,15,22,23"] 1. 26x10 {reply} *')
        assert game.moves == [route, reply]


def test_play_goes_on_past_a_draw_that_nobody_claimed():
    [game] = review(ENGLISH, '[FEN "W:WK29:BK4"]' + " 29-25 4-8 25-29 8-4" * 5)
    assert (len(game.moves), game.error) == (20, None)


@pytest.mark.parametrize("text", ["", "Just words.", "{" * 50_000, '[a "' * 20_000, "(" * 50_000])
def test_text_that_is_no_game_is_an_error(text):
    try:
        assert all(game.error for game in review(RUSSIAN, text + " "))
    except SparringError as error:
        assert "no games" in str(error)


@given(st.sampled_from([RUSSIAN, ENGLISH]), st.integers(0, 2**32), st.integers(0, 9), st.text())
def test_what_is_written_reads_back(name, seed, skipped, player):
    generator, positions, moves = random.Random(seed), [Position.read(load_game(name))], []
    while not positions[-1].over and len(moves) < 70:
        moves.append(generator.choice(list(positions[-1].moves)))
        positions.append(positions[-1].play(moves[-1]))
    start = Position.read(positions[0].game, positions[skipped].text)
    [game] = review(name, game_text(start, moves[skipped:], {"White": player}))
    assert (game.moves, game.tags["white"]) == (moves[skipped:], " ".join(player.split()))
    if any(positions[-1].scores):
        assert game.result == ("1-0" if positions[-1].scores[0] > 0 else "0-1")


def test_a_blunder_is_marked_and_the_rest_of_the_text_is_kept():
    text = '[FEN "W:Wc3:Be7,Kh2"]\r\n1. c3-d4 {hm} h2-e5 2. d4xf6xd8 1-0\r\n'
    games = list(review(RUSSIAN, text, Agent(RUSSIAN, simulations=2000)))
    [mistake] = games[0].mistakes
    assert (mistake.ply, mistake.move, mistake.value) == (2, "h2-e5", -1)
    note = f"h2-e5?? {{-1.00; better is {mistake.best}, {mistake.best_value:+.2f}}}"
    assert annotated(text, games) == text.replace("h2-e5", note)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / RUSSIAN
    return train(RUSSIAN, out=folder, settings={"iterations": 2, "moves": 2000}, quiet=True).run


def test_review_writes_a_new_file_and_keeps_old_encodings(sparring, tmp_path, run):
    content = ('[White "Блиндер"]\n' + CLEAN).encode("cp1251")
    (tmp_path / "old.pdn").write_bytes(content)
    (tmp_path / "old.annotated.pdn").write_text("my notes")
    assert sparring("review", RUSSIAN, "old.pdn", "--run", run)[0] == 0
    assert (tmp_path / "old.annotated.pdn").read_text() == "my notes"
    assert (tmp_path / "old.annotated-2.pdn").read_bytes().startswith(content[:40])
    assert sparring("review", RUSSIAN, "old.pdn", "--run", run, "--out", "old.pdn")[0] == 2
    assert (tmp_path / "old.pdn").read_bytes() == content


def test_play_adds_each_game_to_its_file(sparring, tmp_path, run):
    for typed in ("cd4\nundo\na3b4\nquit\n", "g3-h4\n"):
        assert sparring("play", run, "--save", "mine.pdn", typed=typed)[0] == 0
    games = list(review(RUSSIAN, read_text(tmp_path / "mine.pdn")))
    assert [(game.moves[0], len(game.moves)) for game in games] == [("a3-b4", 2), ("g3-h4", 2)]
    assert (games[0].tags["white"], games[0].result) == ("Human", "*")
