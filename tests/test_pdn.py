"""Reading, judging and writing PDN."""

import json
import random
import re
from dataclasses import replace
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Agent, Position, SparringError, load_game, train
from sparring.apps.pdn import Mistake, annotated, game_text, read_text, review
from sparring.apps.table import Table

RUSSIAN, ENGLISH = "russian-checkers", "checkers"
MOVES = ["c3-d4", "b6-c5", "d4xb6", "a7xc5"]
CLEAN = '[Event "Test"]\n[Result "1-0"]\n\n1. c3-d4 b6-c5 2. d4xb6 a7xc5 1-0\n'

# PDN 3.0's grammar for writing, less variations and set-ups, which are never written.
SQUARE = r"([a-h][1-8]|[1-9][0-9]?)"
MOVE = rf"([0-9]+\.(\.\.)?\s*)?{SQUARE}(-{SQUARE}|(x{SQUARE})+)([!?]+|\([!?]+\))?"
TAG = r'\[[A-Z][a-zA-Z0-9_]* "(\\"|[^"])*+"\]'
BODY = rf"(({MOVE}|\{{[^}}]*\}}|\$[0-9]+)\s*)+"
GAME = rf"(({TAG}\s*)+({BODY})?|{BODY})"
STANDARD = re.compile(rf"{GAME}(\*\s*{GAME})*\*?\s*")


def outcomes(name, text):
    return [game.error or game.moves for game in review(name, text)]


def random_game(name, seed, plies):
    generator, positions, moves = random.Random(seed), [Position.read(load_game(name))], []
    while not positions[-1].over and len(moves) < plies:
        moves.append(generator.choice(list(positions[-1].moves)))
        positions.append(positions[-1].play(moves[-1]))
    return positions, moves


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
        CLEAN.replace("[Result", '[Event "Again"]\n[Result'),
        CLEAN.replace("[Result", '[Event "Again"]\n[Result')
        .replace("\n", "\n\n")
        .replace("[Event", '[Site "?"]\n\n[Event', 1),
        '[Variant "Russian draughts"][GameType "25"][GameType "25"][FEN "?"]' + CLEAN,
        '[Variant "From Position"]\n[Annotator\n"over\ntwo lines"]' + CLEAN,
        CLEAN.replace("2.", "{a smile :-{ and\nanother {} 2."),
        "{sad :-{ }" + CLEAN,
        "1. c3 - d4 b6-\nc5 2. d4xb6 a7xc5 1 \u2013 0",
        '/FEN "W:W21-32:B1-12"/ c3-d4 b6-c5 (/FEN "W:W5:B1"/ 5-1) d4xb6 a7xc5 1-0',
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
        ("2.", "{one {in} another} 2.", "line 8: The bracket } has no partner: a comment ends"),
        ("2.", '/FEN "W:Wa2:B1"/ 2.', "line 8: 'W:Wa2:B1' is not a position"),
        ("2.", '/FEN "W:Wa1:B1" 2.', "line 8: A set-up is written /FEN"),
        ("\n\n", '[FEN "W:W21:B1"][FEN "W:W22:B1"]\n\n', "line 6: It has two FEN tags that differ"),
        ("Event", "Variant", "line 5: This is another game (Variant 'Test')"),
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


@pytest.mark.parametrize("result", ["1/2-1/2", "½-½", "0.5-0.5", "1-1", "2-0", "0-2", "0-1", "0-0"])
def test_any_result_ends_a_game(result):
    games = review(ENGLISH, f"9-13 {result} 9-14 {result.replace('-', ' - ')}")
    assert [(game.moves, game.result) for game in games] == [(["9-13"], result), (["9-14"], result)]


def test_later_moves_tell_which_route_a_capture_took():
    for reply, route in [("23-27", "26x17x10"), ("22-25", "26x19x10")]:
        [game] = review(ENGLISH, f'[FEN "W:W26:B14,15,22,23"] 1. 26x10 {reply} *')
        assert game.moves == [route, reply]


def test_play_goes_on_past_a_draw_that_nobody_claimed():
    [game] = review(ENGLISH, '[FEN "W:WK29:BK4"]' + " 29-25 4-8 25-29 8-4" * 5)
    assert (len(game.moves), game.error) == (20, None)


@pytest.mark.parametrize("text", ["", "Just words.", "(" * 50_000], ids=len)
def test_text_that_holds_no_game_is_refused(text):
    with pytest.raises(SparringError, match="no games"):
        list(review(RUSSIAN, text))


