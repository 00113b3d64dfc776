"""`LengthBuckets` keeps its limits, and gives each example once."""

from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from sparring.data import LengthBuckets


@given(
    st.lists(st.integers(0, 40) | st.integers(65_530, 65_540), max_size=80),
    st.integers(1, 12),
    st.none() | st.integers(1, 100),
    st.none() | st.integers(0, 8),
    st.integers(1, 4),
    st.integers(0, 5),
)
def test_every_limit_holds_on_every_rank(lengths, rows, tokens, spread, world_size, epoch):
    shards = []
    for rank in range(world_size):
        buckets = LengthBuckets(
            lengths, rows, spread, max_tokens=tokens, rank=rank, world_size=world_size
        )
        buckets.set_epoch(epoch)
        shards.append(list(buckets))
        assert len(shards[-1]) == len(buckets)
    batches = list(chain(*shards))
    assert sorted(chain(*batches)) == list(range(len(lengths)))
    assert len(set(map(len, shards))) == 1 or len(batches) == len(lengths)
    for batch in batches:
        sizes = [lengths[index] for index in batch]
        assert 1 <= len(batch) <= rows
        assert tokens is None or len(batch) * max(sizes) <= tokens or len(batch) == 1
        assert spread is None or max(sizes) - min(sizes) <= spread


@pytest.mark.parametrize("lengths", [np.arange(1001), np.arange(1001) % 7])
def test_batches_change_with_the_epoch_and_repeat_with_the_seed(lengths):
    def batches(seed, epoch):
        buckets = LengthBuckets(lengths, batch_size=50, seed=seed)
        buckets.set_epoch(epoch)
        return list(buckets)

    assert batches(0, 1) == batches(0, 1) != batches(1, 1)
    assert len({frozenset(map(frozenset, batches(0, epoch))) for epoch in range(4)}) > 2
    assert sorted(map(len, batches(0, 2))) == [1] + [50] * 20


def test_sorting_leaves_little_padding():
    lengths = np.random.default_rng(0).lognormal(4, 0.7, 20_000).astype(int)
    padded = sum(len(batch) * lengths[batch].max() for batch in LengthBuckets(lengths, 50))
    assert padded < 1.05 * lengths.sum()


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize(
    ("workers", "context"), [(0, None), (1, "spawn"), (1, "fork"), (3, "fork")]
)
def test_a_data_loader_gives_each_example_once(workers, context):
    buckets = LengthBuckets(np.arange(101) % 9, batch_size=8, max_spread=1)
    options = {
        "num_workers": workers,
        "multiprocessing_context": context,
        "persistent_workers": workers > 0,
    }
    loader, epochs = DataLoader(range(101), batch_sampler=buckets, **options), []
    for epoch in range(2):
        buckets.set_epoch(epoch)
        epochs.append([batch.tolist() for batch in loader])
        assert epochs[-1] == list(buckets)
        assert sorted(chain(*epochs[-1])) == list(range(101))
    assert epochs[0] != epochs[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"lengths": [1, -1], "batch_size": 2}, "whole numbers"),
        ({"lengths": [1.5], "batch_size": 2}, "whole numbers"),
        ({"lengths": [[1]], "batch_size": 2}, "one length for each"),
        ({"lengths": [1]}, "batch_size, max_tokens"),
        ({"lengths": [1], "batch_size": 0}, "batch_size must be"),
        ({"lengths": [1], "batch_size": 1, "rank": 1}, "Rank 1"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        LengthBuckets(**arguments)
