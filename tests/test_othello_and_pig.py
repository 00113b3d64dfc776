"""Othello and Pig against published figures and plain models."""

import pytest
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


def test_pig_for_three_trains_and_beats_random_play(tmp_path):
    settings = {"players": 3, "target": 30, "iterations": 6}
    train("pig", out=tmp_path, settings=settings, quiet=True)
    agent = Agent.load(tmp_path, simulations=20)
    assert match(agent.game, [agent, "random", "random"], 600).scores[0] > 0.5