@pytest.mark.parametrize("text", ["{" * 50_000, '[a "' * 20_000], ids=len)
def test_a_heap_of_brackets_is_one_error(text):
    [error] = outcomes(RUSSIAN, text)
    assert f"Game 1, line 1: The bracket {text[0]} has no partner" in error


def test_an_unclosed_comment_does_not_swallow_a_game_without_tags():
    error, moves = outcomes(ENGLISH, "1. 11-15 {oops 23-19 *\n1. 9-13 {fine} 22-18 *")
    assert ("{ has no partner" in error, moves) == (True, ["9-13", "22-18"])


def test_a_game_with_neither_moves_nor_an_ending_is_kept_apart_from_the_next():
    games = review(RUSSIAN, '[Event "Forfeit"]\n[FEN "W:Wa1:Bh8"]\n\n' + CLEAN)
    assert [(game.tags["event"], game.moves) for game in games] == [
        ("Forfeit", []),
        ("Test", MOVES),
    ]


def test_a_setup_replaces_the_position():
    text = """
        /FEN "B:W30:B2"/ 1. 9-13 *
        1. 9-13 24-20 /FEN "W:W30:B2"/ 1. 30-26 2-6 /FEN "B::"/ 6-10 26-22 *
        1. 9-13 24-20 /FEN "?:W30:B2"/ 30-26 13-17 *
    """
    assert outcomes(ENGLISH, text) == [
        "Game 1, line 2: Move 1 cannot be '9-13': the legal moves are 2-7, 2-6.",
        ["9-13", "24-20", "30-26", "2-6", "6-10", "26-22"],
        "Game 3, line 4: Move 4 cannot be '13-17': the legal moves are 2-7, 2-6.",
    ]


@pytest.mark.parametrize(
    ("name", "tags", "found"),
    [
        (RUSSIAN, '[Variant "American/English"]', "checkers (Variant 'American/English')"),
        (ENGLISH, '[Variant "russian"]', "russian-checkers (Variant 'russian')"),
        (ENGLISH, '[Variant "American Pool"]', "another game (Variant 'American Pool')"),
        (RUSSIAN, '[GameType "25"][Variant "Brazilian"]', "another game (Variant 'Brazilian')"),
        (RUSSIAN, '[GameType "26"][Variant "Russian"]', "Brazilian draughts (GameType 26)"),
        (ENGLISH, '[Variant "Standard"][FEN "W:W33,34,35:B1"]', "international draughts"),
    ],
)
def test_another_variant_is_refused_by_name(name, tags, found):
    with pytest.raises(SparringError, match=re.escape(f"The file holds {found}")):
        list(review(name, tags + CLEAN))


def from_blacks_side(number):
    """Square 1 is g1, 4 is a1 and 5 is h2."""
    row, place = divmod(int(number[0]) - 1, 4)
    return f"{'abcdefgh'[6 - 2 * place + row % 2]}{row + 1}"


@given(st.integers(0, 2**32), st.sampled_from(['[Variant "American/English"]', ""]), st.booleans())
def test_english_games_may_be_lettered_from_blacks_side_and_written_jump_by_jump(
    seed, tag, lettered
):
    _, moves = random_game(ENGLISH, seed, 60)
    jumps = re.sub(r"x(\d+)(?=x)", r"x\1 \1", " ".join(moves)).split()
    if lettered:
        jumps = [re.sub(r"\d+", from_blacks_side, jump) for jump in jumps]
    body = " ".join(f"{n // 2 + 1}. " * (n % 2 == 0) + jump for n, jump in enumerate(jumps))
    assert outcomes(ENGLISH, f"{tag} {body} *") == [moves]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("1. f6-e5 c3-d4 *", ["11-15", "22-18"]),
        ('[GameType "21,B,8,8,A0,0"][FEN "B:Wh8:Bb2,a1"] b2-c3 h8-g7', ["8-11", "29-25"]),
        (
            '[FEN "W:Wc3:Bf6"] c3-b2',
            "Game 1, line 1: Move 1 cannot be 'c3-b2': the legal moves are 22-17, 22-18.",
        ),
        (
            '[Variant "English"] c3-d4 b6-c5 d4-e5',
            "Game 1, line 1: Move 3 cannot be 'd4-e5': the legal moves are d4xb6.",
        ),
        (
            "c3-d4 b6-c5 d4-e5",
            "Game 1, line 1: Move 3 cannot be 'd4-e5': the legal moves are d4xb6. "
            "Its first mover is at the bottom, so it may be russian-checkers.",
        ),
    ],
)
def test_the_first_move_tells_from_which_side_the_letters_run(text, outcome):
    assert outcomes(ENGLISH, text) == [outcome]


