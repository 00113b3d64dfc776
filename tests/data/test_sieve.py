"""`Sieve` against a list of episodes that each know when they end."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sparring.data import Batch, Sieve


@pytest.mark.parametrize("array", [np.array, torch.tensor])
def test_twelve_rows_shrink_in_four_steps(array):
    sieve, batch, totals = Sieve(12), Batch(id=array(range(12))), array([0.0] * 12)
    for step, survivors in enumerate([[0, 2, 4, 5, 6, 7], [0, 5, 6], [0, 5]], 1):
        sieve.mark_dead(array([int(row not in survivors) for row in batch.id.tolist()]))
        sieve.set_dead(totals, step)
        batch = sieve.compact(batch)
        assert batch.id.tolist() == sieve.origin.tolist() == survivors
    assert not sieve.all_dead
    sieve.mark_dead(array([True, True]))
    sieve.set_dead(totals, array([40, 45]))
    assert sieve.all_dead
    assert totals.tolist() == [40, 1, 2, 1, 2, 45, 3, 2, 1, 1, 1, 1]
    assert [(step, len(origin)) for step, origin in sieve.playback()] == [
        (0, 12),
        (1, 6),
        (2, 3),
        (3, 2),
    ]


def test_marks_add_up_and_results_go_to_the_rows_just_marked():
    sieve, totals = Sieve(4), np.zeros(4)
    sieve.mark_dead([1, 0, 0, 0])
    sieve.set_dead(totals, 5)
    sieve.mark_dead([1, 0, 1, 0])
    sieve.set_dead(totals, [7])
    assert totals.tolist() == [5, 0, 7, 0]
    assert (sieve.alive.tolist(), sieve.alive_indices.tolist()) == (
        [False, True, False, True],
        [1, 3],
    )
    numbers, nested, words = sieve.compact(np.arange(4), {"x": torch.arange(4)}, list("abcd"))
    assert (numbers.tolist(), nested["x"].tolist(), words) == ([1, 3], [1, 3], ["b", "d"])


def test_one_write_serves_all_the_marks_before_it():
    sieve, totals, turns = Sieve(3), np.zeros(3), np.zeros(3)
    sieve.mark_dead([1, 0, 0])
    sieve.mark_dead([0, 0, 1])
    sieve.set_dead(totals, [4, 5, 6])
    sieve.set_dead(turns, 1)
    assert (totals.tolist(), turns.tolist()) == ([4, 0, 6], [1, 0, 1])


@given(st.lists(st.integers(1, 6), max_size=12), st.booleans())
def test_playback_matches_each_step_to_its_final_reward(lengths, compact_last):
    sieve, totals, held = Sieve(len(lengths)), np.zeros(len(lengths), int), []
    batch = Batch(id=np.arange(len(lengths)), length=lengths)
    while not sieve.all_dead:
        held.append(batch.id)
        sieve.mark_dead(batch.length == len(held))
        sieve.set_dead(totals, 10 * batch.id)
        if compact_last or not sieve.all_dead:
            batch = sieve.compact(batch)
    expected = [[10 * i for i, n in enumerate(lengths) if n > step] for step in range(len(held))]
    assert [totals[origin].tolist() for _, origin in sieve.playback()] == expected


@pytest.mark.parametrize(
    "misuse",
    [
        lambda sieve: sieve.mark_dead([1, 0]),
        lambda sieve: sieve.mark_dead([0, 1, 2]),
        lambda sieve: sieve.set_dead(np.zeros(2), 1),
        lambda sieve: sieve.set_dead(np.zeros(3), [1, 2]),
        lambda sieve: sieve.set_dead(np.zeros(3, int), 0.5),
        lambda sieve: sieve.set_dead(torch.zeros(3, dtype=int), 0.5),
        lambda sieve: sieve.compact(np.zeros(3), np.zeros(2)),
    ],
)
def test_a_misuse_is_refused_and_changes_nothing(misuse):
    sieve = Sieve(3)
    sieve.mark_dead([0, 1, 0])
    with pytest.raises(ValueError, match=r"mask|totals|values|rows"):
        misuse(sieve)
    assert sieve.alive.tolist() == [True, False, True]
    assert len(list(sieve.playback())) == 1
