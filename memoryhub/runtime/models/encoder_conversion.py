"""Converts an XLM-RoBERTa model from safetensors to an ONNX graph, with weights of 8 bits.

The graph reads one text at a time. So nothing is spent on padding, and a text's vector does not
depend on which others came with it.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memoryhub.runtime.models.safetensors import Tensor, read_tensors

TOKENIZER = "sentencepiece.bpe.model"
GRAPH = "model.onnx"
WORDS = "words.npy"  # It is kept beside the graph, so that only the rows in use are in memory.
HEAD = "head.npz"  # the classifier on top of a reranker
SOURCE_FILES = ("config.json", TOKENIZER, "model.safetensors")
# Without VNNI, x86 adds two products in 16 bits, which weights of the full range would overflow.
WEIGHT_RANGE = 63
FUSED = "com.microsoft"


def convert(source: Path, target: Path, report: Callable[[float], None]) -> None:
    config = json.loads((source / "config.json").read_bytes())
    tensors = read_tensors(source / "model.safetensors", report)
    weights = {name.removeprefix("roberta."): tensor for name, tensor in tensors}
    target.mkdir(exist_ok=True)
    rows, scales = _quantised(weights["embeddings.word_embeddings.weight"], 127)
    words = np.empty(len(rows), [("row", np.int8, rows.shape[1]), ("scale", np.float32)])
    words["row"], words["scale"] = rows, scales
    np.save(target / WORDS, words)
    (target / GRAPH).write_bytes(_Graph(config, weights).serialised())
    shutil.copy(source / TOKENIZER, target)
    head: dict[str, Any] = {
        name.removeprefix("classifier."): tensor
        for name, tensor in weights.items()
        if name.startswith("classifier.")
    }
    if head:
        np.savez(target / HEAD, **head)


def _quantised(rows: Tensor, largest: int) -> tuple[NDArray[np.int8], Tensor]:
    scales = (np.maximum(rows.max(axis=1), -rows.min(axis=1)) / largest).clip(min=1e-12)
    whole = rows / scales[:, None]
    return whole.round(out=whole).astype(np.int8), scales


class _Graph:
    """Takes a text's word vectors, and gives the last state of its first token."""

    def __init__(self, config: dict[str, Any], weights: dict[str, Tensor]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialised(self) -> bytes:
        from onnx import TensorProto, helper  # Only a first start needs it.

        config = self._config
        # Positions count from after the padding id. Every token has the first type, so it folds in.
        places = self._weights["embeddings.position_embeddings.weight"][
            config["pad_token_id"] + 1 :
        ]
        places = places + self._weights["embeddings.token_type_embeddings.weight"][0]
        length = self._add("Shape", "words", start=1, end=2)
        states = self._add("Slice", places[None], np.array([0]), length, np.array([1]))
        states = self._normalised("embeddings", "words", states)
        for number in range(config["num_hidden_layers"]):
            is_last = number == config["num_hidden_layers"] - 1
            states = self._layer(f"encoder.layer.{number}", states, only_first=is_last)
        width = config["hidden_size"]
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "length", width])],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, [1, 1, width])],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
        )

    def _layer(self, name: str, states: str, *, only_first: bool) -> str:
        """Add a layer. Of the last, only the first token's state is needed."""
        asking = states
        if only_first:
            asking = self._add("Slice", states, np.array([0]), np.array([1]), np.array([1]))
        attended = self._add(
            "MultiHeadAttention",
            self._linear(f"{name}.attention.self.query", asking),
            self._linear(f"{name}.attention.self.key", states),
            self._linear(f"{name}.attention.self.value", states),
            domain=FUSED,
            num_heads=self._config["num_attention_heads"],
        )
        update = self._linear(f"{name}.attention.output.dense", attended)
        states = self._normalised(f"{name}.attention.output", update, asking)
        # A few channels are far larger than the rest, which would then lose their precision.
        gains = np.abs(self._weights[f"{name}.attention.output.LayerNorm.weight"])
        excess = np.maximum(gains / np.median(gains), 1)
        evened = self._add("Mul", states, 1 / excess)
        widened = self._linear(f"{name}.intermediate.dense", evened, excess)
        update = self._linear(f"{name}.output.dense", self._add("Gelu", widened, domain=FUSED))
        return self._normalised(f"{name}.output", update, states)

    def _linear(self, name: str, rows: str, gains: Tensor | float = 1) -> str:
        weight, scales = _quantised(self._weights[f"{name}.weight"] * gains, WEIGHT_RANGE)
        bias = self._weights[f"{name}.bias"]
        zeros = np.zeros(len(scales), np.int8)
        return self._add("DynamicQuantizeMatMul", rows, weight.T, scales, zeros, bias, domain=FUSED)

    def _normalised(self, name: str, update: str, states: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self._add("Add", update, states)
        return self._add(
            "LayerNormalization", total, scale, shift, epsilon=self._config["layer_norm_eps"]
        )

    def _add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        from onnx import helper, numpy_helper

        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output
