"""Rewrites a CTranslate2 Whisper model as two ONNX graphs, which speech/whisper_cpu.py runs.

`encoder` turns a spectrogram into the keys and values that each layer of the decoder attends to. `decoder` reads any
number of tokens against those, and scores what may follow each.
"""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from voiceagent.models.ctranslate2_file import Weights, read_weights

# Activations are rounded to 8 bits for each product. The less that shares one scale, the more exact that is.
Scaling = Literal["whole", "row", "block"]

_HEAD = 64  # the width of an attention head, in every Whisper
_BLOCK = 128
_KEYS_LAST = (1, 2, 0)


def write_graphs(model: Path, target: Path, *, block_kernels: bool) -> int:
    """Returns the number of mel bands that the model hears. Raises ValueError or KeyError for a bad file."""
    weights = read_weights(model)
    embeddings = _matrix(weights, "decoder/embeddings")
    np.save(target / "embeddings.npy", embeddings.astype(np.float16))
    np.save(target / "positions.npy", weights["decoder/position_encodings/encodings"].astype(np.float32))
    (target / "encoder.onnx").write_bytes(_encoder(weights))
    (target / "decoder.onnx").write_bytes(_decoder(weights, embeddings, "block" if block_kernels else "row"))
    return int(weights["encoder/conv1/weight"].shape[1])


class _Graph:
    def __init__(self, weights: Weights, scaling: Scaling) -> None:
        self._weights = weights
        self._scaling = scaling
        self._heads = weights["decoder/layer_norm/gamma"].size // _HEAD
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name

    def floats(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32)

    def norm(self, x: str, at: str) -> str:
        gamma, beta = (self.floats(f"{at}/layer_norm/{part}") for part in ("gamma", "beta"))
        return self.op("LayerNormalization", x, gamma, beta)

    def linear(self, x: str, at: str, part: int = 0, of: int = 1, factor: float = 1) -> str:
        """CTranslate2 keeps some projections in one matrix: this takes one `part` of it."""
        whole = _matrix(self._weights, at), self.floats(f"{at}/bias")
        matrix, bias = (np.split(array, of)[part] * np.float32(factor) for array in whole)
        # A few of the values that enter this layer are huge, and must not set the scale for every row.
        has_outliers = self._scaling == "whole" and at.endswith("ffn/linear_1")
        return self.op("Add", self.product(x, matrix, "row" if has_outliers else self._scaling), bias)

    def product(self, x: str, matrix: NDArray[Any], scaling: Scaling) -> str:
        if scaling == "row":
            peaks = self.op("ReduceMax", self.op("Abs", x), np.array([1]))
            return self.op("Mul", self.product(self.op("Div", x, peaks), matrix, "whole"), peaks)
        if scaling == "whole":
            rounded, scales = _rounded(matrix, 64)  # with larger weights, AVX2's 16-bit sums overflow
            return self.op("DynamicQuantizeMatMul", x, rounded.T.astype(np.int8), scales, domain="com.microsoft")
        rows, columns = matrix.shape
        rounded, scales = _rounded(matrix.reshape(rows, -1, _BLOCK), 127)
        shape = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", x, (rounded + 128).astype(np.uint8), scales, domain="com.microsoft", **shape)

    def by_head(self, x: str, order: tuple[int, ...] = (1, 0, 2)) -> str:
        return self.op("Transpose", self.op("Reshape", x, np.array([-1, self._heads, _HEAD])), perm=order)

    def projections(self, x: str, at: str) -> tuple[str, str, str]:
        """A layer's queries, keys and values for attending to itself."""
        normed = self.norm(x, at)
        queries, keys, values = (self.linear(normed, f"{at}/linear_0", n, 3, 1 if n else _HEAD**-0.5) for n in range(3))
        return queries, self.by_head(keys, order=_KEYS_LAST), self.by_head(values)

    def attend(self, queries: str, keys: str, values: str, bias: str = "") -> str:
        scores = self.op("MatMul", self.by_head(queries), keys)
        shares = self.op("Softmax", self.op("Add", scores, bias) if bias else scores, axis=-1)
        heads = self.op("Transpose", self.op("MatMul", shares, values), perm=(1, 0, 2))
        return self.op("Reshape", heads, np.array([-1, self._heads * _HEAD]))

    def feed_forward(self, x: str, at: str) -> str:
        wide = self.op("Gelu", self.linear(self.norm(x, at), f"{at}/linear_0"))
        return self.op("Add", x, self.linear(wide, f"{at}/linear_1"))

    def serialised(self, inputs: list[str], outputs: list[str]) -> bytes:
        def typed(names: list[str]) -> list[Any]:
            return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

        graph = helper.make_graph(self._nodes, "whisper", typed(inputs), typed(outputs), self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())


