"""What compiles as it stands, what `check` says of the rest, and the helpers."""

import json
import re
from enum import Enum, IntEnum, auto
from pathlib import Path

import numpy as np
import pytest
from drafts import heap, one_draw
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from sparring import Game, Position, Secrets, SparringError, check, load_game, match, train
from sparring.games.loading import new_game
from sparring.rules import (
    AROUND,
    HEXAGON,
    SIDES,
    connected_group,
    contents,
    neighbours,
    pile,
    pop,
    push,
    remove,
)

LINES = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
WORTH = {"corner": 2, "edge": 1, "centre": 5}
KINDS = ["corner", "edge", "corner", "edge", "centre", "edge", "corner", "edge", "corner"]
NEAR = {0: [1, 3], 4: [1, 3, 5, 7], 8: []}
CORNERS = {0, 2, 6, 8}


class Mark(IntEnum):
    NONE = 0
    CROSS = 1
    RING = 2


def has_line(board, mark):
    return any(all(board[cell] == mark for cell in line) for line in LINES)


def crosses():
    def legal(state, mask):
        mask[:] = [mark == Mark.NONE for mark in state.board]

    def play(state, cell):
        state.board[cell] = Mark(state.seat + 1).value
        state.seat = 1 - state.seat
        worth = sum(WORTH[KINDS[each]] for each in range(9) if state.board[each])
        first = next((each for each in range(9) if not state.board[each]), -1)
        near = len(NEAR[cell]) if cell in NEAR else WORTH.get("nowhere", -1)
        most = max(value * len(name) for name, value in WORTH.items())
        state.notes = [worth, first, near, most, int(cell in CORNERS), sum(m.value for m in Mark)]

    def result(state, scores):
        for seat, mark in enumerate((Mark.CROSS, Mark.RING)):
            if has_line(state.board, mark):
                scores[seat], scores[1 - seat] = 1, -1
                return True
        return all(state.board)

    state = {"board": (np.int8, 9), "seat": np.int8, "notes": (np.int8, 6)}
    rules = {"mover": lambda state: state.seat, "legal": legal, "play": play, "result": result}
    return Game(
        name="crosses", state=state, key=["board", "seat"], actions=9, max_length=9, **rules
    )


def test_constants_enums_and_generators_compile_as_they_stand_and_mean_the_same():
    game = crosses()
    assert check(game, 300).uncompiled == []
    assert Position.read(game, "1 5").plain().notes.tolist() == [7, 1, 4, 30, 0, 3]
    assert Position.read(game, "1 4 2 5 3").scores == [1, -1]


def test_the_default_observation_is_enough_to_learn_from(tmp_path):
    training = train(crosses(), out=tmp_path, settings={"iterations": 8}, quiet=True)
    assert match(training.game, [training.agent(0), "random"], 400).scores[0] > 0.85


def test_the_default_observation_keeps_secrets():
    state = {"score": np.float64, "over": np.int8, "hands": (np.int8, (2, 2)), "deck": np.int8}
    game = crosses()
    game = Game(
        **{name: getattr(game, name) for name in ("name", "actions", "max_length")},
        state=state,
        initial={"hands": [[1, 2], [3, 4]], "deck": 5},
        hidden=Secrets(private="hands", unseen="deck"),
        mover=lambda state: 1,
        legal=lambda state, mask: mask.fill(True),
        play=lambda state, action: state.hands.fill(0),
        result=lambda state, scores: not state.hands.any(),
    )
    seen = game.by_section(Position.read(game).observation)
    assert list(game.sections) == ["_seat", "score", "over", "hands"]
    assert (seen["_seat"].tolist(), seen["hands"][1:].argmax(axis=0).tolist()) == ([0, 1], [3, 4])


AWKWARD = """
import itertools
import random
from functools import cache

import numpy as np

from sparring import Game

MIXED = [1, {"two": 2}]


class Piece:
    size = 1


@cache
def double(number):
    return 2 * number


def countdown(number):
    return countdown(number - 1) if number else 0  # at the def


def legal(state, mask):
    mask[:] = [cell == 0 for cell in state.board.flat]  # .ravel()


def play(state, action):
    state.board[action] = double(1)  # decorator
    state.total += Piece().size  # NamedTuple
    state.total += len(list(itertools.pairwise(state.board)))  # does not compile
    state.total += int(random.gauss(0, 1) > 0)  # randint
    state.total += len(MIXED) + countdown(2)  # NumPy array
    state.total += max(range(3), key=abs)  # loop
    state.total += len(tuple(cell for cell in state.board))  # list comprehension


def result(state, scores):
    scores[:] = ([1] + [0.5, "x"][:0]) * 2  # loop
    state.board.nonesuch() if state.total < 0 else None  # nonesuch
    return state.board.all()


game = Game(name="awkward", state={"board": (np.int8, 4), "total": np.int16}, actions=4,
    max_length=4, mover=lambda state: 0, legal=legal, play=play, result=result)
"""


