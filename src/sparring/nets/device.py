"""Running the network with torch, which is how a GPU runs it."""

import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import nn

from sparring.errors import SparringError, unknown
from sparring.native import Array

_DEVICES = ("auto", "cpu", "cuda")
# A thread keeps its streams from one network to the next: each has a workspace that is never freed.
_streams = threading.local()


def find_device(name: str) -> str:
    """The one that is meant, as torch names it."""
    if (name := name.lower()) not in _DEVICES:
        raise unknown("device", name, _DEVICES)
    fault = None if name == "cpu" else _gpu_fault()
    if fault and name == "cuda":
        raise SparringError(f"The device cuda is not available: {fault}. Choose auto or cpu.")
    return "cpu" if fault or name == "cpu" else "cuda"


def _gpu_fault() -> str | None:
    """Torch also finds a GPU that is too old or too new for its kernels, so one is tried."""
    if not torch.cuda.is_available():
        return "torch finds no GPU" if torch.version.cuda else "this build of torch has no CUDA"
    try:
        ones = torch.ones(8, 8, device="cuda", requires_grad=True)
        torch.autograd.grad((ones @ ones).relu().sum(), ones)[0].cpu()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        return f"torch cannot compute on it ({cause})"
    return None


class TorchEvaluator:
    """A module, which is on `device`, as it is at the time of each call.

    On a GPU each thread has a stream, and sleeps through its batch so that another can search.
    """

    def __init__(self, module: nn.Module, device: str = "cpu", precision: str = "fp32") -> None:
        self._module, self._device, self.precision = module, device, precision
        torch.get_device_module(device).synchronize()

    def __call__(self, *inputs: Array) -> tuple[Array, Array]:
        rough = torch.autocast("cpu", torch.bfloat16, enabled=self.precision == "bf16")
        with self._own_stream(), torch.inference_mode(), rough:
            tensors = (torch.from_numpy(array).to(self._device) for array in inputs)
            logits, values = self._module(*tensors)
            self._sleep_until_done()
            return logits.cpu().float().numpy(), values.cpu().float().tanh().numpy()

    def _own_stream(self) -> AbstractContextManager[Any]:
        if self._device == "cpu":
            return nullcontext()
        backend, streams = torch.get_device_module(self._device), vars(_streams)
        if self._device not in streams:
            streams[self._device] = backend.Stream()
        return backend.stream(streams[self._device])

    def _sleep_until_done(self) -> None:
        if self._device == "cuda":
            done = torch.cuda.Event(blocking=True)
            done.record()
            done.synchronize()
