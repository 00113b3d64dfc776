"""Running the network with torch, which is how a GPU runs it."""

import threading

import torch

from sparring.errors import SparringError, unknown
from sparring.native import Array
from sparring.nets.network import Network
from sparring.nets.weights import Shape, Weights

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


class DeviceEvaluator:
    """Each thread has a stream, and sleeps until its batch is done, so that another can search."""

    precision = "fp32"

    def __init__(self, weights: Weights, seats: int, device: str) -> None:
        self._network = Network(Shape.of(weights, seats))
        self._network.load(weights)
        self._network.to(device)
        self._backend, self._device = torch.get_device_module(device), device
        self._backend.synchronize()
        self._sleeping = {"blocking": True} if device == "cuda" else {}

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        backend, actions = self._backend, self._network.shape.actions
        if self._device not in (streams := vars(_streams)):
            streams[self._device] = backend.Stream()
        with backend.stream(streams[self._device]), torch.no_grad():
            outputs = self._network.outputs(torch.from_numpy(observations))
            done = backend.Event(**self._sleeping)
            done.record()
            done.synchronize()
            outputs = outputs.cpu()
        return outputs[:, :actions].numpy(), outputs[:, actions:].tanh().numpy()
