"""The replay buffers against plain lists."""

import copy
import pickle
import tracemalloc
from collections import deque

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sparring.data import Batch, NStepReturns, PrioritizedReplayBuffer, ReplayBuffer, ReplayGroup
from sparring.data.sumtree import SumTree


def tagged(ids):
    ids = np.array(ids, np.int64)
    inner = {"image": np.tile(ids.astype(np.uint8)[:, None, None], (1, 3, 5)), "half": ids / 2}
    return Batch(odd=ids % 2 == 1, id=ids, inner=inner)


def ids_of(rows):
    """The ids, once every field is seen to agree with them."""
    expected = tagged(rows.id)
    assert np.array_equal(rows.odd, expected.odd)
    assert np.array_equal(rows.inner.image, expected.inner.image)
    assert np.array_equal(rows.inner.half, expected.inner.half)
    return rows.id.tolist()


def filled(ids, capacity=1000, kind=ReplayBuffer, **options):
    buffer = kind(capacity, **options)
    buffer.add(tagged(ids))
    return buffer


@given(st.integers(1, 12), st.lists(st.integers(0, 30), min_size=1, max_size=8))
def test_the_ring_agrees_with_a_deque(capacity, sizes):
    buffer, model, total = filled([0], capacity), deque([0], maxlen=capacity), 1
    for size in sizes:
        ids = list(range(total, total := total + size))
        slots = buffer.add(tagged(ids))
        model.extend(ids)
        assert ids_of(buffer.all()) == list(model)
        assert ids_of(buffer[slots]) == ids[-capacity:]
        rows, indices = buffer.sample(300)
        assert ids_of(rows) == ids_of(buffer[indices])
        assert set(rows.id) == set(model)


def test_rows_large_enough_for_several_threads_arrive_whole():
    images = np.random.default_rng(0).integers(256, size=(23, 1 << 20), dtype=np.uint8)
    buffer = ReplayBuffer(20)
    buffer.add(Batch(image=images[:2]))
    buffer.add(Batch(image=images[2:]))
    assert np.array_equal(buffer.all().image, images[3:])


def test_a_single_row_and_tensors_can_be_added():
    buffer = ReplayBuffer(5)
    buffer.add(Batch.row(obs=np.zeros(4, np.float32), reward=1.0))
    buffer.add(Batch(obs=torch.ones(2, 4, requires_grad=True), reward=[2, 3]))
    assert buffer.all().reward.tolist() == [1, 2, 3]
    assert buffer[2].obs.tolist() == [1] * 4


def test_a_buffer_can_be_given_its_own_rows():
    buffer = ReplayBuffer(5)
    buffer.add({"id": [0, 1, 2]})
    buffer.add({"id": [3]})
    buffer.add({"id": buffer["id"][::-1]})
    assert buffer.all().id.tolist() == [3, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("name", "value"), [("id", [0.5]), ("id", [[1]]), ("odd", [2]), ("extra", [1]), ("inner", [1])]
)
def test_a_refused_batch_names_the_field_and_changes_nothing(name, value):
    buffer, batch = filled([1, 2], capacity=2), tagged([3])
    batch[name] = value
    with pytest.raises(ValueError, match=f"'{name}'"):
        buffer.add(batch)
    assert ids_of(buffer.all()) == [1, 2]


@pytest.mark.parametrize("wrap", [lambda buffer: buffer, lambda buffer: ReplayGroup([buffer])])
def test_sampling_nothing_and_reading_past_the_end_are_errors(wrap):
    with pytest.raises(ValueError, match=r"all\(\)"):
        wrap(filled([1])).sample(0)
    with pytest.raises(ValueError, match="empty"):
        wrap(ReplayBuffer(3)).sample(1)
    assert len(wrap(ReplayBuffer(3)).all()) == 0
    for index in (1, -1, [0, 10**9]):
        with pytest.raises(IndexError):
            wrap(filled([1]))[index]


def test_the_hook_runs_on_samples_and_on_everything_but_stores_nothing():
    def negate(rows, buffer, indices):
        assert ids_of(buffer[indices]) == ids_of(rows)
        rows.id *= -1
        return rows

    buffer = filled([1, 2, 3], capacity=2, process=negate)
    assert buffer.all().id.tolist() == buffer.all().id.tolist() == [-2, -3]
    assert set(buffer.sample(50)[0].id) == {-2, -3}


class Samples(torch.utils.data.Dataset):
    def __init__(self):
        self.buffer = filled(range(1000))

    def __len__(self):
        return 3

    def __getitem__(self, _):
        return self.buffer.sample(8)[0].id


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize(
    ("workers", "context"), [(0, None), (1, "fork"), (3, "fork"), (1, "spawn")]
)
@pytest.mark.slow
def test_loader_workers_draw_different_rows_in_every_epoch(workers, context):
    loader = torch.utils.data.DataLoader(
        Samples(), None, num_workers=workers, multiprocessing_context=context
    )
    assert len({tuple(ids.tolist()) for _ in range(2) for ids in loader}) == 6


