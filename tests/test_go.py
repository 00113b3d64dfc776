"""Go against a plain model and against GNU Go, and its records."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Agent, Position, SparringError, load_game, match
from sparring.apps.table import Table
from sparring.games.go.sgf import write_game
from sparring.rules.board import board_of, steps_of
from sparring.rules.compiled import rules_of

GNUGO = shutil.which("gnugo", path=os.pathsep.join([*os.get_exec_path(), "/usr/games"]))
needs_gnugo = pytest.mark.skipif(not GNUGO, reason="needs gnugo")
HEADER = "(;SZ[9]"
KO = "AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb]"


class PlainGo:
    """Tromp and Taylor's rules without suicide, on a dict, keeping every earlier board whole."""

    def __init__(self, size, komi):
        self.size, self.komi = size, komi
        self.cells = [(row, column) for row in range(size) for column in range(size)]
        self.boards, self.seat, self.passes = [{}], 0, 0

    def name(self, cell):
        return "ABCDEFGHJ"[cell[1]] + str(self.size - cell[0])

    def region(self, board, cell):
        """The connected cells of one kind, and those that border on them."""
        inner, border = [cell], set()
        for row, column in inner:
            for near in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                if min(near) >= 0 and max(near) < self.size and near not in inner:
                    (inner.append if board.get(near) == board.get(cell) else border.add)(near)
        return inner, border

    def liberties(self, board, cell):
        return len(self.region(board, cell)[1] - board.keys())

    def after(self, cell):
        board = self.boards[-1] | {cell: self.seat}
        return {
            c: seat for c, seat in board.items() if seat == self.seat or self.liberties(board, c)
        }

    def options(self):
        """The board after each move that is not suicide."""
        boards = {cell: self.after(cell) for cell in self.cells if cell not in self.boards[-1]}
        return {cell: board for cell, board in boards.items() if self.liberties(board, cell)}

    def play(self, cell):
        self.boards.append(self.after(cell) if cell else self.boards[-1])
        self.passes = 0 if cell else self.passes + 1
        self.seat = 1 - self.seat

    def margin(self):
        board, lead = self.boards[-1], -self.komi
        for cell in self.cells:
            owners = [cell] if cell in board else self.region(board, cell)[1]
            colours = {board[owner] for owner in owners}
            lead += (colours == {0}) - (colours == {1})
        return lead

    def planes(self, kos):
        board, planes = self.boards[-1], np.zeros((7, self.size, self.size), np.float32)
        for cell, seat in board.items():
            planes[seat ^ self.seat][cell] = 1
            planes[2:4, *cell] = [self.liberties(board, cell) == count for count in (1, 2)]
        for cell in kos:
            planes[4][cell] = 1
        planes[5], planes[6] = self.komi * (2 * self.seat - 1) / self.size, self.passes
        return planes


def follow_model(size, komi, random):
    """Compare a random game. Returns its length, and the length of each cycle that was refused."""
    game, model = load_game("go", size=size, komi=komi), PlainGo(size, komi)
    position, cycles = Position.read(game), []
    while model.passes < 2 and position.ply < game.max_length:
        options = model.options()
        kos = [cell for cell, board in options.items() if board in model.boards]
        cycles += [len(model.boards) - model.boards.index(options[cell]) for cell in kos]
        moves = {model.name(cell): cell for cell in options if cell not in kos} | {"pass": None}
        assert list(position.moves) == list(moves)
        assert position.mover == model.seat
        assert np.array_equal(position.observation, model.planes(kos))
        move = random.choice(list(moves)[: -1 if model.passes else None] or ["pass"])
        model.play(moves[move])
        position = position.play(move.swapcase())
    lead = model.margin()
    assert position.over
    assert position.scores == [np.sign(lead), -np.sign(lead)]
    assert str(position).endswith(f"{'BW'[lead < 0]}+{abs(lead):g}" if lead else "result 0")
    return position.ply, cycles


def read(text, **options):
    return Position.read(load_game("go", **options), text)


def random_game(seed, start=""):
    """Its moves, and all its positions."""
    random, moves, positions = Random(seed), [], [read(start)]
    while not positions[-1].over:
        moves.append(random.choice(list(positions[-1].moves)))
        positions.append(positions[-1].play(moves[-1]))
    return moves, positions


def ask_gnugo(commands):
    options = ["--mode", "gtp", "--chinese-rules", "--positional-superko", "--level", "0"]
    done = subprocess.run(
        [GNUGO, *options, "--seed", "1", "--capture-all-dead"],
        input="\n".join([*commands, "quit\n"]),
        capture_output=True,
        text=True,
        check=True,
    )
    answers = done.stdout.strip().split("\n\n")[:-1]
    assert [answer[0] for answer in answers] == ["="] * len(commands), answers
    return [answer[1:].strip() for answer in answers]


