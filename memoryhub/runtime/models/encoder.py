"""Runs the built-in embedder."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
import sentencepiece
from numpy.typing import NDArray

from memoryhub.runtime.models.cores import cores
from memoryhub.runtime.models.encoder_conversion import TOKENIZER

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
        tokens = [[START, *self.pieces(text)[: LONGEST - 2], END] for text in texts]
        return [vector / np.linalg.norm(vector) for vector in self.summaries(tokens)]

    def summaries(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        """Return the last state of each text's first token, which sums the text up."""
        # Texts of like length waste the least on padding.
        order = sorted(range(len(tokens)), key=lambda n: -len(tokens[n]))
        batches = [
            [tokens[n] for n in order[start : start + BATCH]]
            for start in range(0, len(order), BATCH)
        ]
        run = self._backlog.map if len(batches) > 1 else map
        found = [vector for batch in run(self._forward, batches) for vector in batch]
        vectors = dict(zip(order, found, strict=True))
        return np.array([vectors[n] for n in range(len(tokens))])

    def _forward(self, batch: list[list[int]]) -> NDArray[np.float32]:
        return np.array(self._model.forward_batch(batch).last_hidden_state)[:, 0]

    def pieces(self, text: str) -> list[int]:
        # The model numbers its pieces one higher than SentencePiece, whose 0 means unknown.
        return [piece + 1 if piece else UNKNOWN for piece in self._tokenizer.encode(text)]
