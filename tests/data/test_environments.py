"""Returns and slices of several environments, against a list for each."""

import copy
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import nim

from sparring import Env
from sparring.data import Batch, NStepReturns, PrioritizedReplayBuffer, ReplayBuffer, ReplayGroup

KINDS = [ReplayBuffer, PrioritizedReplayBuffer]
SUM = NStepReturns(3, discount=1)
HALVED = NStepReturns(3, 0.5, value=lambda last: 7.0 * last.reward)
STEP = st.tuples(st.integers(-9, 9), st.sampled_from("...ET"))
HISTORIES = st.integers(1, 4).flatmap(  # [time][environment] of (reward, ending)
    lambda width: st.lists(st.lists(STEP, min_size=width, max_size=width), min_size=1, max_size=12)
)


def by_hand(history, time, environment):
    """What HALVED should give."""
    total, discount = 0, 1
    for step in history[time : time + 3]:
        reward, ending = step[environment]
        total, discount = total + discount * reward, discount / 2
        if ending != ".":
            break
    return total + (ending != "E") * discount * 7 * reward


def as_batch(step):
    rewards, endings = map(np.array, zip(*step, strict=True))
    return Batch(reward=rewards, terminated=endings == "E", truncated=endings == "T")


def paying(rewards, done=False):
    return Batch(reward=rewards, done=np.broadcast_to(done, len(rewards)))


@given(HISTORIES, st.integers(4, 20), st.sampled_from(KINDS))
def test_returns_follow_each_environment_round_the_ring(history, capacity, kind):
    width = len(history[0])
    buffer = kind(capacity, HALVED, environments=width)
    for step in history:
        buffer.add(as_batch(step))
    expected = [by_hand(history, *place) for place in np.ndindex(len(history), width)]
    assert buffer.all().returns.tolist() == expected[-capacity:]
    by_slot = dict(zip(buffer.indices(), expected[-capacity:], strict=True))
    for source in (buffer, ReplayGroup([buffer])):
        rows, indices = source.sample(20)
        assert rows.returns.tolist() == [by_slot[index] for index in indices]


@given(HISTORIES, st.integers(1, 8), st.sampled_from(KINDS), st.integers(1, 3))
def test_rows_that_hold_a_whole_step_need_no_setting(history, capacity, kind, at_once):
    buffer = kind(capacity, HALVED)
    for steps in Batch.stack(map(as_batch, history)).split(at_once):
        buffer.add(steps)
    if len(history[0]) == 1:
        buffer.environments = 1
    expected = [[by_hand(history, t, e) for e in range(len(s))] for t, s in enumerate(history)]
    assert buffer.all().returns.tolist() == expected[-capacity:]
    rows, indices = buffer.sample(5)
    assert rows.returns.tolist() == [buffer.fetch(index).returns.tolist() for index in indices]


@pytest.mark.parametrize("whole_steps", [False, True])
def test_the_rows_of_env_give_each_seat_the_result_of_its_own_game(whole_steps):
    env = Env(replace(nim(7, max_length=4), endless=True), 5)
    env.reset()
    turns = [env.step(env.random_actions()) for _ in range(30)]
    hook = NStepReturns(9, 0.5, value=lambda last: np.full((len(last), 2), 64))
    buffer = ReplayBuffer(999, hook, environments=None if whole_steps else 5)
    for turn in turns:
        buffer.add(Batch.row(turn) if whole_steps else turn)

    expected, ahead = [], np.full((5, 2), 64.0)  # backwards, since no game has 9 moves
    for turn in reversed(turns):
        ahead = np.where(turn.done[:, None], turn.reward, ahead / 2)
        expected.insert(0, ahead.tolist())
    assert 0 < buffer["cut_short"].sum() < buffer["done"].sum()
    assert buffer.all().returns.reshape(30, 5, 2).tolist() == expected


@pytest.mark.parametrize("boundary", ["episode", "done"])
def test_slices_stay_within_one_environment(boundary):
    buffer, lengths = ReplayBuffer(17, environments=3), np.array([3, 4, 9])
    for time in range(8):
        mark = time // lengths if boundary == "episode" else (time + 1) % lengths == 0
        buffer.add({"id": 100 * np.arange(3) + time, boundary: mark})
    starts = {3, 104, 105, 202, 203, 204, 205}  # the ring begins at 202
    rows, _ = buffer.sample_slices(300, 3)
    assert set(map(tuple, rows.id.tolist())) == {(i, i + 1, i + 2) for i in starts}