@given(st.integers(0, 2**32), st.sampled_from([0, 1, -3, 0.5, 7.5]))
def test_small_games_agree_with_a_plain_model(seed, komi):
    follow_model(3, komi, Random(seed))


def test_a_full_game_agrees_with_a_plain_model():
    follow_model(9, 7.5, Random(0))


def test_long_cycles_are_refused_and_a_game_cut_short_is_scored():
    lengths, cycles = zip(*(follow_model(3, 0.5, Random(seed)) for seed in range(99)), strict=True)
    assert max(lengths) == load_game("go", size=3).max_length
    assert {2, 3, 4} < {cycle for some in cycles for cycle in some}


@needs_gnugo
@pytest.mark.parametrize("seed", range(6))
def test_gnu_go_has_the_same_legal_moves(seed):
    moves, positions = random_game(seed)
    commands = ["boardsize 9"]
    for ply, move in enumerate(moves):
        commands += [f"all_legal {'BW'[ply % 2]}", f"play {'BW'[ply % 2]} {move}"]
    for position, theirs in zip(positions[:-1], ask_gnugo(commands)[1::2], strict=True):
        assert {*theirs.split(), "pass"} == set(position.moves)


@needs_gnugo
def test_gnu_go_and_we_read_each_others_records_and_agree_on_the_score(tmp_path):
    turns = [f"genmove {colour}" for colour in "BW" * 60]
    moves = ask_gnugo(["boardsize 9", "komi 7.5", *turns])[2:]
    moves = moves[: list(pairwise(moves)).index(("PASS", "PASS")) + 2]
    ours, theirs = tmp_path / "ours.sgf", tmp_path / "theirs.sgf"
    ours.write_text(write_game(read(""), moves))
    *_, score = ask_gnugo([f"loadsgf {ours}", f"printsgf {theirs}", "final_score"])
    assert f"RE[{score}]" in ours.read_text()
    assert read(theirs.read_text()).text == read(" ".join(moves)).text


@pytest.mark.parametrize("start", ["", HEADER + "AB[cc][gg]AW[ee]PL[W])"])
def test_a_written_game_reads_back(start):
    moves, positions = random_game(1, start)
    for count in (0, 40, len(moves)):
        again = read(write_game(positions[0], moves[:count], ["a]\\", ";B[aa])"]))
        assert np.array_equal(again.state, positions[count].state)


def test_a_record_has_its_header():
    assert write_game(read("", size=3, komi=0), ["a3", "pass", "pass"], ["x]", "y"]) == (
        "(;FF[4]GM[1]CA[UTF-8]SZ[3]KM[0]RU[Chinese]PB[x\\]]PW[y]RE[B+9]\n;B[aa];W[];B[])\n"
    )
    assert "RE[0]" in write_game(read("", size=3, komi=0), ["pass", "pass"])
    assert "RE[?]" in write_game(read(""), ["pass"])


def test_a_written_position_keeps_the_liberties():
    for position in random_game(2)[1][:-1:7]:
        assert np.array_equal(read(position.text).observation[:4], position.observation[:4])


def test_the_key_leaves_out_the_order_of_moves_but_not_a_ko():
    def key(text):
        position = read(text)
        return (position.state & position.game.key_mask).tolist()

    assert key("A1 J9 A2 J8 A3") == key("A3 J8 A1 J9 A2")
    ko = read(HEADER + KO + ")")
    assert "B8" not in ko.moves
    assert key(HEADER + KO + ")") != key(ko.text)
    assert rules_of(ko.game).inspect(ko.state[None] & ko.game.key_mask).legal.sum() == len(ko.moves)


def test_the_grid_is_the_board():
    position = read("J1 a9")
    board = board_of(position, position.game.grid)
    assert (board.marks[8][8], board.marks[0][0]) == ("●", "○")
    steps = steps_of(position, position.game.grid, ["C8", "pass"], board.shape)
    assert steps == {"C8": [[(1, 2)]], "pass": []}
    assert position.game.grid.names[1][2] == "C8"


