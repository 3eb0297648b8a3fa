"""Converts an XLM-RoBERTa model from safetensors to CTranslate2's format, at 8 bits."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs

from memoryhub.runtime.models.safetensors import read_tensors

TOKENIZER = "sentencepiece.bpe.model"
HEAD = "head.npz"  # the classifier on top of a reranker
SOURCE_FILES = ("config.json", TOKENIZER, "model.safetensors")


def convert(source: Path, target: Path, report: Callable[[float], None]) -> None:
    config = json.loads((source / "config.json").read_bytes())
    tensors = read_tensors(source / "model.safetensors", report)
    weights = {name.removeprefix("roberta."): tensor for name, tensor in tensors}

    def set_norm(norm: Any, name: str) -> None:
        norm.gamma = weights[f"{name}.LayerNorm.weight"]
        norm.beta = weights[f"{name}.LayerNorm.bias"]

    def set_linear(linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        linear.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Positions count from after the padding id. Every token has the first type, so it folds in.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"][config["pad_token_id"] + 1 :]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    set_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        projections = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        set_linear(layer.self_attention.linear[0], *projections)
        set_linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        set_norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        set_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{name}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{name}.output")

    model = specs.TransformerEncoderModelSpec(encoder)
    # Tokens are passed by number, so the vocabulary only has to be of the right size.
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.validate()
    model.optimize(quantization="int8")
    target.mkdir(exist_ok=True)
    model.save(str(target))
    shutil.copy(source / TOKENIZER, target)
    head: dict[str, Any] = {
        name.removeprefix("classifier."): tensor
        for name, tensor in weights.items()
        if name.startswith("classifier.")
    }
    if head:
        np.savez(target / HEAD, **head)
