"""A gradient step, shared between threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional

from sparring.data import Batch
from sparring.errors import SparringError
from sparring.native import Array
from sparring.nets.optimizer import Map, Optimizer
from sparring.nets.tensors import seeded

_ROWS_A_THREAD = 256  # with fewer, threads spend their time waiting for the interpreter

# Rows to what is minimised, and the policy loss and value loss to report; all summed over them.
Losses = Callable[[Batch], tuple[Tensor, float, float]]


def gradient_step(
    optimizer: Optimizer,
    rows: Batch,
    losses: Losses,
    rate: float,
    pool: Executor,
    threads: int,
    rows_a_thread: int = _ROWS_A_THREAD,
) -> tuple[float, float]:
    """Learn from one batch. Returns its mean policy loss and value loss.

    Python threads each run torch single-threaded on a share. Unlike torch's own threads, they do
    not collapse when the cores are shared.
    """
    threads = max(1, min(threads, len(rows) // rows_a_thread))

    def differentiate(share: Batch) -> tuple[tuple[Tensor, ...], float, float]:
        loss, policy, value = losses(share)
        found = torch.autograd.grad(loss / len(rows), optimizer.parameters, materialize_grads=True)
        return found, policy, value

    shares = rows.split(-(-len(rows) // threads))
    spread: Map = pool.map if len(shares) > 1 else map
    with seeded(optimizer.steps):  # so that dropout repeats, also after a resume
        gradients, policy, value = zip(*spread(differentiate, shares), strict=True)
    if not math.isfinite(sum(policy) + sum(value)):
        raise SparringError("The loss became NaN or infinite. Is learning_rate too high?")
    optimizer.step(list(gradients), rate, spread)
    return sum(policy) / len(rows), sum(value) / len(rows)


def policy_loss(logits: Tensor, legal: Array, targets: Array, parts: Sequence[int] = ()) -> Tensor:
    """Cross-entropy among the legal choices of each part of a move, summed over the rows."""
    masked = torch.where(torch.from_numpy(legal), logits, -1e9)
    if len(parts) > 1:
        logs = torch.cat([part.log_softmax(dim=1) for part in masked.split(list(parts), 1)], dim=1)
    else:
        logs = masked.log_softmax(dim=1)
    return -(torch.from_numpy(targets) * logs).sum()


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy of values before tanh, [rows, seats]. v is read as a chance of (1 + v) / 2."""
    total = functional.binary_cross_entropy_with_logits(
        2 * values, (1 + targets) / 2, reduction="sum"
    )
    return total / values.shape[1]


def keep_to_one_thread() -> None:
    torch.set_num_threads(1)


@contextmanager
def single_threaded_torch(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of threads, none of which torch splits any further."""
    before = torch.get_num_threads()
    keep_to_one_thread()
    try:
        with ThreadPoolExecutor(threads, initializer=keep_to_one_thread) as pool:
            yield pool
    finally:
        torch.set_num_threads(before)