@pytest.mark.parametrize(
    ("record", "moves"),
    [
        ("(;SZ[9]KM[7.50];B[df];W[ia])", "D4 J9"),
        ("\ufeffFrom a friend:\n( ;SZ [9:9]\n; B [df] ) Bye", "D4"),
        ("(;SZ[9];B[tt];W[aa];B[];W[tt])", "pass A9 pass pass"),
        ("(;SZ[9];B[aa](;W[bb](;B[cc])(;B[dd]))(;W[ee]))", "A9 B8 C7"),
        ("(;SZ[9]C[a \\] ;B[aa\\]) (; \\\\];B[bb]C[two\\\nlines])", "B8"),
        ("(;SiZe[9];Black[aa])", "A9"),
    ],
)
def test_a_record_is_its_main_line(record, moves):
    assert np.array_equal(read(record).state, read(moves).state)


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("AB[aa:bb]AW[ii]", "AB[aa][ba][ab][bb]AW[ii]PL[B]"),
        ("HA[0]AB[cc]", "AB[cc]PL[B]"),
        ("HA[2]AB[cc][gg]", "AB[cc][gg]PL[W]"),
        (";B[aa];B[bb]", "AB[aa][bb]PL[W]"),
        (";B[aa];W[bb];AE[aa]AB[bb]PL[W]", "AB[bb]PL[W]"),
        ("AB[ba]AW[aa];B[ab]", "AB[ba][ab]PL[W]"),
    ],
)
def test_stones_may_be_set_up(body, written):
    assert read(f"{HEADER}{body})").text.endswith(f"RU[Chinese]{written})")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I5", "Give an SGF record"),
        ("D4 d4", "Move 2 cannot be 'd4'"),
        ("(;B[aa])", "a record without SZ is on 19 x 19"),
        ("(;SZ[9:13])", "has size 9:13, but the game has size=9"),
        ("(;SZ[9]KM[6.5])", "has komi 6.5, but the game has komi=7.5"),
        ("(;SZ[9]KM[six])", "KM[six] is not a number"),
        ("(;GM[2]SZ[8])", "another game"),
        ("(;SZ[9];B[aa]", "ends before its last ')'"),
        ("(;SZ[9];C[open)", "cannot be read from 'C[open)'"),
        ("(;SZ[9])(;SZ[9])", "several games"),
        ("(;SZ[9]PL[BW])", "must name B or W"),
        ("(;SZ[9];B[aa]W[bb])", "both B and W"),
        ("(;SZ[9];B[aa][bb])", "B takes one value"),
        ("(;SZ[9];B[aj])", "[aj] is not a point of a 9 x 9 board"),
        ("(;SZ[9];B[aa];W[aa])", "Move 2, W[aa], cannot be played. A9 is occupied"),
        ("(;SZ[9]AW[ab][ba];B[aa])", "A9 is suicide"),
        (f"(;SZ[9]{KO};W[bb])", "B8 repeats a position"),
        ("(;SZ[9];B[];W[];B[aa])", "The game is over"),
        ("(;SZ[9]AB[aa]AW[ab][ba])", "leaves A9 without a liberty"),
    ],
)
def test_a_wrong_position_names_its_cause(text, cause):
    with pytest.raises(SparringError, match=re.escape(cause)):
        read(text)


@given(
    st.lists(st.sampled_from([*";()[\\", "B[ab]", "W[]", "AB[aa:bb]", "AW[aa]", "PL[]", "HA[]"]))
)
def test_a_garbled_record_is_never_blamed_on_the_rules(pieces):
    with suppress(ValueError):
        game = load_game("go")
        game.read_position(f"{HEADER}{''.join(pieces)})", Position.read(game).plain())


@pytest.mark.parametrize("option", [{"size": 1}, {"size": 20}, {"komi": "nan"}, {"komi": 400}])
def test_an_option_out_of_range_is_refused(option):
    with pytest.raises(SparringError, match=f"Option {next(iter(option))}="):
        load_game("go", **option)


def test_saved_games_are_added_to_an_sgf_file_as_records(tmp_path):
    go, sgf, lines = load_game("go", size=5), tmp_path / "games.sgf", tmp_path / "games.txt"
    for seed in range(2):
        match(go, ["random", "mcts:2"], games=2, seed=seed, save=[sgf, lines])
    table = Table(Agent(go, simulations=2), [0])
    table.play("C3")
    assert table.record(sgf).endswith("PB[Human]PW[Sparring]RE[?]\n;B[cc])\n")
    records = sgf.read_text().split("\n\n")
    assert ["PB[random]PW[mcts:2]" in record for record in records] == [True, False] * 2
    for record, line in zip(records, lines.read_text().splitlines(), strict=True):
        assert str(Position.read(go, record)) == str(Position.read(go, line))
    sgf.write_text("notes")
    with pytest.raises(SparringError, match="something other than games"):
        match(go, ["random", "random"], save=sgf)