def test_check_lists_every_obstacle_in_one_pass_with_what_to_write(sparring):
    Path("awkward.py").write_text(AWKWARD)
    exit_code, output, _ = sparring("check", "awkward.py", "--plies", 50, "--json")
    report = json.loads(output)
    assert (exit_code, report["uncompiled"]) == (0, ["legal", "play", "result"])
    found = {}
    for obstacle in report["obstacles"]:
        assert obstacle["file"].endswith("awkward.py")
        found[obstacle["line"]] = found.get(obstacle["line"], "") + obstacle["text"]
    notes = {n: line.partition("  # ")[2] for n, line in enumerate(AWKWARD.split("\n"), 1)}
    wanted = {n - (note == "at the def"): note for n, note in notes.items() if note}
    assert found.keys() == wanted.keys()
    for line, note in wanted.items():
        assert note.replace("at the def", "calls itself") in found[line]
    output = sparring("check", "awkward.py", "--plies", 50)[1]
    assert re.search(r"`legal`, `play` and `result` run as plain Python.* times as fast", output)


def test_uncompiled_arithmetic_does_not_wrap_and_an_overflow_is_named():
    def play(state, action):
        state.over = 100
        state.score = sum(each for each in [state.over] * 3) + len({*"python"})
        state.over = 1 + 300 * action

    game = one_draw(None, play=play, observe=lambda state, seat, out: None, observation=1)
    assert Position.read(game, "1").scores == [306]
    with pytest.raises(SparringError, match=r"line \d+: .*301 does not fit the field 'over'"):
        Position.read(game, "2")


class Taking(Enum):
    ONE_STONE = auto()
    TWO_STONES = auto()


STONES = {Taking.ONE_STONE: 1, Taking.TWO_STONES: 2}


@pytest.mark.parametrize(
    "count",
    [
        lambda action: action + 1,
        lambda action: action.value,
        lambda action: 1 + (action in {Taking.TWO_STONES}),
        lambda action: STONES[action],
        lambda action: {0: 1, 1: 2}[action],
        lambda action: 2 if action == Taking.TWO_STONES else 1,
        lambda action: 2 if action is Taking.TWO_STONES else 1,
    ],
)
def test_an_action_is_its_number_and_its_member(count):
    def legal(state, mask):
        mask[Taking.ONE_STONE], mask[Taking.TWO_STONES] = True, state.stones > 1

    def play(state, action):
        state.stones -= count(action)
        state.taken[0] = [1]

    game = heap(actions=Taking, legal=legal, play=play)
    assert Position.read(game, "TWO_STONES one_stone two_stones").plain().stones == 4


def test_a_name_compared_with_an_action_is_not_left_to_the_compiler():
    def play(state, action):
        state.score, state.over = 1 if action == "go on" else -1, 1

    game = one_draw(None, play=play)
    rules = {name: game.declared_rule(name) for name in ("mover", "legal", "play", "result")}
    game = Game(
        name="n", seats=1, state=game.state, actions=["stop", "go on"], max_length=1, **rules
    )
    assert [Position.read(game, move).scores for move in ("stop", "go-on")] == [[-1], [1]]


@pytest.mark.parametrize(
    ("actions", "cause"),
    [(["a", "A"], "must differ"), (["a", 2], "list of names"), (IntEnum("E", "A B"), "0, 1, 2")],
)
def test_unfit_names_are_refused(actions, cause):
    with pytest.raises(SparringError, match=cause):
        heap(actions=actions)


@pytest.mark.parametrize("template", ["cards", "dice"])
def test_the_templates_compile_and_pass(tmp_path, template):
    report = check(load_game(new_game(str(tmp_path / "mine"), template)), 300)
    assert (report.uncompiled, report.obstacles) == ([], [])


@given(st.lists(st.tuples(st.sampled_from(["push", "pop", "remove"]), st.integers(-3, 3))))
def test_a_pile_is_a_list_of_bounded_size(steps):
    kind, shape = pile(4)
    ours, model = np.zeros(shape, kind), []
    for name, number in steps:
        helper = {"push": push, "pop": pop, "remove": remove}[name]
        try:
            if name == "push" and len(model) == 4:
                raise IndexError
            expected = getattr(model, name.replace("push", "append"))(number)
        except (IndexError, ValueError) as error:
            with pytest.raises(type(error)):
                helper(ours, number)
        else:
            assert helper(ours, number) == expected
        assert contents(ours).tolist() == model
        assert not ours[1 + len(model) :].any()


@given(st.integers(0, 999), st.sampled_from([SIDES, AROUND, HEXAGON]))
def test_groups_and_neighbours_agree_with_scipy(seed, steps):
    random = np.random.default_rng(seed)
    board = random.integers(2, size=random.integers(1, 7, size=2))
    cell, structure = tuple(random.integers(board.shape).tolist()), np.zeros((3, 3), bool)
    structure[tuple(np.transpose(steps) + 1)] = True
    labels, _ = ndimage.label(board == board[cell], structure)
    assert (connected_group(board, *cell, steps) == (labels == labels[cell])).all()
    alone = np.zeros(board.shape, bool)
    alone[cell] = True
    beside = np.argwhere(ndimage.binary_dilation(alone, structure)).tolist()
    assert sorted(map(list, neighbours(board, *cell, steps))) == beside


def test_a_record_with_an_array_of_flags_runs_as_python():
    def play(state, action):
        state.flags = ~state.flags
        state.score, state.over = state.flags.sum(), 1

    game = one_draw(None, play=play, state={"score": float, "over": np.int8, "flags": (bool, 3)})
    assert Position.read(game, "1").scores == [3]
    assert "an array of bool" in check(game, 20).obstacles[0].text
