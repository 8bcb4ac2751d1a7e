"""Converts a BERT or RoBERTa encoder to an 8-bit ONNX graph, with NumPy in place of PyTorch.

The graph reads one sequence, with no padding. It gives each token's vector or, for a classifier, the score.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from safetensors import SafetensorError, safe_open

from voiceagent.models.onnx_graph import OnnxGraph, rounded

_ROWS_AT_ONCE = 10_000  # of a vocabulary that takes 380 MB whole


def convert_bert(source: Path, target: Path) -> None:
    try:
        with safe_open(source / "model.safetensors", "np") as weights:
            target.write_bytes(_Graph(weights, json.loads((source / "config.json").read_bytes())).build())
    except SafetensorError as error:
        raise ValueError(str(error)) from None
    shutil.copyfile(source / "tokenizer.json", target.with_name("tokenizer.json"))


class _Graph(OnnxGraph):
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        super().__init__("bert")
        self._weights = weights
        self._config = config
        stored = weights.keys()
        self._names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in stored}

    def build(self) -> bytes:
        is_classifier = any(name.startswith("classifier.") for name in self._names)
        x, layers = self._embeddings(), self._config["num_hidden_layers"]
        for number in range(layers):
            # A classifier reads only the first token, so its last layer need not work out the rest.
            first_only = is_classifier and number == layers - 1
            asking = self.op("Slice", x, np.array([0]), np.array([1]), np.array([1])) if first_only else x
            x = self._layer(asking, x, f"encoder.layer.{number}")
        if "classifier.weight" in self._names:
            x = self._exact(self.op("Tanh", self._exact(x, "pooler.dense")), "classifier")
        elif is_classifier:
            x = self._exact(self.op("Tanh", self._exact(x, "classifier.dense")), "classifier.out_proj")
        return self.serialised(["input_ids", "token_type_ids"], [x], TensorProto.INT64, (1, "n"))

    def _embeddings(self) -> str:
        table = self._weights.get_slice(self._names["embeddings.word_embeddings.weight"])
        size = table.get_shape()[0]
        starts = range(0, size, _ROWS_AT_ONCE)
        parts = (rounded(table[at : min(at + _ROWS_AT_ONCE, size)], 127) for at in starts)
        columns = zip(*((rows.astype(np.int8), scales) for rows, scales in parts), strict=True)
        rows, scales = (self.op("Gather", np.concatenate(column), "input_ids") for column in columns)
        x = self.op("Mul", self.op("Cast", rows, to=TensorProto.FLOAT), scales)
        first = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        positions = self._floats("embeddings.position_embeddings.weight")[first:]
        x = self.op("Add", x, self.op("Slice", positions, np.array([0]), self.op("Shape", "input_ids", start=1)))
        kinds = self.op("Gather", self._floats("embeddings.token_type_embeddings.weight"), "token_type_ids")
        return self._norm(self.op("Add", x, kinds), "embeddings")

    def _layer(self, asking: str, x: str, at: str) -> str:
        keys, values = (self._linear(x, f"{at}.attention.self.{part}") for part in ("key", "value"))
        queries, heads = self._linear(asking, f"{at}.attention.self.query"), self._config["num_attention_heads"]
        attended = self.op("MultiHeadAttention", queries, keys, values, num_heads=heads, domain="com.microsoft")
        x = self.op("Add", asking, self._linear(attended, f"{at}.attention.output.dense"))
        x = self._norm(x, f"{at}.attention.output")
        wide = self.op("Gelu", self._linear(x, f"{at}.intermediate.dense"))
        narrow = self.product_by_rows(wide, self._floats(f"{at}.output.dense.weight"), last_axis=2)
        narrow = self.op("Add", narrow, self._floats(f"{at}.output.dense.bias"))
        return self._norm(self.op("Add", x, narrow), f"{at}.output")

    def _linear(self, x: str, at: str) -> str:
        return self.op("Add", self.quantised_product(x, self._floats(f"{at}.weight")), self._floats(f"{at}.bias"))

    def _exact(self, x: str, at: str) -> str:
        return self.op("Add", self.op("MatMul", x, self._floats(f"{at}.weight").T), self._floats(f"{at}.bias"))

    def _norm(self, x: str, at: str) -> str:
        gamma, beta = (self._floats(f"{at}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, gamma, beta, epsilon=self._config["layer_norm_eps"])

    def _floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._names[name]), np.float32)
