"""Writes an ONNX graph an operation at a time. Values go by their names, and an array becomes a constant."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


class OnnxGraph:
    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, [name := f"node{len(self._nodes)}"], **attributes))
        return name

    def quantised_product(self, x: str, matrix: NDArray[Any]) -> str:
        """`x` times the transposed `matrix`, in 8 bits. All of `x` shares one scale."""
        weights, scales = rounded(matrix, 64)  # with larger weights, AVX2's 16-bit sums overflow
        return self.op("DynamicQuantizeMatMul", x, weights.T.astype(np.int8), scales.ravel(), domain="com.microsoft")

    def product_by_rows(self, x: str, matrix: NDArray[Any], last_axis: int) -> str:
        """The same with a scale for each row of `x`, so that a few huge values do not blur the other rows."""
        peaks = self.op("ReduceMax", self.op("Abs", x), np.array([last_axis]))
        return self.op("Mul", self.quantised_product(self.op("Div", x, peaks), matrix), peaks)

    def serialised(
        self, inputs: list[str], outputs: list[str], kind: int = TensorProto.FLOAT, shape: Any = None
    ) -> bytes:
        """`kind` and `shape` are those of the inputs."""
        taken = [helper.make_tensor_value_info(name, kind, shape) for name in inputs]
        given = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, self._name, taken, given, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name


def rounded(matrix: NDArray[Any], limit: int) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Whole numbers up to `limit`, and the scale of each run along the last axis."""
    scales = np.maximum(np.abs(matrix).max(axis=-1, keepdims=True), 1e-12).astype(np.float32) / limit
    return np.rint(matrix / scales), scales
