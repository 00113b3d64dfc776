"""The built-in games against published counts and plain models."""

from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Position, SparringError, load_game
from sparring.games.loading import BUILT_IN
from sparring.rules.adapters import OVER
from sparring.rules.compiled import rules_of
from sparring.rules.identity import fingerprint
from sparring.rules.perft import perft
from sparring.rules.reading import read_all


def children(rules, states):
    rows, actions = np.nonzero(rules.inspect(states).legal)
    return rules.step(states[rows], actions)


def test_connect_four_perft():
    start = Position.read(load_game("connect-four"))
    counts = [1, 7, 49, 343, 2401, 16807, 117649, 823536, 5673234, 39394572, 268031646]
    assert [perft(start, depth) for depth in range(11)] == counts


def test_connect_four_distinct_positions_are_oeis_a212693():
    rules = rules_of(load_game("connect-four"))
    states = rules.starts(1)
    for expected in [7, 49, 238, 1120, 4263, 16422, 54859, 184275]:
        states = np.unique(children(rules, states), axis=0)
        assert len(states) == expected


def test_every_game_of_tic_tac_toe():
    rules = rules_of(load_game("tic-tac-toe"))
    states, results = rules.starts(1), Counter()
    while len(states := children(rules, states)):
        turns = rules.inspect(states)
        results.update(map(tuple, turns.scores[turns.mover == OVER].tolist()))
    assert results == {(1, -1): 131_184, (-1, 1): 77_904, (0, 0): 46_080}


@given(st.lists(st.integers(0, 6), min_size=60, max_size=60))
def test_connect_four_agrees_with_a_plain_board(columns):
    game = load_game("connect-four")
    position, board, seat = Position.read(game), {}, 0
    for column in columns:
        row = sum(filled == column for _, filled in board)
        assert (str(column + 1) in position.moves) == (row < 6)
        if row == 6:
            continue
        board[row, column], position = seat, position.play(str(column + 1))
        planes = rules_of(game).observe(position.state[None], seat).reshape(2, 6, 7)
        assert {(r, c): seat ^ p for p, r, c in zip(*planes.nonzero(), strict=True)} == board
        won = any(
            all(board.get((r + i * up, c + i * right)) == seat for i in range(4))
            for r, c in board
            for up, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
        )
        assert position.over == (won or len(board) == 42)
        if position.over:
            assert position.scores[seat] == -position.scores[1 - seat] == won
            return
        seat = 1 - seat


@pytest.mark.parametrize(("name", "count"), [("connect-four", 2), ("tic-tac-toe", 8)])
def test_symmetries_commute_with_play(name, count):
    game, random = load_game(name), np.random.default_rng(0)
    assert len({tuple(cells) for cells, _ in game.permutations}) == count
    for cells, actions in game.permutations:
        position = image = Position.read(game)
        while not position.over:
            [action] = random.choice(list(position.moves.values()))
            position, image = position.after(action), image.after(actions.argsort()[action])
            seen = rules_of(game).observe(np.array([position.state, image.state]), 0)
            assert np.array_equal(seen[0][cells], seen[1])
        assert image.over
        assert image.scores == position.scores


def test_the_fingerprints_that_runs_store_do_not_change():
    fingerprints = {name: fingerprint(rules_of(load_game(name))) for name in BUILT_IN}
    assert fingerprints == {
        "2048": "8e46ad300f995fdb",
        "armada": "7f7821096500b26c",
        "backgammon": "304b1e68e8328c5b",
        "checkers": "93bf21df49f3d1a7",
        "chess": "468af9724c0bc05e",
        "connect-four": "6b4e30c9b8878604",
        "go": "b44124d7851cf909",
        "goofspiel": "9cbf16321686a951",
        "hearts": "dcd8f9eb832a5ec6",
        "leduc-poker": "359dcc9a42a587d5",
        "liars-dice": "5beba3aa573608b5",
        "negotiation": "6c188a88ad12ba96",
        "othello": "ccf9a02e4de0c880",
        "pig": "89e200d480862487",
        "russian-checkers": "113208d1f69ecd46",
        "tic-tac-toe": "bf77251d5f2d84b9",
    }


@pytest.mark.parametrize("text", ["4453", " 4 4 5 3 ", "4,4,5,3", "4;4;5;3"])
def test_a_position_is_read_however_it_is_separated(text):
    rows = str(Position.read(load_game("connect-four"), text)).splitlines()
    assert rows[-3:] == [". . . O . . .", ". . O X X . .", "1 2 3 4 5 6 7"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("448", "Move 3 cannot be '8'"),
        ("4444444", "Move 7 cannot be '4': the legal moves are 1, 2, 3, 5, 6, 7"),
        ("12121212", "Move 8 cannot be '2': the game is over"),
        ("4453 1", "Move 1 cannot be '4453'"),
        ("four", "Move 1 cannot be 'f'"),
    ],
)
def test_an_impossible_position_names_the_move(text, cause):
    with pytest.raises(SparringError, match=cause):
        Position.read(load_game("connect-four"), text)


@given(
    st.sampled_from(["connect-four", "tic-tac-toe"]),
    st.lists(st.text("1234567" * 4 + "890 ,x", max_size=12), max_size=12),
)
def test_reading_many_positions_is_reading_each(name, texts):
    def outcome(read):
        try:
            position = read()
        except SparringError as error:
            return str(error)
        return position.state.tolist(), position.ply, position.played

    game = load_game(name)
    alone = [outcome(partial(Position.read, game, text)) for text in texts]
    sound = [text for text, found in zip(texts, alone, strict=True) if not isinstance(found, str)]
    together = read_all(game, sound + texts)
    expected = [found for found in alone if not isinstance(found, str)] + alone
    for found in expected:
        assert outcome(partial(next, together)) == found
        if isinstance(found, str):
            break
