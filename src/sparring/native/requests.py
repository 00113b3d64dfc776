"""How search asks a compiled network about one position, without leaving its kernel."""

from typing import Any

import numpy as np

from sparring.native import Array
from sparring.native.jit import kernel, paste
from sparring.native.memory import aligned_zeros, call


def plan_type(*names: str) -> np.dtype[Any]:
    """A record of sizes and addresses."""
    return np.dtype([(name, np.int64) for name in names])


REQUEST = plan_type(
    "count",  # of the actions whose logits are wanted; the rest are addresses
    "actions",  # int32 [count]
    "observation",  # float32 [observation size]
    "logits",  # float32 [count], for the network to write
    "values",  # float32 [seats], likewise: from -1 to 1, from the mover on
    "scratch",  # zeros at first, and then as the network left it
)


def new_request(scratch_bytes: int) -> tuple[Array, Array]:
    """For one thread, with the scratch that it names, which must be kept as long."""
    request, scratch = np.zeros(1, REQUEST), aligned_zeros(scratch_bytes, np.uint8)
    request["scratch"] = scratch.ctypes.data
    return request, scratch


@paste
def ask(
    network: tuple[int, int],
    request: Array,
    observation: Array,
    actions: Array,
    logits: Array,
    values: Array,
) -> None:
    """`network` is its function and its plan. `request` [1] already names the scratch."""
    asked = request[0]
    asked.count, asked.actions = len(actions), actions.ctypes.data
    asked.observation = observation.ctypes.data
    asked.logits, asked.values = logits.ctypes.data, values.ctypes.data
    call(network[0], network[1], request.ctypes.data, 0, 0)


@kernel
def _ask_all(
    network: tuple[int, int], request: Array, seen: Array, actions: Array, out: tuple[Array, Array]
) -> None:
    for row in range(len(seen)):
        ask(network, request, seen[row], actions, out[0][row], out[1][row])


class CompiledNetwork:
    """One that runs as `function(plan, request)`, so that a lone search needs no batch.

    Threads may share one.
    """

    precision: str
    addresses: tuple[int, int]  # of the function and the plan
    sizes: tuple[int, int, int]  # of an observation, and how many actions and seats there are
    scratch_bytes: int
    judges_afterstates = False  # whether it may be asked for no logits, of a position before luck

    def __init__(self, *arguments: Any) -> None:
        """Those of the subclass, from which a copy is made: it must not keep these addresses."""
        self._arguments = arguments
        self._kept: list[Array] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def keep(self, array: Array, kind: type = np.float32) -> int:
        """The address of a copy that lives as long as this network."""
        self._kept.append(kept := aligned_zeros(array.size, kind))
        kept[:] = array.ravel()
        return int(kept.ctypes.data)

    def keep_records(self, rows: list[dict[str, int]], kind: np.dtype[Any]) -> int:
        return self.keep(np.array([[row[n] for n in kind.names or ()] for row in rows]), np.int64)

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        """Logits [rows, actions] and values [rows, seats], for observations [rows, size]."""
        (size, actions, seats), rows = self.sizes, len(observations)
        seen = np.ascontiguousarray(observations, np.float32).reshape(rows, size)
        out = np.empty((rows, actions), np.float32), np.empty((rows, seats), np.float32)
        request, _scratch = new_request(self.scratch_bytes)
        _ask_all(self.addresses, request, seen, np.arange(actions, dtype=np.int32), out)
        return out
