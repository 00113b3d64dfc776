"""Both variants against published counts, the draw articles, and their notation."""

import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import Agent, Position, SparringError, load_game
from sparring.rules.compiled import rules_of
from sparring.rules.perft import perft

RUSSIAN, ENGLISH = "russian-checkers", "checkers"


def read(name, text=""):
    return Position.read(load_game(name), text)


@pytest.mark.parametrize(
    ("name", "fen", "counts"),
    [
        (RUSSIAN, "", [7, 49, 302, 1469, 7482, 37986, 190146, 929905, 4570667]),
        (ENGLISH, "", [7, 49, 302, 1469, 7361, 36768, 179740, 845931, 3963680]),
        (RUSSIAN, "W:Wb6,h2:Bc7,f6,a5,h8", [2, 4, 36, 103, 727]),
        (RUSSIAN, "W:Wd2,h2:Bc3,e3,c5,e5,h8", [2, 2, 6, 12, 40]),
        (RUSSIAN, "W:WKa1,h2:Bc3,f4,b8", [1, 2, 9, 8, 60]),
        (RUSSIAN, "W:WKa1,h2:Bc3,f6,f4,b8", [5, 20, 130, 400, 2816]),
        (RUSSIAN, "W:WKe1,a1:Bc3,c5,e5,g3,d4,h8", [2, 9, 65, 296, 1435]),
        (RUSSIAN, "W:WKc1,a3:Bb6,d6,f6,b4,d4,f4,d2,f2", [13, 71, 248, 1204, 6708]),
        (ENGLISH, "W:WK26,28:B14,15,22,23,4", [2, 2, 10, 20, 88]),
        (ENGLISH, "W:W9,28:B6,7,4", [1, 3, 7, 18, 72]),
        (ENGLISH, "W:W18,28:B22,4", [3, 9, 30, 97, 329]),
        (ENGLISH, "B:W10,11,18,19,26,27,32:BK6,K8,1", [4, 8, 52, 160, 776]),
    ],
)
def test_perft(name, fen, counts):
    position = read(name, fen)
    assert [perft(position, depth + 1) for depth in range(len(counts))] == counts
    assert len(position.moves) == counts[0]


def plies_until_drawn(position, keeps=lambda position: True, resets=()):
    """Shuffle without a capture, a crowning or a repeat. Men move only at the plies `resets`."""

    def material(position):
        return position.text.count(","), position.text.count("K")

    def men(position):
        return set(re.findall(r"(?<=[WB,])[a-h]?\d+", position.text))

    def search(position, seen):
        if position.over:
            return None if any(position.scores) else len(seen) - 1
        for move in generator.sample(list(position.moves), len(position.moves)):
            after = position.play(move)
            calm = material(after) == material(position) and "x" not in "".join(after.moves)
            on_cue = (men(after) != men(position)) == (len(seen) in resets)
            fresh = after.text not in seen and keeps(after)
            if calm and on_cue and fresh and (found := search(after, seen | {after.text})):
                return found
        return None

    generator = random.Random(0)
    return search(position, {position.text})


def king_on_the_long_diagonal(position):
    return position.text[-2:] in {"a1", "b2", "c3", "d4", "e5", "f6", "g7", "h8"}


def king_off_it(position):
    return not king_on_the_long_diagonal(position)


@pytest.mark.parametrize(
    ("name", "fen", "options", "plies"),
    [
        (ENGLISH, "W:WK29,K30:BK3,K4", {}, 80),
        (ENGLISH, "W:WK29,K30,32:BK3,K4", {"resets": [21]}, 101),
        (RUSSIAN, "W:WKc1,Ke1:BKd8,Kf8", {}, 30),
        (RUSSIAN, "W:WKc1,Ke1,Kg1,a3:BKd8", {"resets": [15]}, 30),
        (RUSSIAN, "W:WKc1,h2:BKd8,Kf8", {"resets": [19, 39]}, 60),
        (RUSSIAN, "W:WKc1,h2,a1:BKd8,Kf8,a7", {"resets": [25, 49, 75, 99]}, 120),
        (RUSSIAN, "W:WKc1,Ke1,Kg1:BKh8", {"keeps": king_on_the_long_diagonal}, 10),
        (RUSSIAN, "W:WKc1,Ke1,Kg1:BKd8", {"keeps": king_off_it}, 30),
        (RUSSIAN, "W:WKc1,h2:BKd8", {"resets": [5]}, 10),
    ],
    ids=[
        "40 moves",
        "a man moves",
        "7.2.5",
        "7.2.4",
        "7.2.6 a",
        "7.2.6 b",
        "7.2.7",
        "off",
        "7.2.8",
    ],
)
def test_a_draw_comes_on_the_ply_that_the_rules_name(name, fen, options, plies):
    assert plies_until_drawn(read(name, fen), **options) == plies


