"""Backgammon against a plain model and GNU Backgammon."""

import re
from collections import Counter
from itertools import pairwise, product

import gnubg
import numpy as np
import pytest

from sparring import Position, SparringError, load_game
from sparring.data import Batch
from sparring.games.backgammon import features
from sparring.games.backgammon.board import set_up
from sparring.games.backgammon.rules import give_dice
from sparring.play.matches import play_seatings
from sparring.play.player import RandomPlayer
from sparring.rules.compiled import rules_of
from sparring.rules.random_games import RandomGames

GAME = load_game("backgammon")
START = {24: 2, 13: 5, 8: 3, 6: 5}
needs_gnubg = pytest.mark.skipif(not gnubg.PROGRAM, reason="gnubg is not installed")


def position_of(ours, theirs, dice=None):
    """Seat 0 is to move. Each side is {point: checkers}, in its own numbers."""
    checkers = np.zeros((2, 26), int)
    for seat, side in enumerate([ours, theirs]):
        checkers[seat, list(side)] = list(side.values())
        checkers[seat, 0] = 15 - sum(side.values())
    words = np.zeros((1, GAME.words), np.uint64)
    state = GAME.records(words).view(np.recarray)[0]
    set_up(state, checkers)
    if dice:
        give_dice(state, *dice)
    return Position(GAME, words[0])


def sides(state, seat):
    checkers = GAME.records(state[None])["checkers"][0].tolist()
    return tuple(checkers[seat]), tuple(checkers[1 - seat])


def dice_of(position):
    return tuple(map(int, position.text.split()[1]))


def moved(board, source, landing):
    ours, theirs = map(list, board)
    ours[source] -= 1
    ours[landing] += 1
    if landing and theirs[25 - landing] == 1:
        theirs[25 - landing], theirs[25] = 0, theirs[25] + 1
    return tuple(ours), tuple(theirs)


def after_a_die(board, die):
    ours, theirs = board
    points = [25] if ours[25] else [point for point in range(1, 25) if ours[point]]
    for point in points:
        if point > die and theirs[25 - point + die] < 2:
            yield moved(board, point, point - die)
        elif point <= die and max(points) <= 6 and point in (die, max(points)):
            yield moved(board, point, 0)


def model_moves(board, dice):
    """Every order of the dice and the checkers is tried."""
    reached = {(0, 0): {board}}  # by the number of dice played, and their sum
    for order in [dice * 2] if dice[0] == dice[1] else [dice, dice[::-1]]:
        boards = {board}
        for count, die in enumerate(order, 1):
            if boards := {after for before in boards for after in after_a_die(before, die)}:
                reached.setdefault((count, sum(order[:count])), set()).update(boards)
    return reached[max(reached)]


def ends_of(position):
    """The state after each sequence of actions that makes a move."""
    rules, states, ends = rules_of(GAME), position.state[None], []
    while len(states):
        rows, actions = np.nonzero(rules.inspect(states).legal)
        states = rules.step(states[rows], actions)
        ends += list(states[~rules.continuing(states)])
        states = states[rules.continuing(states)]
    return ends


def crowded_position(generator):
    """Few checkers among many blocks, often near home: where part of a roll cannot be played."""
    points = generator.integers(1, generator.choice([7, 10, 26]), generator.integers(1, 5))
    free = [25 - point for point in range(1, 25) if point not in points]
    held = generator.choice(free[: generator.choice([8, 24])], 7, replace=False)
    theirs = {point: generator.choice([1, 2, 2]) for point in held}
    return position_of(Counter(points), theirs, generator.integers(1, 7, 2).tolist())


@pytest.fixture(scope="module")
def positions():
    rules, generator = rules_of(GAME), np.random.default_rng(0)
    played = [
        Position(GAME, state)
        for states, turns in RandomGames(rules, 12)
        for state in states[(turns.mover >= 0) & ~rules.continuing(states)]
    ]
    return played + [crowded_position(generator) for _ in range(len(played))]


def test_the_moves_are_those_of_a_plain_model(positions):
    for position in positions:
        ends, seat = ends_of(position), position.mover
        expected = model_moves(sides(position.state, seat), dice_of(position))
        assert {sides(end, seat) for end in ends} == expected, position.text
        assert len({end.tobytes() for end in ends}) == len(expected)
        if len(set(dice_of(position))) == 1:
            assert len(ends) == len(expected)


def test_a_position_reads_back(positions):
    for position in positions[::5]:
        assert Position.read(GAME, position.text).state.tolist() == position.state.tolist()


def played_as_written(board, move):
    for word in move.replace("bar", "25").replace("off", "0").split():
        path, _, times = word.rstrip(")").partition("(")
        for _ in range(int(times or 1)):
            for source, landing in pairwise(map(int, re.findall(r"\d+", path))):
                board = moved(board, source, landing)
    return board


@needs_gnubg
def test_the_moves_and_their_notation_are_gnubgs(positions):
    some = positions[::6]
    for position, moves in zip(some, gnubg.ranked_moves(some), strict=True):
        seat = position.mover
        board = sides(position.state, seat)
        expected = [played_as_written(board, move) for move in moves] or [board]
        assert {sides(end, seat) for end in ends_of(position)} == set(expected), position.text
        for move, after in zip(moves[:4], expected, strict=False):
            assert sides(position.play(move).state, seat) == after


