"""Converts OpenAI's Whisper weights to CTranslate2's format, with NumPy in place of PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file

Weights = dict[str, NDArray[Any]]


def convert_whisper(source: Path, target: Path) -> None:
    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    weights = load_file(source / "model.safetensors")
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _copy(spec.encoder.conv1, weights, "model.encoder.conv1")
    _copy(spec.encoder.conv2, weights, "model.encoder.conv2")
    _copy_stack(spec.encoder, weights, "model.encoder")
    _copy_stack(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
    del weights  # so that quantising frees each original as it goes

    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    timestamps = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(ids))]
    spec.register_vocabulary(sorted(ids, key=ids.get) + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _copy_stack(stack: Any, weights: Weights, prefix: str) -> None:
    stack.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
    _copy_norm(stack.layer_norm, weights, f"{prefix}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{prefix}.layers.{number}"
        _copy_attention(layer.self_attention, weights, f"{at}.self_attn", ("qkv", "o"))
        if f"{at}.encoder_attn.q_proj.weight" in weights:
            _copy_attention(layer.attention, weights, f"{at}.encoder_attn", ("q", "kv", "o"))
        _copy(layer.ffn.linear_0, weights, f"{at}.fc1")
        _copy(layer.ffn.linear_1, weights, f"{at}.fc2")
        _copy_norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")


def _copy_attention(attention: Any, weights: Weights, prefix: str, fused: tuple[str, ...]) -> None:
    """`fused` says which projections CTranslate2 keeps in one matrix."""
    names = {"q": "q_proj", "k": "k_proj", "v": "v_proj", "o": "out_proj"}
    for linear, letters in zip(attention.linear, fused, strict=True):
        _copy(linear, weights, *(f"{prefix}.{names[letter]}" for letter in letters))
    _copy_norm(attention.layer_norm, weights, f"{prefix}_layer_norm")


def _copy(layer: Any, weights: Weights, *names: str) -> None:
    matrices = [weights.pop(f"{name}.weight") for name in names]
    no_bias = np.zeros(len(matrices[0]), matrices[0].dtype)  # keys have none
    layer.weight = np.concatenate(matrices)
    layer.bias = np.concatenate([weights.get(f"{name}.bias", no_bias) for name in names])


def _copy_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