def _encoder(weights: Weights) -> bytes:
    graph, x, outputs = _Graph(weights, "whole"), "spectrogram", []
    for at, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
        kernel, bias = _matrix(weights, at), graph.floats(f"{at}/bias")
        x = graph.op("Gelu", graph.op("Conv", x, kernel, bias, pads=(1, 1), strides=(stride,)))
    x = graph.op("Transpose", graph.op("Squeeze", x, np.array([0])))
    positions = graph.floats("encoder/position_encodings/encodings")
    x = graph.op("Add", x, graph.op("Slice", positions, np.array([0]), graph.op("Shape", x, end=1)))
    for layer in _layers(weights, "encoder"):
        at = f"{layer}/self_attention"
        x = graph.op("Add", x, graph.linear(graph.attend(*graph.projections(x, at)), f"{at}/linear_1"))
        x = graph.feed_forward(x, f"{layer}/ffn")
    x = graph.norm(x, "encoder")
    for layer in _layers(weights, "decoder"):
        keys, values = (graph.linear(x, f"{layer}/attention/linear_1", part, 2) for part in (0, 1))
        outputs += [graph.by_head(keys, order=_KEYS_LAST), graph.by_head(values)]
    return graph.serialised(["spectrogram"], outputs)


def _decoder(weights: Weights, embeddings: NDArray[Any], scaling: Scaling) -> bytes:
    graph, x = _Graph(weights, scaling), "tokens"
    inputs, outputs = ["tokens", "mask", "weights"], []
    for number, layer in enumerate(_layers(weights, "decoder")):
        past, heard = ([f"{kind}{2 * number + half}" for half in (0, 1)] for kind in ("past", "heard"))
        at = f"{layer}/self_attention"
        queries, keys, values = graph.projections(x, at)
        keys, values = graph.op("Concat", past[0], keys, axis=2), graph.op("Concat", past[1], values, axis=1)
        x = graph.op("Add", x, graph.linear(graph.attend(queries, keys, values, "mask"), f"{at}/linear_1"))
        at = f"{layer}/attention"
        queries = graph.linear(graph.norm(x, at), f"{at}/linear_0", factor=_HEAD**-0.5)
        x = graph.op("Add", x, graph.linear(graph.attend(queries, heard[0], heard[1], "weights"), f"{at}/linear_2"))
        x = graph.feed_forward(x, f"{layer}/ffn")
        inputs += past + heard
        outputs += [keys, values]
    return graph.serialised(inputs, [graph.product(graph.norm(x, "decoder"), embeddings, scaling), *outputs])


def _layers(weights: Weights, stack: str) -> list[str]:
    count = sum(name.startswith(stack) and name.endswith("ffn/linear_0/weight") for name in weights)
    return [f"{stack}/layer_{number}" for number in range(count)]


def _matrix(weights: Weights, at: str) -> NDArray[np.float32]:
    matrix = weights[f"{at}/weight"].astype(np.float32)
    scale = weights.get(f"{at}/weight_scale")
    return matrix if scale is None else matrix / scale.astype(np.float32).reshape(-1, *[1] * (matrix.ndim - 1))


def _rounded(matrix: NDArray[Any], limit: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole numbers up to `limit`, and the scale of each run along the last axis."""
    scales = np.maximum(np.abs(matrix).max(axis=-1, keepdims=True), 1e-12) / limit
    return np.rint(matrix / scales), scales.ravel()
