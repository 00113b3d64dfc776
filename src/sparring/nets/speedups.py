"""Rewrites that make a module faster on a CPU, each kept only where the module bears it."""

from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

_PRODUCTS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)


def put_channels_last(module: nn.Module, trial: Tensor) -> None:
    """Convolutions are far faster so, but a module that calls `view` on their output fails."""
    kernels = [parameter for parameter in module.parameters() if parameter.ndim == 4]
    for layout in (torch.channels_last, torch.contiguous_format):
        for kernel in kernels:
            kernel.data = kernel.data.to(memory_format=layout)
        with torch.no_grad():
            if works(lambda: module(trial)):
                return


def works(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except RuntimeError:
        return False
    return True


def for_bfloat16_inference(module: nn.Module, trial: Tensor) -> nn.Module:
    """With batch normalisation folded into the convolutions, and their weights already rounded."""
    with torch.no_grad(), suppress(Exception):  # not every module can be traced symbolically
        fused = fuse(module)
        pairs = zip(fused(trial), module(trial), strict=True)
        if all(torch.allclose(ours, theirs, atol=1e-3) for ours, theirs in pairs):
            module = fused
    put_channels_last(module, trial)
    for layer in module.modules():
        if type(layer) in _PRODUCTS:  # autocast would round them again in every call
            layer.bfloat16()
    return module
