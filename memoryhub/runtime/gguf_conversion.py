"""Converts a Llama-style chat model from safetensors to GGUF, with numpy alone."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf

from memoryhub.runtime.safetensors import Tensor, read_tensors

Json = dict[str, Any]

SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path, report: Callable[[float], None]) -> None:
    """Write the model in `source` to `target` at 8 bits, reporting the share that is done."""
    config, tokenizer, tokenizer_config = (
        json.loads((source / name).read_bytes()) for name in SOURCE_FILES[:3]
    )
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source_name, tensor in read_tensors(source / "model.safetensors", report):
        name = names[source_name.removesuffix(".weight")] + ".weight"
        if name.endswith("attn_q.weight"):
            tensor = _interleave_for_rope(tensor, config["num_attention_heads"])
        elif name.endswith("attn_k.weight"):
            tensor = _interleave_for_rope(tensor, config["num_key_value_heads"])
        if tensor.ndim == 2:
            writer.add_tensor(name, gguf.quantize(tensor, Q8), raw_dtype=Q8)
        else:
            writer.add_tensor(name, tensor)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _interleave_for_rope(weights: Tensor, heads: int) -> Tensor:
    """Reorder a projection's rows for llama.cpp.

    Hugging Face rotates the two halves of a head; llama.cpp rotates adjacent pairs.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _describe_model(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    merges = tokenizer["model"]["merges"]
    types = [gguf.TokenType.NORMAL] * len(vocabulary)
    for token in tokenizer["added_tokens"]:
        types[token["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(types)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
