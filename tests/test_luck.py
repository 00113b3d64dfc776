"""Luck from `random` and `np.random`: fair, repeatable, unforeseen, and alike compiled or not."""

import random
from collections import Counter
from random import choice

import numpy as np
import pytest
from drafts import one_draw
from scipy import stats

from sparring import DEAL, Agent, Position, SparringError, check, match, playouts
from sparring.rules.compiled import rules_of
from sparring.rules.dealing import all_deals

GENERATOR = np.random.default_rng()


def shuffled():
    cards = [0, 1, 2]
    random.shuffle(cards)
    return 2 * cards[0] + (cards[1] > cards[2])


def two_of_three():
    first, second = random.sample(range(3), 2)
    return 2 * first + (second > 3 - first - second)


def rows_shuffled():
    rows = np.arange(12).reshape(6, 2)
    np.random.shuffle(rows)
    return rows[0, 0] // 2 + 100 * (rows.sum() != 66)


def everything():
    kinds = (
        random.randint(0, 5),
        random.randrange(6),
        choice((0, 1, 2, 3, 4, 5)),
        int(random.uniform(0, 6)),
        int(6 * random.random()),
        shuffled(),
        two_of_three(),
        np.random.randint(0, 6, size=2)[1],
        np.random.choice(6),
        np.random.permutation(6)[3],
        int(6 * np.random.rand()),
        rows_shuffled(),
        GENERATOR.integers(6),
    )
    return sum([kind * 6**place for place, kind in enumerate(kinds)])


def the_rest():
    kinds = (
        random.choices(range(6))[0],
        random.getrandbits(70) % 6,
        random.randrange(0, 12, 2) // 2,
        np.random.choice(6, p=[1 / 6] * 6),
        np.random.randint(6, size=(2, 2))[1, 1],
        np.random.default_rng().integers(6),
        random.Random().randint(0, 5),
    )
    return sum(int(kind) * 6**place for place, kind in enumerate(kinds))


def scores_of(game, count):
    waiting = Position.read(game, "2")
    assert waiting.mover == DEAL
    rules = rules_of(game)
    return rules.inspect(rules.step(np.tile(waiting.state, (count, 1)), np.arange(count))).scores[
        :, 0
    ]


@pytest.mark.parametrize(
    ("draw", "dice", "python"), [(everything, 13, []), (the_rest, 7, ["play"])]
)
def test_each_way_to_draw_is_fair_and_repeats_with_the_seed(draw, dice, python):
    game = one_draw(draw)
    assert check(game, 100).uncompiled == python  # which compares plain and compiled draws
    scores = scores_of(game, 1500)
    assert (scores == scores_of(game, 1500)).all()
    assert scores.max() < 6**dice
    for place in range(dice):
        faces = np.bincount(scores.astype(np.int64) // 6**place % 6, minlength=6)
        assert stats.chisquare(faces).pvalue > 1e-4, place


def test_outside_a_game_the_generators_are_the_real_ones():
    scores_of(one_draw(shuffled), 3)
    random.seed(5)
    assert [random.random(), random.randint(1, 9)] == [0.6229016948897019, 6]
    np.random.seed(0)
    assert np.random.randint(100) == 44


def test_a_move_that_draws_nothing_is_followed_by_no_deal_and_the_others_can_be_listed():
    game = one_draw(shuffled)
    assert Position.read(game, "1").scores == [0.3]
    deals = all_deals(rules_of(game), Position.read(game, "2").state[None], 100)
    odds = dict(zip(game.records(deals.state)["score"].tolist(), deals.chance, strict=True))
    assert odds == pytest.approx(dict.fromkeys(range(6), 1 / 6))


@pytest.mark.parametrize(("odds", "move"), [(0.3, "1"), (0.95, "2")])
def test_search_weighs_luck_and_cannot_foresee_it(odds, move):
    game = one_draw(lambda: 1.0 if random.random() < odds else -1.0)
    assert Agent(game, None, 400).move("") == move
    mean = match(game, ["mcts:200"], 200).scores[0] * 2 - 1
    assert mean == pytest.approx(max(0.3, 2 * odds - 1), abs=0.1)


def test_a_lucky_start_differs_from_game_to_game_and_a_seeded_one_does_not():
    def start(state):
        state.score = random.sample([1, 2, 3], 1)[0]

    def seeded_start(state):
        state.score = np.random.default_rng(1).integers(1, 4)

    def finish(state, action):
        state.over = 1

    lucky = playouts(Position.read(one_draw(None, start=start, play=finish)), 300).scores
    assert sorted(Counter(lucky[:, 0]).values())[0] > 70
    assert len(np.unique(lucky)) == 3
    assert Position.read(one_draw(None, start=seeded_start, play=finish)).mover == 0


def test_luck_that_cannot_be_redirected_is_named():
    def draw():
        import secrets

        return secrets.randbelow(1000)

    with pytest.raises(SparringError, match="`play` gives two results for one move"):
        check(one_draw(draw), 100)
