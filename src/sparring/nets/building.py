"""Building an ONNX graph by hand, which takes a millisecond where tracing takes seconds."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from sparring.nets.runtime import GRAPH_NAME, INPUT, OUTPUTS

MICROSOFT = "com.microsoft"
_VERSIONS = {"": 17, MICROSOFT: 1}  # of the operators


class GraphBuilder:
    """A subclass adds the nodes that lead from INPUT to the OUTPUTS."""

    def __init__(self, observation: tuple[int, ...], actions: int, seats: int) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._shapes: dict[str, list[int | str]] = {
            INPUT: ["rows", *observation],
            OUTPUTS[0]: ["rows", actions],
            OUTPUTS[1]: ["rows", seats],
        }

    def model(self, outputs: Iterable[str] = OUTPUTS) -> ModelProto:
        source, *results = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, self._shapes.get(name))
            for name in (INPUT, *outputs)
        )
        graph = helper.make_graph(self._nodes, GRAPH_NAME, [source], results, self._constants)
        domains = sorted({node.domain for node in self._nodes})
        versions = [helper.make_opsetid(domain, _VERSIONS[domain]) for domain in domains]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _node(
        self, operator: str, inputs: list[str], output: str, domain: str = "", **attributes: Any
    ) -> str:
        self._nodes.append(
            helper.make_node(operator, inputs, [output], domain=domain, **attributes)
        )
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