def test_a_deep_copy_has_its_own_rows():
    buffer = filled([1, 2], capacity=2)
    twin = copy.deepcopy(buffer)
    buffer.add(tagged([3]))
    twin.add(tagged([4]))
    assert (ids_of(buffer.all()), ids_of(twin.all())) == ([2, 3], [2, 4])


@pytest.mark.parametrize("boundary", ["episode", "terminated", "truncated", "done"])
def test_slices_stay_within_episodes_as_the_ring_wraps(boundary):
    buffer, model = ReplayBuffer(10), deque(maxlen=10)
    for episode, length in enumerate([7, 6, 4]):
        for step in range(length):
            mark = episode if boundary == "episode" else step == length - 1
            buffer.add({"id": 100 * episode + step, boundary: mark})
            model.append(100 * episode + step)
            runs = {(i, i + 1, i + 2) for i in model if i + 2 in model}
            if not runs:
                with pytest.raises(ValueError, match="No stored episode has 3"):
                    buffer.sample_slices(1, 3)
                continue
            rows, indices = buffer.sample_slices(200, 3)
            assert set(map(tuple, rows.id.tolist())) == runs
            assert np.array_equal(buffer[indices].id, rows.id)


def steps(rewards, endings):
    endings = np.array(list(endings))
    return Batch(reward=rewards, terminated=endings == "E", truncated=endings == "T")


@pytest.mark.parametrize("offset", range(5))
def test_n_step_returns_at_every_offset_of_the_ring(offset):
    buffer = ReplayBuffer(5, NStepReturns(3, discount=1, value=lambda last: last.reward * 0 + 1000))
    buffer.add(steps([-1] * offset, "." * offset))
    buffer.add(steps([1, 2, 3, 100, 200], "..E.E"))
    assert buffer.all().returns.tolist() == [6, 5, 3, 300, 200]
    buffer.add(steps([1, 2, 3, 100, 200], "..T.."))
    assert buffer.all().returns.tolist() == [1006, 1005, 1003, 1300, 1200]


@given(
    st.lists(st.tuples(st.integers(-9, 9), st.sampled_from("...ET")), min_size=1, max_size=30),
    st.integers(1, 12),
    st.integers(1, 5),
)
def test_n_step_returns_agree_with_a_loop(history, capacity, n):
    buffer = ReplayBuffer(capacity, NStepReturns(n, 0.5, value=lambda last: 7.0 * last.reward))
    buffer.add(steps(*zip(*history, strict=True)))
    kept, expected = history[-capacity:], []
    for start in range(len(kept)):
        total, discount = 0, 1
        for reward, ending in kept[start : start + n]:
            total, discount = total + discount * reward, discount / 2
            if ending != ".":
                break
        expected.append(total + (ending != "E") * discount * 7 * reward)
    assert buffer.all().returns.tolist() == expected


def test_n_step_returns_of_slices_and_of_a_reward_for_each_seat():
    buffer = ReplayBuffer(9, NStepReturns(2, 0.5, value=lambda last: torch.ones(len(last), 2)))
    buffer.add(Batch(reward=[[1, -1], [2, -2], [4, -4]], done=[0, 0, 1]))
    rows, _ = buffer.sample_slices(1, 3)
    assert rows.returns.tolist() == [[[2.25, -1.75], [4, -4], [4, -4]]]
    assert (rows.bootstrap.tolist(), rows.last.tolist()) == ([[0.25, 0, 0]], [[1, 2, 2]])


def test_priorities_give_their_shares_also_after_many_updates():
    buffer = filled([0, 1, 2], 7, PrioritizedReplayBuffer, alpha=1, beta=1)
    random = np.random.default_rng(0)
    for _ in range(2):
        buffer.update_priorities([0, 1, 2], [0, 1, 3])
        rows, _ = buffer.sample(100_000)
        assert np.bincount(ids_of(rows)) / 100_000 == pytest.approx([0, 0.25, 0.75], abs=0.005)
        assert not (rows.id == 0).any()
        assert rows.weight == pytest.approx(np.where(rows.id == 1, 1, 1 / 3))
        for _ in range(100):
            buffer.update_priorities(
                random.integers(3, size=1000), 10.0 ** random.uniform(-9, 9, 1000)
            )


@given(st.lists(st.just(0.0) | st.floats(1e-30, 1e30), min_size=1, max_size=20).filter(any))
def test_the_extreme_draws_land_on_positive_weights(weights):
    tree = SumTree(len(weights) + 4)
    tree.assign(np.arange(len(weights)), np.array(weights))
    assert (np.array(weights)[tree.find(np.array([0, np.nextafter(1, 0), 1]))] > 0).all()
    assert tree.smallest == min(filter(None, weights))


