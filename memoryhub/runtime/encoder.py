"""Runs the built-in embedder."""

from pathlib import Path

import ctranslate2
import numpy as np
import sentencepiece
from numpy.typing import NDArray

from memoryhub.runtime.encoder_conversion import TOKENIZER

LONGEST = 256  # tokens
BATCH = 8
START = 0
END = 2
UNKNOWN = 3


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        # Two lanes over one copy of the weights, so that a search never waits behind a backlog.
        self._model = ctranslate2.Encoder(
            str(folder), compute_type="int8", inter_threads=2, intra_threads=1
        )

    def embed(self, texts: list[str]) -> list[NDArray[np.float32]]:
        tokens = [self._tokenize(text) for text in texts]
        # Texts of like length waste the least on padding.
        order = sorted(range(len(texts)), key=lambda n: len(tokens[n]))
        vectors = {}
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            output = self._model.forward_batch([tokens[n] for n in batch])
            for n, states in zip(batch, np.array(output.last_hidden_state), strict=True):
                vectors[n] = states[0] / np.linalg.norm(states[0])  # the first token sums up
        return [vectors[n] for n in range(len(texts))]

    def _tokenize(self, text: str) -> list[int]:
        # The model numbers its pieces one higher than SentencePiece, whose 0 means unknown.
        pieces = self._tokenizer.encode(text)[: LONGEST - 2]
        return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces), END]
