"""Locks that stay usable across a fork, and holding several at once."""

import concurrent.futures.thread  # noqa: F401  (for the order of the fork handlers, below)
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from threading import RLock
from weakref import WeakValueDictionary

_LOCK_TYPE = type(RLock())
_living: WeakValueDictionary[int, RLock] = WeakValueDictionary()
_forking = threading.local()


def new_lock() -> RLock:
    """Reentrant, because a hook reads the buffer that called it."""
    lock = RLock()
    _living[id(lock)] = lock
    return lock


def in_order(locks: Iterable[RLock]) -> list[RLock]:
    """Threads that all take locks in this order cannot deadlock."""
    return sorted(locks, key=id)


@contextmanager
def holding(locks: list[RLock]) -> Iterator[None]:
    """Hold locks that are `in_order`. A group has hundreds, so the loops stay out of Python."""
    held: list[RLock] = []
    try:
        held.extend(filter(_LOCK_TYPE.acquire, locks))  # if interrupted, it has those taken so far
        yield
    finally:
        list(map(_LOCK_TYPE.release, held))


def _before_fork() -> None:
    """Wait for other threads, or the child would get half a batch and a lock that nobody frees."""
    locks = [reference() for reference in _living.valuerefs()]
    _forking.stack = ExitStack()
    _forking.stack.enter_context(holding(in_order(filter(None, locks))))


def _after_fork() -> None:
    _forking.stack.close()


if hasattr(os, "register_at_fork"):
    # The last registered runs first. Ours must, as a large `add` needs the thread pools' own lock.
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
