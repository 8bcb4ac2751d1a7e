"""A slice of the default model with no weights, which times the machine before anything is downloaded."""

from pathlib import Path

import gguf
import numpy as np

from voiceagent.models.convert_smollm import add_shape

WIDTH, FEED_FORWARD, HEADS, LAYERS = 2048, 8192, 32, 4
SHARE = LAYERS / 26  # of the default's work: it has 24 layers, and its vocabulary costs as much as two more
_TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]


def write(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    sizes = {"hidden_size": WIDTH, "intermediate_size": FEED_FORWARD, "num_hidden_layers": LAYERS}
    heads = {"num_attention_heads": HEADS, "num_key_value_heads": HEADS, "rms_norm_eps": 1e-5, "rope_theta": 1e5}
    add_shape(writer, sizes | heads | {"vocab_size": len(_TOKENS), "max_position_embeddings": 256})
    writer.add_tokenizer_model("llama")
    writer.add_token_list(_TOKENS)
    layer = {f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}
    layer |= {"ffn_gate": (FEED_FORWARD, WIDTH), "ffn_up": (FEED_FORWARD, WIDTH), "ffn_down": (WIDTH, FEED_FORWARD)}
    matrices = {f"blk.{at}.{name}": shape for at in range(LAYERS) for name, shape in layer.items()}
    kind = gguf.GGMLQuantizationType.Q4_0
    for name, shape in (matrices | {"token_embd": (len(_TOKENS), WIDTH)}).items():
        zeros = np.zeros(gguf.quant_shape_to_byte_shape(shape, kind), np.uint8)
        writer.add_tensor(f"{name}.weight", zeros, raw_dtype=kind)
    for name in ("output", *(f"blk.{at}.{part}" for at in range(LAYERS) for part in ("attn", "ffn"))):
        writer.add_tensor(f"{name}_norm.weight", np.ones(WIDTH, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
