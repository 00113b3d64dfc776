"""`sparring.data` beside cpprb, Tianshou and TorchRL, in microseconds. Needs the `bench` extra."""

import argparse
import gc
import logging
import time
from collections.abc import Callable, Iterator
from functools import partial

import cpprb
import numpy as np
import tensordict
import tianshou.data as tianshou
import torch
import torchrl.data as torchrl

from sparring import data

CALL = 256  # rows
SIZES = {  # the observation's shape and type, and the rows stored
    "84 floats": ((84,), np.float32, 1_000_000),
    "4 floats": ((4,), np.float32, 1_000_000),
    "image": ((4, 84, 84), np.uint8, 20_480),
}
Timings = Iterator[tuple[str, float]]
random = np.random.default_rng(0)


def microseconds(call: Callable[[], object], rounds: int = 7, seconds: float = 0.05) -> float:
    """The median of several rounds, after a first call that may compile."""
    call()
    means = []
    for _ in range(rounds):
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < seconds:
            call()
            calls += 1
        means.append(1e6 * elapsed / calls)
    return float(np.median(means))


def transitions(shape: tuple[int, ...], dtype: type, rows: int) -> dict[str, np.ndarray]:
    def observations() -> np.ndarray:
        return random.integers(255, size=(rows, *shape), dtype=np.uint8).astype(dtype)

    return {
        "obs": observations(),
        "obs_next": observations(),
        "act": random.integers(7, size=rows),
        "rew": random.random(rows, np.float32),
        "terminated": random.random(rows) < 0.01,
        "truncated": np.zeros(rows, bool),
    }


def as_tensordict(fields: dict[str, np.ndarray]) -> tensordict.TensorDict:
    return tensordict.TensorDict(
        {k: torch.from_numpy(v) for k, v in fields.items()}, len(fields["act"])
    )