DOUBTFUL = {
    "steps": [paying([1, 100]), paying([1, 100]), paying([1, 100], True)],
    "after other rows": [paying([5]), paying([5, 5, 5], True), *[paying([1, 100])] * 2],
    "dropping out": [paying([1, 2, 3], [True, False, False]), paying([2, 3], [True, False])],
    "numbered": [Batch(paying([1, 100]), episode=[0, 1])] * 2,
    "one step of Env": [Batch(paying([1, 100]), cut_short=[False, False])],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", DOUBTFUL)
def test_batches_that_may_be_several_environments_are_refused(kind, case, tmp_path):
    buffer = kind(16, SUM)
    for batch in DOUBTFUL[case]:
        buffer.add(Batch({name: torch.tensor(field) for name, field in batch.items()}))
    buffer.save(tmp_path / "replay.npz")
    even = len(set(map(len, DOUBTFUL[case]))) == 1
    remedy = "`environments=2`" if even else "a buffer for each"
    for each in (buffer, copy.deepcopy(buffer), kind.load(tmp_path / "replay.npz", SUM)):
        with pytest.raises(ValueError, match=f"use {remedy}. For one, .* `environments=1`"):
            each.sample(1)
        each.process = None
        with pytest.raises(ValueError, match="several environments"):
            each.sample_slices(1, 2)


@pytest.mark.parametrize(
    ("environments", "expected"), [(2, [3, 300, 2, 200, 1, 100]), (1, [102, 201, 102, 101, 1, 100])]
)
def test_saying_which_mends_the_stored_rows_and_is_saved(environments, expected, tmp_path):
    buffer = ReplayBuffer(16)
    for batch in DOUBTFUL["steps"]:
        buffer.add(batch)
    buffer.environments = environments
    buffer.save(tmp_path / "replay.npz")
    assert ReplayBuffer.load(tmp_path / "replay.npz", SUM).all().returns.tolist() == expected


IN_TIME_ORDER = {
    "single rows": ([paying([1])] * 3, [3, 2, 1]),
    "whole episodes": ([paying([1, 1], [False, True])] * 2, [2, 1, 2, 1]),
    "numbered episodes": ([Batch(paying([1, 1]), episode=[n, n]) for n in (0, 1)], [2, 1, 2, 1]),
    "uneven runs": ([paying([1] * size) for size in (2, 3, 3, 2)], [3] * 8 + [2, 1]),
}


@pytest.mark.parametrize("case", IN_TIME_ORDER)
def test_one_environment_needs_no_setting_even_after_a_doubt_is_cleared(case):
    batches, expected = IN_TIME_ORDER[case]
    buffer = ReplayBuffer(16, SUM)
    for _ in range(5):
        buffer.add(batches[0][[0, 0]])
    buffer.clear()
    for batch in batches:
        buffer.add(batch)
    assert buffer.all().returns.tolist() == expected


def test_a_file_that_says_nothing_of_environments_holds_one(tmp_path):
    path, buffer = tmp_path / "replay.npz", ReplayBuffer(16)
    buffer.add(paying([1, 2, 4]))
    buffer.save(path)
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].item())
    del header["content"]["environments"], header["content"]["arrivals"]
    np.savez(path, **arrays | {"header": np.array(json.dumps(header))})
    assert ReplayBuffer.load(path, SUM).all().returns.tolist() == [7, 6, 4]


@pytest.mark.parametrize("environments", [None, 2])
def test_threads_may_take_turns_only_between_episodes(environments):
    buffer, width = ReplayBuffer(99, SUM, environments=environments), environments or 1

    def take_turns(done):
        for _ in range(2):
            buffer.add(paying([1] * width, done))
            other.submit(buffer.add, paying([100] * width, done)).result()

    with ThreadPoolExecutor(1) as other:
        take_turns(done=True)
        assert buffer.all().returns[::width].tolist() == [1, 100, 1, 100]
        take_turns(done=False)
    with pytest.raises(ValueError, match="Give each thread a buffer"):
        buffer.all()


def test_what_does_not_fit_the_environments_is_refused():
    for count in (0, 5):
        with pytest.raises(ValueError, match="from 1 to the capacity, 4"):
            ReplayBuffer(4, environments=count)
    buffer = ReplayBuffer(9, SUM, environments=2)
    with pytest.raises(ValueError, match=r"step of 2 environments .* not of 4"):
        buffer.add(paying([1, 2, 3, 4]))
    assert len(buffer) == 0

    buffer = ReplayBuffer(9)
    for batch in DOUBTFUL["dropping out"]:
        buffer.add(batch)
    with pytest.raises(ValueError, match="did not all have 2 rows"):
        buffer.environments = 2

    buffer = ReplayBuffer(9, SUM)
    buffer.add(Batch(reward=[[1, 2, 3]] * 2, done=[[False, False]] * 2))
    with pytest.raises(ValueError, match=r"2 environments, but field 'reward' has shape \(3,\)"):
        buffer.all()
    with pytest.raises(ValueError, match=r"'done' has shape \(2,\) .* `environments=`"):
        buffer.sample_slices(1, 2)