@given(st.integers(1, 6), st.lists(st.none() | st.integers(1, 9), min_size=1, max_size=15))
def test_priorities_agree_with_a_list(capacity, priorities):
    buffer, given_so_far = PrioritizedReplayBuffer(capacity, alpha=0.5, beta=0.7), []
    for number, priority in enumerate(priorities):
        buffer.add(tagged([number]), priority)
        given_so_far.append(priority or max(given_so_far, default=1))
    chances = np.sqrt(given_so_far)
    chances[:-capacity] = 0
    rows, _ = buffer.sample(20_000)
    shares = np.bincount(rows.id, minlength=len(chances)) / 20_000
    assert shares == pytest.approx(chances / chances.sum(), abs=0.02)
    assert np.allclose(rows.weight, (chances[rows.id] / chances[-capacity:].min()) ** -0.7)


@pytest.mark.parametrize("priorities", [[1, -1], [1, np.nan], [1, np.inf], [1, 2, 3]])
def test_bad_priorities_are_refused_and_change_nothing(priorities):
    buffer = filled([0, 1], 2, PrioritizedReplayBuffer)
    buffer.update_priorities([0], [0])
    with pytest.raises(ValueError, match="priorit"):
        buffer.update_priorities([0, 1], priorities)
    with pytest.raises(ValueError, match="priorit"):
        buffer.add(tagged([2, 3]), priorities)
    assert set(buffer.sample(99)[0].id) == {1}


def test_a_group_samples_every_row_equally():
    group = ReplayGroup([ReplayBuffer(5), filled(range(10)), filled(range(10, 1000))])
    rows, indices = group.sample(100_000)
    assert (rows.id < 10).mean() == pytest.approx(0.01, abs=0.002)
    group.buffers[0].add(tagged([5000]))
    assert ids_of(group[indices]) == ids_of(rows)
    assert group[int(indices[0])].id == rows.id[0]
    assert ids_of(group.all()) == [5000, *range(1000)]


@given(st.lists(st.tuples(st.integers(0, 6), st.booleans(), st.booleans()), min_size=1, max_size=5))
def test_a_group_agrees_with_its_lists_whatever_their_hooks_and_field_order(specifications):
    def negate(rows, buffer, indices):
        return Batch(rows, id=-rows.id)

    buffers, model = [], []
    for number, (size, hooked, reverse) in enumerate([(1, False, False), *specifications]):
        ids = [10 * number + row + 1 for row in range(size)]
        buffers.append(ReplayBuffer(4, negate if hooked else None))
        buffers[-1].add(dict(list(tagged(ids).items())[:: -1 if reverse else 1]))
        model += [-i if hooked else i for i in ids[-4:]]
    group = ReplayGroup(buffers)
    assert group.all().id.tolist() == model
    rows, indices = group.sample(1000)
    assert set(rows.id) == set(model)
    assert np.array_equal(group.fetch(indices).id, rows.id)
    assert ids_of(group[indices]) == abs(rows.id).tolist()


@pytest.mark.parametrize("kind", [ReplayBuffer, PrioritizedReplayBuffer])
@pytest.mark.parametrize("count", [0, 3, 13])
def test_a_loaded_buffer_goes_on_as_the_saved_one_does(tmp_path, monkeypatch, kind, count):
    original = filled(range(count), 10, kind, seed=5)
    if kind is PrioritizedReplayBuffer:
        original.update_priorities(original.indices(), original.indices() + 2)
    original.save(tmp_path / "replay")
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    futures = []
    for buffer in (original, kind.load(tmp_path / "replay")):
        buffer.add(tagged([50, 51]))
        futures.append((ids_of(buffer.all()), ids_of(buffer.sample(50)[0])))
    assert futures[0] == futures[1]


def test_saving_and_loading_do_not_double_the_memory(tmp_path):
    buffer = ReplayBuffer(1000)
    for value in range(13):
        buffer.add(Batch(image=np.full((100, 100_000), value, np.uint8)))
    tracemalloc.start()
    buffer.save(tmp_path / "replay.npz")
    saving = tracemalloc.get_traced_memory()[1]
    loaded = ReplayBuffer.load(tmp_path / "replay.npz")
    loading = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert saving < 25e6
    assert loading < 125e6
    assert loaded["image"][loaded.indices()[::100], -1].tolist() == list(range(3, 13))


def test_a_file_that_is_not_a_whole_buffer_is_refused(tmp_path):
    path = tmp_path / "replay.npz"
    filled(range(500)).save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    with pytest.raises(ValueError, match="it holds a ReplayBuffer"):
        PrioritizedReplayBuffer.load(path)
    middle = len(whole) // 2
    for content in (b"", b"hello", whole[:middle], whole[:middle] + b"!!!!" + whole[middle + 4 :]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="cannot be read as a ReplayBuffer"):
            ReplayBuffer.load(path)
    for content in ({"obs": np.zeros(3)}, arrays | {"array0": np.array([print], object)}):
        np.savez(path, **content)
        with pytest.raises(ValueError, match="cannot be read as a ReplayBuffer"):
            ReplayBuffer.load(path)
