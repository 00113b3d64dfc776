"""`Batch` against NumPy, field by field, and against a list of rows."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sparring.data import Batch


def numbered(count, start=0):
    ids = np.arange(start, start + count)
    return Batch(id=ids, inner={"pair": np.column_stack([ids, -ids]).astype(np.float32)})


def listed(batch):
    """The ids, once every field is seen to agree with them."""
    assert batch.inner.pair.dtype == np.float32
    assert batch.inner.pair.tolist() == [[i, -i] for i in batch.id.tolist()]
    assert len(batch) == len(batch.inner) == len(batch.id)
    return batch.id.tolist()


def test_fields_by_attribute_and_by_key():
    batch = Batch({"a": [1, 2]}, b={"c": [[1.5], [2.5]]})
    batch.d, batch["e"] = [True, False], ["x", "yz"]
    assert batch.a is batch["a"]
    assert batch.b.c.shape == (2, 1)
    assert repr(batch) == "Batch(2 rows: a=int64[2], b={c=float64[2, 1]}, d=bool[2], e=<U2[2])"
    with pytest.raises(AttributeError, match="'f'"):
        _ = batch.f
    del batch["a"]
    assert "a" not in batch


def test_an_integer_gives_one_row():
    row = numbered(3)[-1]
    assert (row.id, row.inner.pair.tolist()) == (2, [2, -2])
    with pytest.raises(TypeError, match="no length"):
        len(row)
    assert listed(Batch.stack(numbered(3))) == [0, 1, 2]


@pytest.mark.parametrize("index", [3, -4, [0, 3], np.array([True, False]), [0.5]])
def test_an_index_that_does_not_fit_is_an_index_error(index):
    with pytest.raises(IndexError):
        numbered(3)[index]


indices = st.one_of(
    st.slices(10),
    st.lists(st.integers(-10, 9)),
    st.lists(st.booleans(), min_size=10, max_size=10),
    st.lists(st.integers(0, 9)).map(lambda rows: np.frombuffer(bytes(rows), np.uint8)),  # read-only
)


@given(indices)
def test_indexing_agrees_with_numpy(index):
    assert listed(numbered(10)[index]) == np.arange(10)[index].tolist()


@given(indices)
def test_assignment_agrees_with_numpy(index):
    batch, expected = numbered(10), np.arange(10)
    new = numbered(len(expected[index]), start=100)
    batch[index], expected[index] = new, new.id
    assert listed(batch) == expected.tolist()


def test_the_last_piece_is_shorter():
    assert [len(listed(piece)) for piece in numbered(3333).split(1024)] == [1024, 1024, 1024, 261]


@given(st.integers(1, 20), st.integers(1, 25))
def test_joining_the_pieces_restores_the_batch(count, size):
    assert listed(Batch.cat(numbered(count).split(size))) == list(range(count))


def test_a_shuffled_split_repeats_for_its_seed():
    first, again, other = (
        listed(Batch.cat(numbered(50).split(8, True, seed))) for seed in (1, 1, 2)
    )
    assert first == again != other
    assert sorted(first) == list(range(50))
    assert numbered(0).split(3) == []


@given(st.lists(st.sampled_from(["itself", "row", "rows", "nothing"]), max_size=6))
def test_append_agrees_with_a_list(additions):
    batch, model = Batch(), [7]
    batch.append(numbered(1, 7))
    for addition in additions:
        rows, ids = {
            "itself": (batch, model),
            "row": (numbered(1, 5)[0], [5]),
            "rows": (numbered(2), [0, 1]),
            "nothing": (numbered(0), []),
        }[addition]
        batch.append(rows)
        model = model + ids
    assert listed(batch) == model


@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda: Batch(a=[1, 2], b=[1]), "b"),
        (lambda: Batch(a=[1, 2], b={"c": [1, 2], "d": 3}), "b.d"),
        (lambda: Batch(a=[[1], [1, 2]]), "a"),
        (lambda: Batch(a=[None]), "a"),
        (lambda: Batch(a=[1, "one"]), "a"),
        (lambda: Batch(a=[2**53 + 1, 0.5]), "a"),
        (lambda: Batch(a=[b"a\0", b"a"]), "a"),
        (lambda: Batch.stack([{"a": 1}, {}]), "a"),
        (lambda: Batch.cat([{"a": [1]}, {"a": [1], "b": [2]}]), "b"),
        (lambda: Batch.cat([{"a": [[1, 2]]}, {"a": [[1]]}]), "a"),
        (lambda: Batch.cat([{"a": {"b": [1]}}, {"a": [1]}]), "a"),
        (lambda: Batch.cat([{"a": [1]}, {"a": ["1"]}]), "a"),
        (lambda: Batch.cat([{"a": [2**53 + 1]}, {"a": [0.5]}]), "a"),
        (lambda: Batch.cat([{"a": torch.ones(1)}, {"a": torch.ones(1, dtype=int)}]), "a"),
    ],
)
def test_what_would_lose_or_invent_a_value_names_the_field(make, field):
    with pytest.raises((TypeError, ValueError), match=f"Field '{field}'"):
        make()


def test_a_list_of_64_bit_hashes_keeps_every_bit():
    assert Batch(key=[2**63 + 1, 5]).key.tolist() == [2**63 + 1, 5]


def test_a_nested_field_cannot_change_its_length():
    with pytest.raises(ValueError, match="'pair' has 1 rows, but the batch has 3"):
        numbered(3).inner.pair = [1]


def test_a_join_widens_a_type_when_nothing_is_lost():
    joined = Batch.cat([{"a": np.int8([-1]), "b": ["x"]}, {"a": [0.5], "b": ["xyz"]}])
    assert (joined.a.tolist(), joined.b.tolist()) == ([-1, 0.5], ["x", "xyz"])


@pytest.mark.parametrize(
    ("index", "value"),
    [
        ("id", [1, 2]),
        (0, {"id": 9}),
        (0, {"id": 9.5, "inner": {"pair": [1, 1]}}),
        (0, {"id": 9, "inner": {"pair": [0.1, 1]}}),
        (0, {"id": 9, "inner": {"pair": [1, 1, 1]}}),
        ([0, 5], numbered(2, 50)),
    ],
)
def test_a_refused_assignment_changes_nothing(index, value):
    batch = numbered(3)
    with pytest.raises((ValueError, IndexError)):
        batch[index] = value
    with pytest.raises(ValueError, match="inner"):
        batch.append({"id": [3]})
    assert listed(batch) == [0, 1, 2]


def test_tensors_share_the_arrays_memory():
    batch = numbered(4)
    tensors = batch.to_torch()
    tensors.inner.pair[0, 0] = 7
    assert batch.inner.pair[0, 0] == 7
    assert Batch.cat([tensors[[3]], tensors[1:2]]).id.tolist() == [3, 1]
    assert np.shares_memory(tensors.to_numpy().id, batch.id)


def test_a_deep_copy_is_separate():
    batch = numbered(2)
    copy.deepcopy(batch).id[0] = 9
    assert listed(batch) == [0, 1]