@given(st.sampled_from([RUSSIAN, ENGLISH]), st.lists(st.integers(0, 1), min_size=29, max_size=29))
def test_a_game_is_drawn_exactly_at_the_third_occurrence(name, choices):
    position = read(name, "W:WKa1,Kc1,Ke1,Kh2:BKh8,Kf8,Kb8,Ka7")
    seen = Counter([position.text])
    for choice in choices:
        near = [move for move in position.moves if "x" not in move][:2]
        if not near:
            return
        position = position.play(near[choice % len(near)])
        seen[position.text] += 1
        assert position.over == (seen[position.text] == 3)
        if position.over:
            assert position.scores == [0, 0]
            return


def test_the_counters_are_part_of_a_position_and_the_order_of_moves_is_not():
    def key(moves):
        position = read(ENGLISH, "W:WK29,K32:BK1,K4")
        for move in moves.split():
            position = position.play(move)
        return (position.state & position.game.key_mask).tobytes()

    assert key("29-25 4-8 32-27 1-6") == key("32-27 1-6 29-25 4-8")
    assert key("") != key("29-25 4-8 25-29 8-4")


def test_a_side_that_cannot_move_has_lost():
    assert read(ENGLISH, "B:W8,11:B4").scores == [-1, 1]
    assert read(RUSSIAN, "W:Wc3:Bd4").play("c3xe5").scores == [1, -1]


@pytest.mark.parametrize("name", [RUSSIAN, ENGLISH])
def test_both_sides_see_the_start_alike(name):
    start = read(name)
    seen = rules_of(start.game).observe(np.array([start.state] * 2), np.arange(2))
    assert np.array_equal(seen[0], seen[1])
    assert seen[0].nonzero()[0].tolist() == [*range(12), *range(64 + 20, 64 + 32)]


@pytest.mark.parametrize(
    "typed", ["a1xe5xg3", "A1:E5:G3", "a1xg3", "a1-g3", "a1g3", "ag3", "29x15x24", "\u04301:g3!"]
)
def test_a_capture_may_be_typed_in_many_ways(typed):
    position = read(RUSSIAN, "W:WKa1,h2:Bc3,f4,b8")
    assert position.name(typed) == "a1xe5xg3"
    assert position.play(typed).text == "B:Wh2,Kg3:Bb8"


def test_a_move_is_refused_if_unfinished_or_ambiguous():
    with pytest.raises(SparringError, match="legal moves are a1xe5xg3"):
        read(RUSSIAN, "W:WKa1,h2:Bc3,f4,b8").play("a1xe5")
    with pytest.raises(SparringError, match=r"could be 26x.* or 26x"):
        read(ENGLISH, "W:W26:B14,15,22,23").play("26x10")
    assert read(ENGLISH, "W:WK26:B14,15,22,23,4").play("26x26").text == "B:WK26:B4"


@pytest.mark.parametrize(
    "fen",
    ["B:W21,K5:B1,2,3", '[FEN "B:WK5,21:B1-3."]', "b: b1,2,03 : wa3,Ka7", "B:W21,K5:B1-3:H0:F1"],
)
def test_fen_as_people_write_it(fen):
    assert read(ENGLISH, fen).text == "B:WK5,21:B1,2,3"


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("W:W31-50:B1-20", "'33' is not a dark square"),
        ("W:Wa2:B1", "'a2' is not a dark square"),
        ("W:W5:B5", "5 is given twice"),
        ("W5:B6", "Give FEN"),
    ],
)
def test_a_wrong_fen_names_the_cause(fen, cause):
    with pytest.raises(SparringError, match=cause):
        read(ENGLISH, fen)


@pytest.mark.parametrize(
    ("fen", "best"),
    [("W:W4,27,30:B18,19,26", "30x23x14"), ("W:W20,25,27,30:B18,19,26", "30x23x16")],
)
def test_an_agent_judges_whole_moves(fen, best):
    # Both routes start with the same jump. After only one, Black's last man must step to its death.
    position = read(ENGLISH, fen)
    assert set(position.moves) == {"30x23x14", "30x23x16"}
    analysis = Agent(ENGLISH, simulations=300).analyze(position)
    assert (analysis.move, analysis.value, analysis.proven) == (best, 1, True)
    assert set(analysis.policy) == set(position.moves)
    assert sum(analysis.policy.values()) == pytest.approx(1)


def test_an_agent_proves_a_capture_that_wins():
    winning = Agent(RUSSIAN, simulations=50).analyze("W:WKa1:Bc3,f4")
    assert (winning.move[:5], winning.value, winning.proven) == ("a1xe5", 1, True)
