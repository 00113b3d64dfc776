"""Buffers shared by threads lose no row and show none half written."""

import copy
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from sparring.data import Batch, PrioritizedReplayBuffer, ReplayBuffer, ReplayGroup
from sparring.data.layout import Layout

KINDS = [ReplayBuffer, PrioritizedReplayBuffer]


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def rows_of(ids):
    ids = np.array(ids)
    return Batch(id=ids, obs=np.tile(ids[:, None], 64), done=np.zeros(len(ids), bool))


def whole(rows):
    return bool((rows.obs == rows.id[..., None]).all())


def together(*jobs):
    start = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: (start.wait(), job())[1], jobs))


@contextmanager
def half_added(buffer, monkeypatch):
    """Another thread has written one field of a batch, and writes the rest a moment later."""
    begun, finish, write = threading.Event(), threading.Event(), Layout.write

    def slowly(layout, pairs, *where):
        write(layout, pairs[:1], *where)
        begun.set()
        finish.wait(0.1)  # a reader that does not wait for the lock is done by then
        write(layout, pairs[1:], *where)

    monkeypatch.setattr(Layout, "write", slowly)
    with ThreadPoolExecutor(1) as pool:
        adding = pool.submit(buffer.add, rows_of([5, 6, 7, 8]))
        begun.wait()
        yield
        finish.set()
        adding.result()


def full(kind):
    buffer = kind(4)
    buffer.add(rows_of([1, 2, 3, 4]))
    buffer.sample(1)  # compiles
    return buffer


@pytest.mark.parametrize("kind", KINDS)
def test_threads_that_add_from_the_first_batch_on_lose_no_row(kind):
    def actor(first):
        batches = rows_of(range(first, first + 400)).split(20)
        return lambda: np.concatenate([buffer.add(batch) for batch in batches])

    for _ in range(20):
        buffer = kind(1200)
        slots = np.concatenate(together(actor(0), actor(400), actor(800)))
        assert len(buffer) == 1200
        assert buffer[slots].id.tolist() == list(range(1200))
        assert whole(buffer.all())


def saved_and_loaded(buffer, path):
    buffer.save(path)
    return type(buffer).load(path).all()


READS = {
    "sample": lambda buffer, _: buffer.sample(99)[0],
    "sample_slices": lambda buffer, _: buffer.sample_slices(99, 1)[0],
    "all": lambda buffer, _: buffer.all(),
    "fetch": lambda buffer, _: buffer.fetch([0, 3]),
    "index": lambda buffer, _: buffer[:],
    "save": saved_and_loaded,
    "deepcopy": lambda buffer, _: copy.deepcopy(buffer).all(),
    "pickle": lambda buffer, _: pickle.loads(pickle.dumps(buffer)).all(),
    "group sample": lambda buffer, _: ReplayGroup([buffer]).sample(99)[0],
    "group index": lambda buffer, _: ReplayGroup([buffer])[[0, 3]],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("read", READS)
def test_a_read_waits_for_a_batch_that_is_half_written(kind, read, monkeypatch, tmp_path):
    buffer = full(kind)
    with half_added(buffer, monkeypatch):
        assert whole(READS[read](buffer, tmp_path / "replay.npz"))


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_forked_during_an_add_gets_whole_rows_and_a_free_lock(monkeypatch):
    def read_on_a_new_thread():
        sys.exit(not whole(together(buffer.all)[0]))

    buffer = full(ReplayBuffer)
    child = multiprocessing.get_context("fork").Process(target=read_on_a_new_thread, daemon=True)
    with half_added(buffer, monkeypatch):
        child.start()
    child.join(30)
    assert child.exitcode == 0


def test_a_pickle_is_of_one_moment():
    class AddsWhenPickled:
        def __reduce__(self):
            buffer.add(rows_of([9]), 1e9)
            return type(None), ()

    buffer = full(PrioritizedReplayBuffer)
    buffer.process = AddsWhenPickled()
    twin = pickle.loads(pickle.dumps(buffer))
    assert twin.all().id.tolist() == [1, 2, 3, 4]
    assert set(twin.sample(99)[0].id) == {1, 2, 3, 4}


def test_a_hook_reads_the_rows_that_were_sampled():
    def hook(rows, buffer, indices):
        adding.start()
        adding.join(0.1)
        rows.again = buffer[indices].id

    buffer = full(ReplayBuffer)
    buffer.process = hook
    adding = threading.Thread(target=buffer.add, args=[rows_of([5, 6, 7, 8])])
    rows, _ = buffer.sample(9)
    adding.join()
    assert np.array_equal(rows.again, rows.id)


def test_a_row_is_never_sampled_under_the_priority_of_the_one_before_it():
    def actor():
        for number in range(1, 500):
            ids = np.arange(8) + 9 * number
            buffer.add(rows_of(ids), ids % 2)

    def learner():
        return {odd for _ in range(500) for odd in buffer.sample(32)[0].id % 2}

    buffer = PrioritizedReplayBuffer(8)
    buffer.add(rows_of([1] * 8))
    assert together(actor, learner)[1] == {1}


def test_groups_that_share_buffers_in_any_order_do_not_deadlock():
    buffers = [full(ReplayBuffer) for _ in range(20)]

    def sample(group):
        for _ in range(300):
            group.sample(1)

    groups = ReplayGroup(buffers), ReplayGroup(buffers[::-1])
    threads = [threading.Thread(target=sample, args=[group], daemon=True) for group in groups]
    with buffers[10].lock:  # so that both are under way at once
        for thread in threads:
            thread.start()
            thread.join(0.1)
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("how", [copy.deepcopy, lambda group: pickle.loads(pickle.dumps(group))])
def test_a_copied_group_reads_its_own_buffers(how):
    group = ReplayGroup([full(ReplayBuffer), ReplayBuffer(4)])
    group.sample(1)
    group.buffers[1].add(rows_of([5]))
    assert set(group.sample(99)[0].id) == {1, 2, 3, 4, 5}
    twin = how(group)
    group.buffers[0].add(rows_of([9] * 4))
    with group.buffers[0].lock:
        assert set(together(lambda: twin.sample(99))[0][0].id) == {1, 2, 3, 4, 5}
