"""Converts SmolLM2's safetensors to the GGUF file that llama.cpp loads, a few rows at a time."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType
ROWS = 2048


def convert_smollm(source: Path, target: Path, quantise: str) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    try:
        writer.add_name("SmolLM2")
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantise}"])
        add_shape(writer, config)
        _add_tokenizer(writer, source, config)
        _write(writer, source / "model.safetensors", config, gguf.GGMLQuantizationType[quantise])
    finally:
        writer.close()


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])


def _write(writer: gguf.GGUFWriter, weights: Path, config: dict[str, Any], usual: Kind) -> None:
    """The safetensors library has no way to read a part of a bfloat16 file into NumPy."""
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_at = file.tell()
    header.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    kinds = {}
    for name, tensor in header.items():
        # The embeddings also choose each next token, and that is where four bits hurt most.
        kind = kinds[name] = Kind.F32 if len(tensor["shape"]) == 1 else Kind.Q8_0 if "embed" in name else usual
        shape = gguf.quant_shape_to_byte_shape(tensor["shape"], kind)
        new_name = f"{names[name.removesuffix('.weight')]}.weight"
        writer.add_tensor_info(new_name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for name, tensor in header.items():
        parts = _rows(weights, data_at + tensor["data_offsets"][0], tensor["shape"])
        if count := heads.get(name.split(".")[-2]):
            parts = iter([_interleave_rotary_halves(np.concatenate(list(parts)), count)])
        writer.write_tensor_data(np.concatenate([gguf.quantize(part, kinds[name]) for part in parts]))


def _rows(weights: Path, offset: int, shape: list[int]) -> Iterator[NDArray[np.float32]]:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    width, size = shape[-1], int(np.prod(shape))
    for start in range(0, size, ROWS * width):
        bits = np.fromfile(weights, "<u2", min(ROWS * width, size - start), offset=offset + 2 * start)
        yield (bits.astype(np.uint32) << 16).view(np.float32).reshape(-1, width)


def _interleave_rotary_halves(matrix: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates a head's first half against its second; llama.cpp rotates neighbours."""
    return matrix.reshape(heads, 2, -1, matrix.shape[1]).swapaxes(1, 2).reshape(matrix.shape)
