"""Runs a DeBERTa-v3 classifier with NumPy. llama.cpp does not have this architecture.

The weights stay on disk, and are read one layer at a time, so that an idle site pays no memory.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from memoryhub.runtime.models.safetensors import StoredTensor, Tensor

HEAD_WIDTH = 64
NORM_EPSILON = 1e-7
NO_DISTANCE = 256  # This row of the table of distances stands for a token's own place.
LONGEST = 128  # tokens; the model groups greater distances into buckets, which is left out here


class Classifier:
    def __init__(self, tensors: Mapping[str, StoredTensor]) -> None:
        self._tensors = tensors
        self._layers = sum(name.endswith("query_proj.weight") for name in tensors)

    def scores(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """Return a row of the classes' logits for each list of token numbers."""
        lengths = [len(tokens) for tokens in texts]
        starts = list(accumulate(lengths[:-1], initial=0))
        # All texts are laid end to end, so nothing is spent on padding.
        states = self._embedded([token for tokens in texts for token in tokens])
        distances = self._distances(max(lengths))
        for number in range(self._layers):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", states, starts, distances)
            states = self._added(f"{layer}.attention.output", attended, states)
            widened = _gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", widened, states)
        pooled = _gelu(self._linear("pooler.dense", states[starts]))
        return self._linear("classifier", pooled)

    def _embedded(self, tokens: Sequence[int]) -> Tensor:
        table = self._tensors["deberta.embeddings.word_embeddings.weight"]
        rows = np.concatenate([table.read(range(token, token + 1)) for token in tokens])
        return self._normalised("deberta.embeddings", rows)

    def _distances(self, length: int) -> Tensor:
        """Return a row for each distance from `-length` to `length`."""
        table = self._tensors["deberta.encoder.rel_embeddings.weight"]
        rows = table.read(range(NO_DISTANCE - length, NO_DISTANCE + length + 1))
        return self._normalised("deberta.encoder", rows)

    def _attention(
        self, name: str, states: Tensor, starts: Sequence[int], distances: Tensor
    ) -> Tensor:
        both = np.concatenate([distances, states])
        queries = _by_head(self._linear(f"{name}.query_proj", both))
        keys = _by_head(self._linear(f"{name}.key_proj", both))
        values = _by_head(self._linear(f"{name}.value_proj", states))
        distance_queries, queries = np.split(queries, [len(distances)], axis=1)
        distance_keys, keys = np.split(keys, [len(distances)], axis=1)
        texts = (np.split(part, starts[1:], axis=1) for part in (queries, keys, values))
        attended = []
        for query, key, value in zip(*texts, strict=True):
            places = np.arange(query.shape[1])
            rows = places[:, None] - places + len(distances) // 2
            # A score has three parts: both words, and each word with the distance between them.
            scores = query @ key.mT
            scores += (query @ distance_keys.mT)[:, places[:, None], rows]
            scores += (key @ distance_queries.mT)[:, places, rows]
            attended.append(_softmax(scores / (3 * query.shape[2]) ** 0.5) @ value)
        return np.concatenate(attended, axis=1).swapaxes(0, 1).reshape(states.shape)

    def _added(self, name: str, update: Tensor, states: Tensor) -> Tensor:
        return self._normalised(name, states + self._linear(f"{name}.dense", update))

    def _linear(self, name: str, rows: Tensor) -> Tensor:
        return rows @ self._whole(f"{name}.weight").T + self._whole(f"{name}.bias")

    def _normalised(self, name: str, rows: Tensor) -> Tensor:
        centred = rows - rows.mean(axis=1, keepdims=True)
        scaled: Tensor = centred / np.sqrt(centred.var(axis=1, keepdims=True) + NORM_EPSILON)
        weight = self._whole(f"{name}.LayerNorm.weight")
        return scaled * weight + self._whole(f"{name}.LayerNorm.bias")

    def _whole(self, name: str) -> Tensor:
        tensor = self._tensors[name]
        return tensor.read(range(tensor.shape[0]))


def _by_head(rows: Tensor) -> Tensor:
    return rows.reshape(len(rows), -1, HEAD_WIDTH).swapaxes(0, 1)


def _softmax(scores: Tensor) -> Tensor:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _gelu(rows: Tensor) -> Tensor:
    """Apply GELU in its usual approximation, which is several times quicker than the exact one."""
    inner = 0.7978846 * rows * (1 + 0.044715 * rows * rows)
    return np.asarray(0.5 * rows * (1 + np.tanh(inner)))
