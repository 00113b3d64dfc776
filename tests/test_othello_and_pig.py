"""Othello and Pig against published figures and plain models."""

import json
from dataclasses import replace
from random import Random

import pytest
from conftest import TINY
from hypothesis import given
from hypothesis import strategies as st
from pig import Optimal, solve

from sparring import Agent, Position, SparringError, load_game, match, playouts, train
from sparring.rules.perft import perft

WAYS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def test_othello_perft():
    start = Position.read(load_game("othello"))
    counts = [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571056]
    assert [perft(start, depth + 1) for depth in range(10)] == counts


def flipped(board, row, column, mark):
    found = []
    for down, right in WAYS * ((row, column) not in board):
        line = [(row + down, column + right)]
        while board.get(line[-1], mark) != mark:
            line.append((line[-1][0] + down, line[-1][1] + right))
        found += line[:-1] if line[-1] in board else []
    return found


@given(st.randoms(use_true_random=True))
def test_othello_agrees_with_a_plain_board(random):
    def options(mark):
        return {
            f"{'abcdefgh'[column]}{row + 1}": [(row, column), *discs]
            for row in range(8)
            for column in range(8)
            if (discs := flipped(board, row, column, mark))
        }

    board = {(3, 3): "O", (4, 4): "O", (3, 4): "X", (4, 3): "X"}
    position, (mark, other) = Position.read(load_game("othello")), "XO"
    while moves := options(mark) or (options(other) and {"pass": []}):
        assert set(position.moves) == set(moves)
        move = random.choice(list(moves))
        board |= dict.fromkeys(moves[move], mark)
        position, mark, other = position.play(move), other, mark
    squares = "".join(board.get(divmod(square, 8), "-") for square in range(64))
    lead = squares.count("X") - squares.count("O")
    assert (position.over, position.text) == (True, f"{squares} {mark}")
    assert position.scores == [(lead > 0) - (lead < 0), (lead < 0) - (lead > 0)]


def test_othello_is_read_as_moves_or_squares_and_can_be_drawn():
    game = load_game("othello")
    assert Position.read(game, "F5d6C3").text == Position.read(game, "f5 d6 c3").text
    level = Position.read(game, "X" * 32 + "o" * 32 + " O; a comment")
    assert (level.over, level.scores) == (True, [0, 0])
    with pytest.raises(SparringError, match="64 squares"):
        Position.read(game, "-" * 63 + " X")


def game_with_a_pass(seed):
    """Its moves up to the one after the first pass, and the position that they lead to."""
    random = Random(seed)
    while True:
        position, moves = Position.read(load_game("othello")), []
        while not position.over:
            if "pass" in moves[:-1] and moves[-1] != "pass":
                return moves, position
            moves.append(random.choice(list(position.moves)))
            position = position.play(moves[-1])


LAYOUTS = {
    "run together": "".join,
    "spaced": " ".join,
    "commas": ", ".join,
    "hyphens": lambda moves: "-".join(moves).replace("----", " -- "),
    "wrapped": lambda moves: "".join(m + "\n" * (n % 10 == 9) for n, m in enumerate(moves)),
    "numbered": lambda moves: " ".join(f"{n}. {move}" for n, move in enumerate(moves, 1)),
    "tight": lambda moves: "".join(f"{n:02}.{move}" for n, move in enumerate(moves, 1)),
    "columns": lambda moves: "\n".join(f"{n}\t{move}" for n, move in enumerate(moves, 1)),
    "pairs": lambda moves: " ".join(
        f"{n // 2 + 1}){''.join(moves[n : n + 2])}" for n in range(0, len(moves), 2)
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spelling", ["", "pa", "pass", "--"])
def test_an_othello_transcript_reads_the_same_however_it_is_written(layout, spelling):
    moves, expected = game_with_a_pass(f"{layout} {spelling}")
    written = [spelling if move == "pass" else move for move in moves]
    text = LAYOUTS[layout]([move for move in written if move])
    for case in (str.lower, str.upper, str.title):
        position = Position.read(expected.game, case(text))
        assert (position.text, position.ply) == (expected.text, len(moves))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f5PAd6", "Move 2 cannot be 'PA': the legal moves are f4, d6, f6"),
        ("f5 -- d6", "Move 2 cannot be '--'"),
        ("1. f5 2. d3", "Move 2 cannot be 'd3'"),
        ("f5d6c3 33", "Move 4 cannot be '33'"),
        ("f5d6c", "Move 3 cannot be 'c'"),
    ],
)
def test_only_a_forced_pass_is_taken(text, cause):
    with pytest.raises(SparringError, match=cause):
        Position.read(load_game("othello"), text)


