#!/usr/bin/env python3
"""Downloads SmolLM2-135M-Instruct and writes it as a GGUF file, for the tests that run a real model server.

    tests/small_model.py OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name))


def describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)


def tensors(file: Path) -> Iterator[tuple[str, numpy.ndarray]]:
    """Reads a safetensors file of bfloat16, a type that numpy lacks: it is the upper half of a float32."""
    content = file.read_bytes()
    data_start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:data_start])
    header.pop("__metadata__", None)
    for name, entry in header.items():
        start, end = entry["data_offsets"]
        halves = numpy.frombuffer(content[data_start + start : data_start + end], "<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleave(weights: numpy.ndarray, heads: int) -> numpy.ndarray:
    """GGUF pairs up neighbouring rows of a head for its rotary embedding, where the original pairs up the halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def main(out: Path) -> None:
    config = json.loads(download("config.json").read_text())
    unfinished = out.with_suffix(".partial")
    writer = gguf.GGUFWriter(unfinished, "llama")
    describe(writer, config)
    add_tokenizer(writer, json.loads(download("tokenizer.json").read_text()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(download("model.safetensors")):
        if ".q_proj" in name:
            weights = interleave(weights, config["num_attention_heads"])
        elif ".k_proj" in name:
            weights = interleave(weights, config["num_key_value_heads"])
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights.astype("<f4" if weights.ndim == 1 else "<f2"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
