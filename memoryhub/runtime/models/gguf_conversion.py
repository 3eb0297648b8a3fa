"""Converts a Llama-style chat model from safetensors to GGUF, with numpy alone.

The weights are read and written a piece at a time, so neither memory nor the disk ever holds the
source. Each piece's place in the file is known beforehand, which lets a conversion resume.
"""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from memoryhub.runtime.models.safetensors import StoredTensor, Tensor

Json = dict[str, Any]
Encoding = gguf.GGMLQuantizationType

SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
ROWS_AT_ONCE = 4096

_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe", "granite": "refact"}
# These lose the most at four bits, and are a small part of the whole.
_SENSITIVE = ("token_embd.weight", "attn_k.weight", "attn_v.weight")


@dataclass(frozen=True)
class _Piece:
    """Some rows of a tensor, as they are written."""

    source: StoredTensor
    rows: range
    encoding: Encoding
    rotary_heads: int  # This is 0 unless its rows have to be reordered.

    @property
    def size(self) -> int:
        size = _size((len(self.rows), *self.source.shape[1:]), self.encoding)
        return _padded(size)

    def convert(self) -> bytes:
        weights = self.source.read(self.rows)
        if self.rotary_heads:
            weights = _interleave_for_rope(weights, self.rotary_heads)
        return gguf.quantize(weights, self.encoding).tobytes().ljust(self.size, b"\0")


def convert(
    source: Path,
    tensors: Sequence[StoredTensor],
    bits: int,
    target: Path,
    report: Callable[[float], None],
) -> None:
    """Write a model to `target` at 4 or 8 bits, going on from whatever is there already.

    `source` is the folder that holds its `SOURCE_FILES`.
    """
    config, tokenizer, tokenizer_config = (
        json.loads((source / name).read_bytes()) for name in SOURCE_FILES
    )
    writer = gguf.GGUFWriter(source / "header", config["model_type"])
    _describe_model(writer, config, bits)
    _describe_tokenizer(writer, config, tokenizer)
    if template := tokenizer_config.get("chat_template"):
        writer.add_chat_template(template)
    pieces = list(_plan(writer, config, tensors, bits))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    header = (source / "header").read_bytes()
    _write(target, header.ljust(_padded(len(header)), b"\0"), pieces, report)


def _write(
    target: Path, header: bytes, pieces: Sequence[_Piece], report: Callable[[float], None]
) -> None:
    total = len(header) + sum(piece.size for piece in pieces)
    target.touch()
    with target.open("r+b") as file:
        if file.read(len(header)) != header:
            file.seek(0)
            file.truncate()
            file.write(header)
        already_written = file.seek(0, os.SEEK_END)
        end = len(header)
        for piece in pieces:
            start = end
            end += piece.size
            if end > already_written:
                file.seek(start)
                file.write(piece.convert())
                # The file's length is what says how far the work came, also after a power cut.
                file.flush()
                os.fsync(file.fileno())
                report(end / total)


def _plan(
    writer: gguf.GGUFWriter, config: Json, tensors: Sequence[StoredTensor], bits: int
) -> Iterator[_Piece]:
    """Announce each tensor in the header, and yield the pieces in which it is written."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for tensor in tensors:
        stem = names[tensor.name.removesuffix(".weight")]
        name = f"{stem}.weight"
        if len(tensor.shape) == 1:
            encoding = Encoding.F32
        elif bits == 8 or name.endswith(_SENSITIVE):
            encoding = Encoding.Q8_0
        else:
            encoding = Encoding.Q4_0
        size = _size(tensor.shape, encoding)
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, encoding)
        rotary_heads = heads.get(stem.rpartition(".")[2], 0)
        rows = range(tensor.shape[0])
        step = len(rows) if rotary_heads else ROWS_AT_ONCE
        for start in rows[::step]:
            yield _Piece(tensor, rows[start : start + step], encoding, rotary_heads)


def _size(shape: Sequence[int], encoding: Encoding) -> int:
    values, size = gguf.GGML_QUANT_SIZES[encoding]
    return math.prod(shape) // values * size


def _padded(size: int) -> int:
    return gguf.GGUFWriter.ggml_pad(size, gguf.GGUF_DEFAULT_ALIGNMENT)


def _interleave_for_rope(weights: Tensor, heads: int) -> Tensor:
    """Reorder a projection's rows for llama.cpp.

    Hugging Face rotates the two halves of a head; llama.cpp rotates adjacent pairs.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _describe_model(writer: gguf.GGUFWriter, config: Json, bits: int) -> None:
    file_types = {4: gguf.LlamaFileType.MOSTLY_Q4_0, 8: gguf.LlamaFileType.MOSTLY_Q8_0}
    writer.add_file_type(file_types[bits])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    tokens = [""] * config["vocab_size"]
    types = [gguf.TokenType.NORMAL] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number] = text
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        is_special = added["special"]
        types[added["id"]] = gguf.TokenType.CONTROL if is_special else gguf.TokenType.USER_DEFINED
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