def test_the_jumps_of_one_capture_are_one_move_and_must_all_be_there():
    start = '[FEN "W:WKa1,h2:Bc3,f4,b8"] '
    assert outcomes(RUSSIAN, start + "1. a1:e5 {on} e5:g3 2. b8-a7") == [["a1xe5xg3", "b8-a7"]]
    assert "Move 1 cannot be 'a1:e5'" in outcomes(RUSSIAN, start + "1. a1:e5 b8-a7")[0]
    assert "Move 2 cannot be '15-19'" in outcomes(ENGLISH, "1. 11-15 15-19")[0]


@given(st.sampled_from([RUSSIAN, ENGLISH]), st.integers(0, 2**32), st.integers(0, 9), st.text())
def test_what_is_written_keeps_to_the_standard_and_reads_back(name, seed, skipped, player):
    positions, moves = random_game(name, seed, 70)
    start = Position.read(positions[0].game, positions[skipped].text)
    text = game_text(start, moves[skipped:], {"white": player})
    assert STANDARD.fullmatch(text)
    [game] = review(name, text)
    assert (game.error, game.tags["white"]) == (None, " ".join(player.split()))
    assert [position.text for position in accumulate(game.moves, Position.play, initial=start)] == [
        position.text for position in positions[skipped:]
    ]
    if any(positions[-1].scores):
        assert game.result == ("1-0" if positions[-1].scores[0] > 0 else "0-1")


@pytest.mark.parametrize(
    ("name", "fen", "moves", "body"),
    [
        (ENGLISH, "W:W26:B14,22", ["26x17x10"], "1... 26x10 *"),
        (ENGLISH, "W:W26:B14,15,22,23", ["26x19x10"], "1... 26x19x10 *"),
        (ENGLISH, "W:W26:B1", [], "*"),
        (RUSSIAN, "W:WKa1:Bb2,f6", ["a1xe5xh8"], "1. a1xh8 *"),
        # Going straight on, a king is written as landing just behind its victim.
        (RUSSIAN, "W:WKa1:Bb2,g3,e5,g5,b6", ["a1xd4xf6xh4xf2xa7"], "1. a1xc3xf6xh4xf2xa7 *"),
    ],
)
def test_a_capture_has_its_route_only_where_its_ends_leave_doubt(name, fen, moves, body):
    text = game_text(Position.read(load_game(name), fen), moves)
    assert text.endswith(f"]\n\n{body}\n")


def test_tags_are_written_as_the_standard_has_them():
    start = Position.read(load_game(ENGLISH))
    text = game_text(start, [], {"site": "C:\\", "result": "1-0", "fen": "W:W21:B1"})
    assert text.startswith('[Site "C:\\\\ "]\n[Result "*"]\n[GameType "21"]\n\n')
    with pytest.raises(ValueError, match="cannot be the name"):
        game_text(start, [], {"Größe": "8"})


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("1. 9-13(!?) 22-18 *", "1. 9-13(!?) NOTE 22-18 *"),
        ("1. 9-13 $2 {why} 22-18 *", "1. 9-13? NOTE $2 {why} 22-18 *"),
        ('1. 9-13*\n[Event "Next"] *', '1. 9-13? NOTE*\n[Event "Next"] *'),
        ('[FEN "W:W26:B14,22"] 26x17 17x10 *', '[FEN "W:W26:B14,22"] 26x17 17x10? NOTE *'),
    ],
)
def test_marks_keep_a_file_within_the_standard(text, marked):
    game = replace(next(review(ENGLISH, text)), mistakes=[Mistake(1, "", 0, "11-15", 0.5)])
    assert annotated(text, [game]) == marked.replace("NOTE", "{+0.00; better is 11-15, +0.50}")
    assert STANDARD.fullmatch(annotated(text, [game]))


@pytest.mark.parametrize("name", [ENGLISH, RUSSIAN])
def test_a_finished_game_is_saved_or_downloaded_with_its_result_only_in_the_tag(name):
    table = Table(Agent(name, simulations=20), [0])
    while not table.position.over:
        table.advance() if table.is_waiting else table.play(next(iter(table.position.moves)))
    assert STANDARD.fullmatch(table.record())
    assert '[Result "0-1"]' in table.record()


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
    assert STANDARD.fullmatch(read_text(tmp_path / "mine.pdn"))
    games = list(review(RUSSIAN, read_text(tmp_path / "mine.pdn")))
    assert [(game.moves[0], len(game.moves)) for game in games] == [("a3-b4", 2), ("g3-h4", 2)]
    assert (games[0].tags["white"], games[0].result) == ("Human", "*")