def fill(add: Callable[[], object], capacity: int) -> None:
    for _ in range(-(-capacity // CALL)):
        add()


def time_buffer(
    add: Callable, sample: Callable, capacity: int, update: Callable | None = None
) -> Timings:
    fill(add, capacity)
    if update is None:
        yield "uniform sample", microseconds(sample)
        yield "add", microseconds(add)
        return
    yield "update priorities", time_update(update, capacity)
    yield "prioritized sample", microseconds(sample)


def time_update(update: Callable, capacity: int) -> float:
    update(np.arange(capacity), random.random(capacity, np.float32) + 0.01)
    indices = random.integers(capacity, size=(64, CALL))
    priorities = random.random(CALL, np.float32) + 0.01
    return microseconds(lambda: update(indices[random.integers(64)], priorities))


def time_sparring(fields: dict, capacity: int) -> Timings:
    for kind in (data.ReplayBuffer, data.PrioritizedReplayBuffer):
        buffer = kind(capacity)
        add = partial(buffer.add, data.Batch(fields))
        update = getattr(buffer, "update_priorities", None)
        yield from time_buffer(add, partial(buffer.sample, CALL), capacity, update)
    group = data.ReplayGroup(data.ReplayBuffer(capacity // 256) for _ in range(256))
    for buffer in group.buffers:
        fill(partial(buffer.add, data.Batch(fields)), buffer.capacity)
    yield "256 buffers, sample", microseconds(partial(group.sample, CALL))
    batch, rows = data.Batch(fields), random.integers(CALL, size=64)
    yield "index 64 rows", microseconds(lambda: batch[rows])
    yield "join 8 batches", microseconds(partial(data.Batch.cat, [batch[rows] for _ in range(8)]))


def time_cpprb(fields: dict, capacity: int) -> Timings:
    layout = {
        name: {"shape": array.shape[1:] or 1, "dtype": array.dtype}
        for name, array in fields.items()
    }
    for kind in (cpprb.ReplayBuffer, cpprb.PrioritizedReplayBuffer):
        buffer = kind(capacity, layout)
        add, update = partial(buffer.add, **fields), getattr(buffer, "update_priorities", None)
        yield from time_buffer(add, partial(buffer.sample, CALL), capacity, update)


def time_torchrl(fields: dict, capacity: int) -> Timings:
    batch = as_tensordict(fields)
    for prioritized in (False, True):
        sampler = torchrl.PrioritizedSampler(capacity, 0.6, 0.4) if prioritized else None
        buffer = torchrl.ReplayBuffer(storage=torchrl.LazyTensorStorage(capacity), sampler=sampler)
        update = buffer.update_priority if prioritized else None
        yield from time_buffer(
            partial(buffer.extend, batch), partial(buffer.sample, CALL), capacity, update
        )
    rows = torch.randint(CALL, (64,))
    yield "index 64 rows", microseconds(lambda: batch[rows])
    yield "join 8 batches", microseconds(partial(torch.cat, [batch[rows] for _ in range(8)]))


def time_tianshou(fields: dict, capacity: int) -> Timings:
    # Its plain buffers take one row a call, so they are filled whole and only sampled.
    whole = {name: np.resize(array, (capacity, *array.shape[1:])) for name, array in fields.items()}
    for name, buffer in [
        ("uniform sample", tianshou.ReplayBuffer(capacity)),
        ("prioritized sample", tianshou.PrioritizedReplayBuffer(capacity, 0.6, 0.4)),
    ]:
        buffer.set_batch(tianshou.Batch(whole, done=whole["terminated"]))
        buffer._size = capacity
        if name.startswith("prioritized"):
            yield "update priorities", time_update(buffer.update_weight, capacity)
        yield name, microseconds(partial(buffer.sample, CALL))
    group, batch = tianshou.VectorReplayBuffer(capacity, 256), tianshou.Batch(fields)
    fill(partial(group.add, batch), capacity)
    yield "256 buffers, sample", microseconds(partial(group.sample, CALL))
    yield "add", microseconds(partial(group.add, batch))
    rows = random.integers(CALL, size=64)
    yield "index 64 rows", microseconds(lambda: batch[rows])
    yield (
        "join 8 batches",
        microseconds(partial(tianshou.Batch.cat, [batch[rows] for _ in range(8)])),
    )


def compare_with_peers(size: str) -> None:
    shape, dtype, capacity = SIZES[size]
    fields, timings = transitions(shape, dtype, CALL), {}
    libraries = {
        "Sparring": time_sparring,
        "cpprb": time_cpprb,
        "Tianshou": time_tianshou,
        "TorchRL": time_torchrl,
    }
    for name, measure in libraries.items():
        timings[name] = dict(measure(fields, capacity))
        gc.collect()
    print(f"\n| {size}, {capacity:,} rows |", " | ".join(libraries), "| Ratio to the fastest |")
    for operation, ours in timings["Sparring"].items():
        row = [timings[name].get(operation) for name in libraries]
        cells = " | ".join(f"{value:,.1f}" if value else "" for value in row)
        print(f"| {operation} | {cells} | {min(filter(None, row[1:])) / ours:.1f} |", flush=True)


def merge_with_a_dict(batch: data.Batch) -> data.Batch:
    groups = {}
    for key, policy, value in zip(
        batch.key.tolist(), batch.policy, batch.value.tolist(), strict=True
    ):
        if group := groups.get(key):
            group[:] = group[0] + policy, group[1] + value, group[2] + 1
        else:
            groups[key] = [policy, value, 1]
    policies, values, counts = map(np.array, zip(*groups.values(), strict=True))
    return data.Batch(
        key=list(groups), policy=policies / counts[:, None], value=values / counts, count=counts
    )


def time_merging(rows: int = 1_000_000) -> None:
    print()
    for positions in (10_000, 500_000, 100_000_000):
        keys = random.integers(positions, size=rows)
        batch = data.Batch(
            key=keys,
            policy=random.random((rows, 7), np.float32),
            value=random.random(rows, np.float32),
        )
        start = time.perf_counter()
        expected = merge_with_a_dict(batch)
        plain = 1e6 * (time.perf_counter() - start)
        np.testing.assert_allclose(data.merge_positions([batch]).policy, expected.policy, rtol=1e-4)
        ours = microseconds(partial(data.merge_positions, [batch]), rounds=5)
        times = f"{ours / 1e3:.0f} ms, a dict {plain / 1e3:.0f} ms, {plain / ours:.1f}x"
        print(f"merge {rows:,} into {len(expected):,}: {times}")


def time_bucketing() -> None:
    for count in (100_000, 1_000_000, 10_000_000):
        lengths = random.lognormal(4, 0.8, count).astype(int) + 1

        def epoch(lengths: np.ndarray = lengths) -> int:
            return sum(map(len, data.LengthBuckets(lengths, batch_size=50)))

        elapsed = microseconds(epoch, rounds=3)
        padded = sum(len(batch) * lengths[batch[-1]] for batch in data.LengthBuckets(lengths, 50))
        print(f"bucket {count:,}: {elapsed / 1e3:.0f} ms, {1 - lengths.sum() / padded:.2%} padding")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[*SIZES, "merge", "bucket"])
    logging.disable(logging.INFO)
    for part in parser.parse_args().only:
        {"merge": time_merging, "bucket": time_bucketing}.get(
            part, partial(compare_with_peers, part)
        )()
