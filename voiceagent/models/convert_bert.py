"""Converts a BERT or RoBERTa encoder to an 8-bit ONNX graph, with NumPy in place of PyTorch.

The graph reads one sequence, with no padding. It gives each token's vector or, for a classifier, the score.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

_ROWS_AT_ONCE = 10_000  # of a vocabulary that takes 380 MB whole


def convert_bert(source: Path, target: Path) -> None:
    try:
        with safe_open(source / "model.safetensors", "np") as weights:
            target.write_bytes(_Graph(weights, json.loads((source / "config.json").read_bytes())).build())
    except SafetensorError as error:
        raise ValueError(str(error)) from None
    shutil.copyfile(source / "tokenizer.json", target.with_name("tokenizer.json"))


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        stored = weights.keys()
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in stored}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self) -> bytes:
        is_classifier = any(name.startswith("classifier.") for name in self._names)
        x, layers = self._embeddings(), self._config["num_hidden_layers"]
        for number in range(layers):
            # A classifier reads only the first token, so its last layer need not work out the rest.
            first_only = is_classifier and number == layers - 1
            asking = self._op("Slice", x, np.array([0]), np.array([1]), np.array([1])) if first_only else x
            x = self._layer(asking, x, f"encoder.layer.{number}")
        if "classifier.weight" in self._names:
            x = self._exact(self._op("Tanh", self._exact(x, "pooler.dense")), "classifier")
        elif is_classifier:
            x = self._exact(self._op("Tanh", self._exact(x, "classifier.dense")), "classifier.out_proj")
        inputs = [
            helper.make_tensor_value_info(n, TensorProto.INT64, (1, "n")) for n in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString())

    def _embeddings(self) -> str:
        table = self._weights.get_slice(self._names["embeddings.word_embeddings.weight"])
        size = table.get_shape()[0]
        parts = [_rounded(table[at : min(at + _ROWS_AT_ONCE, size)], 127) for at in range(0, size, _ROWS_AT_ONCE)]
        rounded, scales = (self._op("Gather", np.concatenate(part), "input_ids") for part in zip(*parts, strict=True))
        x = self._op("Mul", self._op("Cast", rounded, to=TensorProto.FLOAT), scales)
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        positions = self._floats("embeddings.position_embeddings.weight")[first:]
        x = self._op("Add", x, self._op("Slice", positions, np.array([0]), self._op("Shape", "input_ids", start=1)))
        kinds = self._op("Gather", self._floats("embeddings.token_type_embeddings.weight"), "token_type_ids")
        return self._norm(self._op("Add", x, kinds), "embeddings")

    def _layer(self, asking: str, x: str, at: str) -> str:
        keys, values = (self._linear(x, f"{at}.attention.self.{part}") for part in ("key", "value"))
        queries, heads = self._linear(asking, f"{at}.attention.self.query"), self._config["num_attention_heads"]
        attended = self._op("MultiHeadAttention", queries, keys, values, num_heads=heads, domain="com.microsoft")
        x = self._op("Add", asking, self._linear(attended, f"{at}.attention.output.dense"))
        x = self._norm(x, f"{at}.attention.output")
        wide = self._op("Gelu", self._linear(x, f"{at}.intermediate.dense"))
        # A few of these values are huge, and must not set the scale for every token.
        peaks = self._op("ReduceMax", self._op("Abs", wide), np.array([2]))
        narrow = self._op("Mul", self._product(self._op("Div", wide, peaks), f"{at}.output.dense"), peaks)
        narrow = self._op("Add", narrow, self._floats(f"{at}.output.dense.bias"))
        return self._norm(self._op("Add", x, narrow), f"{at}.output")

    def _linear(self, x: str, at: str) -> str:
        return self._op("Add", self._product(x, at), self._floats(f"{at}.bias"))

    def _product(self, x: str, at: str) -> str:
        rounded, scales = _rounded(self._floats(f"{at}.weight"), 64)  # with larger weights, AVX2's 16-bit sums overflow
        return self._op("DynamicQuantizeMatMul", x, rounded.T, scales.ravel(), domain="com.microsoft")

    def _exact(self, x: str, at: str) -> str:
        return self._op("Add", self._op("MatMul", x, self._floats(f"{at}.weight").T), self._floats(f"{at}.bias"))

    def _norm(self, x: str, at: str) -> str:
        gamma, beta = (self._floats(f"{at}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._op("LayerNormalization", x, gamma, beta, epsilon=self._config["layer_norm_eps"])

    def _floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._names[name]), np.float32)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, [name := f"node{len(self._nodes)}"], **attributes))
        return name

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, name := f"constant{len(self._constants)}"))
        return name


def _rounded(matrix: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers up to `limit`, and the scale of each row."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12).astype(np.float32) / limit
    return np.rint(matrix / scales).astype(np.int8), scales