@needs_gnubg
def test_the_gnubg_player_makes_the_best_cubeless_move_at_0_ply(positions):
    some = [position for position in positions[:900:6] if "pass" not in position.moves]
    with gnubg.gnubg_player(GAME) as player:
        for position, (best, *_) in zip(some, gnubg.ranked_moves(some), strict=True):
            after = position
            while after.mover == position.mover:
                after = after.after(*player.act(Batch(state=after.state[None], game=np.zeros(1))))
            assert after.text == position.play(best).text, position.text


@needs_gnubg
def test_gnubg_takes_over_two_points_a_game_from_random_moves():
    with gnubg.gnubg_player(GAME) as player:
        played = play_seatings(GAME, [player, RandomPlayer(GAME)], np.array([[0, 1], [1, 0]]), 30)
    assert played.scores[played.seating == 0].mean() > 2


def test_the_opening_roll_decides_who_starts_and_later_ones_have_doubles():
    def odds(position):
        return {text: position.turn.odds[0, roll] for text, [roll] in position.moves.items()}

    rolls, start = list(product("123456", repeat=2)), Position.read(GAME)
    assert odds(start) == {a + b: 1 / 30 for a, b in rolls if a != b}
    assert [start.play(roll).mover for roll in ("31", "13")] == [0, 1]
    later = Counter(max(roll) + min(roll) for roll in rolls)
    assert odds(start.play("31").play("8/5 6/5")) == {roll: n / 36 for roll, n in later.items()}


@pytest.mark.parametrize(
    ("theirs", "points"),
    [({25: 1, 6: 13}, 1), ({18: 1, 6: 14}, 2), ({19: 1, 6: 14}, 3), ({25: 1, 6: 14}, 3)],
)
def test_gammons_and_backgammons(theirs, points):
    assert position_of({1: 1}, theirs, (2, 1)).play("1/off").scores == [points, -points]


@pytest.mark.parametrize(
    ("ours", "theirs", "dice", "typed", "name"),
    [
        (START, START, (6, 2), "13/11 24/18", "24/18+13/11"),
        (START, START, (6, 5), "24/13", "24/18+18/13"),
        (START, START, (3, 3), "6/3(2), 8/5(2)", "8/5+8/5+6/3+6/3"),
        ({25: 1, 6: 1}, {3: 1}, (3, 1), "6/5 Bar/22", "bar/22*+6/5"),
        ({13: 1}, {18: 1}, (6, 1), "13/6", "13/12+12/6"),
        ({13: 1}, {18: 1}, (6, 1), "13/7/6", "13/7*+7/6"),
        ({6: 2}, {1: 1}, (4, 2), "6/off", "6/4+4/off"),
    ],
)
def test_a_move_is_typed_as_usual(ours, theirs, dice, typed, name):
    assert position_of(ours, theirs, dice).name(typed) == name


@pytest.mark.parametrize("typed", ["", "8/5", "8/5* 6/5", "5/8 5/6", "8/5(2)", "26/22", "8-5 6-5"])
def test_a_wrong_move_is_refused(typed):
    with pytest.raises(SparringError, match="the legal moves are"):
        position_of(START, START, (3, 1)).play(typed)


def test_a_written_game_may_leave_out_a_pass():
    moves = "21 24/21 4-6 8/4*+24/18 66"
    assert list(Position.read(GAME, moves).moves) == ["pass"]
    assert Position.read(GAME, f"{moves} 11").text == Position.read(GAME, f"{moves} pass 11").text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4HPwATDgc/ABMA 71", "Give a Position ID"),
        ("//////////////", "more checkers than"),
        ("//8AAAAAAAAAAA", "over 15 checkers"),
        ("AAAAAAAAAAAAAA", "no checker"),
        (position_of({1: 1}, {24: 1}).text, "on one point"),
    ],
)
def test_a_wrong_position_is_explained(text, cause):
    with pytest.raises(SparringError, match=cause):
        Position.read(GAME, text)


@pytest.mark.parametrize(
    ("distance", "rolls"),
    [(1, 11), (2, 12), (3, 14), (4, 15), (6, 17), (7, 6), (11, 2), (13, 0), (20, 1), (-1, 0)],
)
def test_shots_are_those_of_the_usual_table(distance, rolls):
    seen = position_of({22: 1}, {3 + distance: 1}, (2, 1)).observation
    assert seen[features.SHOTS] == pytest.approx(rolls / 36)
    assert seen[features.CONTACT] == (distance > 0)


def test_both_seats_see_the_opening_alike():
    black, white = (Position.read(GAME, roll).observation for roll in ("31", "13"))
    assert black.tolist() == white.tolist()
    assert black[20:24].tolist() == [1, 1, 1, 1]  # five on the six point
    assert black[features.PIPS] == pytest.approx(1.67)
    assert black[features.DICE : features.PASSED].tolist() == [0.5, 0, 0.5, 0, 0, 0]
