"""`merge_positions` against a dict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.data import Batch, merge_positions
from sparring.data.merge import _group


def test_three_copies_become_their_mean():
    policy = np.eye(3, dtype=np.float32)[[0, 0, 1, 2]]
    merged = merge_positions([Batch(key=[5, 5, 5, 6], policy=policy, value=[1, 1, -1, 1])])
    assert (merged.key.tolist(), merged.count.tolist()) == ([5, 6], [3, 1])
    assert merged.value == pytest.approx([1 / 3, 1])
    assert merged.policy[0] == pytest.approx([2 / 3, 1 / 3, 0])
    assert merged.policy.dtype == np.float32


RECORD = np.dtype([("mover", np.int8), ("board", np.int64, 2)], align=True)


def records(numbers):
    """With padding that differs from row to row, and the same board for two movers."""
    keys = np.random.default_rng(0).integers(
        256, size=(len(numbers), RECORD.itemsize), dtype=np.uint8
    )
    keys = keys.view(RECORD)[:, 0]
    keys["mover"], keys["board"] = numbers % 2, (numbers // 2)[:, None]
    return keys


KEYS = {
    "integers": lambda numbers: numbers << 59,
    "bytes": lambda numbers: np.array([b"position" + b"x" * n for n in numbers], "S"),
    "rows": lambda numbers: np.eye(10, dtype=np.int8)[numbers],
    "records": records,
}


@pytest.mark.parametrize("kind", KEYS)
@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 9), st.integers(-5, 5)), max_size=15),
        min_size=1,
        max_size=4,
    )
)
def test_merging_agrees_with_a_dict(kind, iterations):
    model, batches = {}, []
    for rows in iterations:
        for number in dict.fromkeys(number for number, _ in rows):
            model.pop(number, None)
            model[number] = [value for other, value in rows if other == number]
        numbers, values = np.array(rows, np.int64).reshape(-1, 2).T
        batches.append(Batch(key=KEYS[kind](numbers), value=values, extra={"number": numbers}))
    merged = merge_positions(batches, average=["value"])
    assert merged.extra.number.tolist() == list(model)
    assert merged.count.tolist() == [len(values) for values in model.values()]
    assert merged.value == pytest.approx([np.mean(values) for values in model.values()])


def test_keys_that_share_a_slot_stay_apart():
    # Seven keys in a table of eight: whatever their hashes, some collide.
    for first in range(50):
        keys = np.tile(np.arange(first, first + 7, dtype=np.uint64), 2)[:, None]
        groups, firsts = np.empty((2, 14), np.int64)
        assert _group(keys, 0, 14, np.full(8, -1, np.int32), groups, firsts) == 7
        assert groups.tolist() == list(range(7)) * 2


def test_merged_rows_weigh_their_counts():
    halves = [
        merge_positions(Batch(key=[0] * len(v), value=v), average="value") for v in ([1, 1, 1], [5])
    ]
    merged = merge_positions(Batch.cat(halves), average="value")
    assert (merged.value.tolist(), merged.count.tolist()) == ([2], [4])


def test_the_input_is_left_alone_and_mistakes_are_named():
    batch = Batch(key=[1, 1], value=[1.0, 2.0], name=["a", "b"])
    merge_positions([batch], average=["value"])
    assert (list(batch.keys()), batch.value.tolist()) == (["key", "value", "name"], [1, 2])
    assert len(merge_positions([])) == 0
    for options, cause in [
        ({}, "'policy'"),
        ({"average": ["name"]}, "no mean"),
        ({"average": [], "count": "name"}, "counts"),
    ]:
        with pytest.raises(ValueError, match=cause):
            merge_positions([batch], **options)
