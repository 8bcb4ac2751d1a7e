"""Rewrites a CTranslate2 Whisper model as two ONNX graphs, which speech/whisper_cpu.py runs.

`encoder` turns a spectrogram into the keys and values that each layer of the decoder attends to. `decoder` reads any
number of tokens against those, and scores what may follow each.
"""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from voiceagent.models.ctranslate2_file import Weights, read_weights
from voiceagent.models.onnx_graph import OnnxGraph, rounded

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


class _Graph(OnnxGraph):
    def __init__(self, weights: Weights, scaling: Scaling) -> None:
        super().__init__("whisper")
        self._weights = weights
        self._scaling = scaling
        self._heads = weights["decoder/layer_norm/gamma"].size // _HEAD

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
            return self.product_by_rows(x, matrix, last_axis=1)
        if scaling == "whole":
            return self.quantised_product(x, matrix)
        rows, columns = matrix.shape
        blocks, scales = rounded(matrix.reshape(rows, -1, _BLOCK), 127)
        shape = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        unsigned = (blocks + 128).astype(np.uint8)
        return self.op("MatMulNBits", x, unsigned, scales.ravel(), domain="com.microsoft", **shape)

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
