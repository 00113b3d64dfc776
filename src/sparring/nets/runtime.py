"""Running a network with ONNX Runtime."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sparring.native import Array

if TYPE_CHECKING:
    from onnx import ModelProto

INPUT, OUTPUTS = "observations", ("logits", "values")
GRAPH_NAME = "sparring"


class OnnxEvaluator:
    """Observations to logits and values. Runs on the calling thread; threads may share it."""

    def __init__(self, model: ModelProto, precision: str = "fp32") -> None:
        self.precision, self._model = precision, model.SerializeToString()
        _, *axes = model.graph.input[0].type.tensor_type.shape.dim
        self._shape = [axis.dim_value for axis in axes]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def __call__(self, observations: Array) -> Any:
        """All of the graph's outputs, for observations [rows, size]."""
        shaped = observations.reshape(len(observations), *self._shape)
        return self._session.run(None, {INPUT: shaped})

    @cached_property
    def _session(self) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which it reads as it loads
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # in case the caller has loaded it already
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3  # errors
        return onnxruntime.InferenceSession(
            self._model, options, providers=["CPUExecutionProvider"]
        )