def test_a_pass_is_not_played_until_a_move_follows_it():
    moves, position = game_with_a_pass(0)
    before = "".join(moves[: moves.index("pass")])
    assert list(Position.read(position.game, before).moves) == ["pass"]


def test_analyze_takes_transcripts_without_their_passes(sparring, tmp_path):
    moves, position = game_with_a_pass(1)
    transcript = "".join(moves).replace("pass", "").upper()
    (tmp_path / "games.txt").write_text(transcript + "\n")
    run = train("othello", out=tmp_path / "run", settings=TINY, quiet=True).run
    _, output, _ = sparring(
        "analyze", run, transcript, "--file=games.txt", "--simulations=0", "--json"
    )
    policies = [json.loads(line)["policy"] for line in output.splitlines()]
    assert list(map(set, policies)) == [set(position.moves)] * 2


@pytest.mark.parametrize("text", ["1 2 3", "1.", "-"])
def test_numbers_and_hyphens_alone_are_no_transcript(text):
    with pytest.raises(SparringError, match="Move 1 cannot be"):
        Position.read(replace(load_game("othello"), read_position=None), text)


def test_other_games_forced_moves_must_be_written():
    with pytest.raises(SparringError, match="Move 3 cannot be '25x18'"):
        Position.read(load_game("checkers"), "1. 11-15 22-18 2. 25x18")


def test_othello_endgames_have_the_published_moves(data):
    lines = [
        line
        for path in data.glob("othello/*.obf")
        for line in path.read_text().splitlines()
        if line
    ]
    assert len(lines) == 39
    for line in lines:
        scored = {entry.split(":")[0].strip().lower() for entry in line.split(";")[1:-1]}
        assert set(Position.read(load_game("othello"), line).moves) == scored


def test_a_game_of_pig_for_three():
    game = load_game("pig", players=3, target=10)
    assert list(Position.read(game).moves) == ["roll"]
    assert Position.read(game, "roll 4 roll 3 hold roll 6 roll 1 roll 2").text == "7 0 0+2"
    won = Position.read(game, "7 0 3+2").play("roll").play("5")
    assert (won.over, won.scores) == (True, [-1, -1, 1])
    with pytest.raises(SparringError, match=r"37\+8 52 52"):
        Position.read(game, "7 0+2")
    with pytest.raises(SparringError, match="players"):
        load_game("pig", players=5)


def test_value_iteration_gives_neller_and_pressers_figures():
    wins, holds = solve(100)
    assert wins[0, 0, 0] == pytest.approx(0.5306, abs=5e-5)
    assert holds[0, 0].argmax() == 21


def test_optimal_pig_wins_as_often_as_value_iteration_says():
    game = load_game("pig", target=2)  # any roll but a 1 wins: 5/6 + (1/6)(1 - p) = p
    assert solve(2)[0][0, 0, 0] == pytest.approx(6 / 7)
    assert (playouts(Position.read(game), 50_000).scores[:, 0] == 1).mean() == pytest.approx(
        6 / 7, abs=0.006
    )
    game = load_game("pig", target=30)
    assert match(game, [Optimal(game), "random"], 2000).scores[0] > 0.7


@pytest.mark.slow
def test_pig_for_three_trains_and_beats_random_play(tmp_path):
    settings = {"players": 3, "target": 30, "iterations": 6}
    train("pig", out=tmp_path, settings=settings, quiet=True)
    agent = Agent.load(tmp_path, simulations=20)
    assert match(agent.game, [agent, "random", "random"], 600).scores[0] > 0.5
