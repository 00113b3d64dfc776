"""Tracing any torch module to an ONNX graph whose weights keep their names."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from onnx import ModelProto
from torch import Tensor, nn

from sparring.nets.runtime import GRAPH_NAME, INPUT, OUTPUTS


class Bounded(nn.Module):
    """The user's module, in the form that is traced."""

    def __init__(self, inner: nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        # The built-in `len` would fix the number of rows at that of the trial.
        with patch("builtins.len", _length):
            logits, values = self.inner(observations)
        return logits, values.clamp(-1, 1)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter logs and warns of its own affairs."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def _length(sized: Any, built_in: Callable[[Any], int] = len) -> int:
    return sized.shape[0] if isinstance(sized, Tensor) else built_in(sized)


@_quietly()
def trace(module: nn.Module, trial: Tensor) -> ModelProto:
    """For any number of rows."""
    rows = ({0: torch.export.Dim.DYNAMIC},)
    program = torch.export.export(module, (trial,), dynamic_shapes=rows, strict=False)
    # The exporter's own form of attention takes only four axes.
    attention = torch.ops.aten.scaled_dot_product_attention.default
    program = program.run_decompositions(
        {attention: torch.export.default_decompositions()[attention]}
    )
    # Optimising it would fold the weights into others.
    names: dict[str, Any] = {"input_names": [INPUT], "output_names": list(OUTPUTS)}
    traced = torch.onnx.export(program, dynamo=True, optimize=False, verbose=False, **names)
    assert traced is not None
    model = traced.model_proto
    model.graph.name = GRAPH_NAME
    return model
