"""Runs the built-in embedder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
import sentencepiece
from numpy.typing import NDArray

from memoryhub.runtime.encoder_conversion import TOKENIZER
from memoryhub.runtime.processes import cores

LONGEST = 256  # tokens
BATCH = 4
MOST_LANES = 4
START = 0
END = 2
UNKNOWN = 3


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        lanes = min(cores(), MOST_LANES)
        self._backlog = ThreadPoolExecutor(lanes)
        # The lanes share the weights. One more is kept free, so that a search never waits.
        self._model = ctranslate2.Encoder(
            str(folder), compute_type="int8", inter_threads=lanes + 1, intra_threads=1
        )

    def embed(self, texts: list[str]) -> list[NDArray[np.float32]]:
        tokens = [self._tokenize(text) for text in texts]
        # Texts of like length waste the least on padding.
        order = sorted(range(len(texts)), key=lambda n: -len(tokens[n]))
        batches = [
            [tokens[n] for n in order[start : start + BATCH]]
            for start in range(0, len(order), BATCH)
        ]
        run = self._backlog.map if len(batches) > 1 else map
        found = [vector for batch in run(self._forward, batches) for vector in batch]
        vectors = dict(zip(order, found, strict=True))
        return [vectors[n] for n in range(len(texts))]

    def _forward(self, batch: list[list[int]]) -> NDArray[np.float32]:
        states = np.array(self._model.forward_batch(batch).last_hidden_state)
        firsts = states[:, 0]  # The first token sums up its text.
        return np.asarray(firsts / np.linalg.norm(firsts, axis=1, keepdims=True))

    def _tokenize(self, text: str) -> list[int]:
        # The model numbers its pieces one higher than SentencePiece, whose 0 means unknown.
        pieces = self._tokenizer.encode(text)[: LONGEST - 2]
        return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]
