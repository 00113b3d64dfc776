"""Running the network with torch, which is how a GPU runs it."""

import threading

import torch

from sparring.errors import SparringError, unknown
from sparring.native import Array
from sparring.nets.network import Network
from sparring.nets.weights import Shape, Weights

_DEVICES = ("auto", "cpu", "cuda")


def find_device(name: str) -> str:
    """The one that is meant, as torch names it."""
    if (name := name.lower()) not in _DEVICES:
        raise unknown("device", name, _DEVICES)
    if name != "cpu" and torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        cause = "torch finds no GPU" if torch.version.cuda else "this build of torch has no CUDA"
        raise SparringError(f"The device cuda is not available: {cause}. Choose auto or cpu.")
    return "cpu"


class DeviceEvaluator:
    """Each thread has a stream, and sleeps until its batch is done, so that another can search."""

    precision = "fp32"

    def __init__(self, weights: Weights, seats: int, device: str) -> None:
        self._network = Network(Shape.of(weights, seats))
        self._network.load(weights)
        self._network.to(device)
        self._backend, self._thread = torch.get_device_module(device), threading.local()
        self._backend.synchronize()
        self._sleeping = {"blocking": True} if device == "cuda" else {}

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        backend, actions = self._backend, self._network.shape.actions
        if not hasattr(self._thread, "stream"):
            self._thread.stream = backend.Stream()
        with backend.stream(self._thread.stream), torch.no_grad():
            outputs = self._network.outputs(torch.from_numpy(observations))
            done = backend.Event(**self._sleeping)
            done.record()
            done.synchronize()
            outputs = outputs.cpu()
        return outputs[:, :actions].numpy(), outputs[:, actions:].tanh().numpy()
