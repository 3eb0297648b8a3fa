"""Runs the built-in embedder."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from memoryhub.runtime.models.cores import cores
from memoryhub.runtime.models.encoder_conversion import GRAPH, TOKENIZER, WORDS

LONGEST = 256  # tokens
MOST_LANES = 4
START = 0
END = 2
UNKNOWN = 3


def _session(graph: Path) -> Any:
    # It reports to Microsoft from the moment that it is loaded, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would plan afresh for each length of text.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / TOKENIZER))
        self._words = np.load(folder / WORDS, mmap_mode="r")
        # A single text is read in its caller's thread, so that a search never waits in line.
        self._backlog = ThreadPoolExecutor(min(cores(), MOST_LANES))
        self._model = _session(folder / GRAPH)

    def embed(self, texts: list[str]) -> list[NDArray[np.float32]]:
        tokens = [[START, *self.pieces(text)[: LONGEST - 2], END] for text in texts]
        return [vector / np.linalg.norm(vector) for vector in self.summaries(tokens)]

    def summaries(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        """Return the last state of each text's first token, which sums the text up."""
        run = self._backlog.map if len(tokens) > 1 else map
        return np.array(list(run(self._forward, tokens)))

    def _forward(self, tokens: list[int]) -> NDArray[np.float32]:
        words = self._words[tokens]
        vectors = words["row"] * words["scale"][:, None]
        return np.asarray(self._model.run(None, {"words": vectors[None]})[0][0, 0])

    def pieces(self, text: str) -> list[int]:
        # The model numbers its pieces one higher than SentencePiece, whose 0 means unknown.
        return [piece + 1 if piece else UNKNOWN for piece in self._tokenizer.encode(text)]
