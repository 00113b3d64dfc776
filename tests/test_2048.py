"""2048 against a plain model."""

import random
from itertools import groupby

import numpy as np
import pytest

from sparring import Position, SparringError, load_game
from sparring.rules.compiled import rules_of

TURNS = {"left": 0, "up": 1, "right": 2, "down": 3}  # that make each a slide to the left


def read(text, size=4):
    return Position.read(load_game("2048", size=size), text)


def tiles(position):
    rows = position.text.split()[0].replace(".", "0").split("/")
    return np.array([row.split(",") for row in rows], int)


def slid(board, direction):
    rows, points = [], 0
    for row in np.rot90(board, TURNS[direction]):
        merged = []
        for tile, run in groupby(filter(None, row)):
            pairs, odd = divmod(len(list(run)), 2)
            merged += [2 * tile] * pairs + [tile] * odd
            points += 2 * tile * pairs
        rows.append(merged + [0] * (len(row) - len(merged)))
    return np.rot90(rows, -TURNS[direction]), points


def add_a_tile(position, board, generator):
    size, empty = len(board), np.argwhere(board == 0).tolist()
    outcomes = {
        f"{'abcd'[column]}{size - row}={tile}": (row, column, tile, share / len(empty))
        for row, column in empty
        for tile, share in [(2, 0.9), (4, 0.1)]
    }
    odds = {text: position.turn.odds[0, outcome] for text, [outcome] in position.moves.items()}
    assert odds == pytest.approx({text: outcome[3] for text, outcome in outcomes.items()})
    text = generator.choice(list(outcomes))
    row, column, board[row, column], _ = outcomes[text]
    return position.play(text)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [3, 4])
def test_a_game_agrees_with_a_plain_model(size, seed):
    generator, board, score = random.Random(seed), np.zeros((size, size), int), 0
    position = add_a_tile(read("", size), board, generator)
    while True:
        assert read(position.text, size).state.tolist() == position.state.tolist()
        position = add_a_tile(position, board, generator)
        assert np.array_equal(tiles(position), board)
        moves = [direction for direction in TURNS if (slid(board, direction)[0] != board).any()]
        assert list(position.moves) == moves
        if not moves:
            break
        move = generator.choice(moves)
        board, points = slid(board, move)
        position, score = position.play(move), score + points
    assert position.over
    assert position.scores == [score]


def test_the_observation_and_the_measures():
    position = read("65536,2048/.,2 15000", size=2)
    assert position.observation[:16].argmax(axis=0).tolist() == [[15, 11], [0, 1]]
    assert position.observation[:16].sum() == 4
    assert (position.observation[16] == 0.5).all()
    states = np.array([read(f"{tile},2/2,4", size=2).state for tile in (1024, 2048)])
    assert rules_of(position.game).measure(states).tolist() == [[0, 1024], [1, 2048]]


def test_there_are_eight_symmetries():
    assert len({tuple(actions) for _, actions in load_game("2048").permutations}) == 8


def test_a_game_that_could_outlast_the_limit_keeps_its_score():
    position = read("262144,131072,65536/32768,16384,16384/.,.,. 7", size=3)
    assert position.over
    assert position.scores == [7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2,./4,8 16", "Give 3 rows of 3 tiles"),
        ("2,3,./.,.,./.,.,.", "power of 2 .* unlike '3'"),
        (".,.,./.,.,./.,.,.", "no tile"),
        ("2,2,2/2,2,2/2,2,2 0+", "no room"),
        ("a1=2 a1=4", "Move 2 cannot be 'a1=4'"),
        ("a1=2 b1=4 l", "the legal moves are up, right"),
    ],
)
def test_a_wrong_position_is_explained(text, cause):
    with pytest.raises(SparringError, match=cause):
        read(text, size=3)
