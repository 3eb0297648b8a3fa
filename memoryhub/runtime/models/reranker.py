"""Runs the built-in reranker, which reads a question and a text together."""

from functools import cached_property
from pathlib import Path

import numpy as np

from memoryhub.runtime.models.encoder import END, START, Encoder
from memoryhub.runtime.models.encoder_conversion import HEAD

LONGEST = 100  # tokens, of the question and of the text


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with np.load(folder / HEAD) as head:
            self._head = dict(head)

    def scores(self, question: str, texts: list[str]) -> list[float]:
        """Return the log odds that each text answers the question."""
        encoder = self._encoder
        asked = [START, *encoder.pieces(question)[:LONGEST], END, END]
        pairs = [[*asked, *encoder.pieces(text)[:LONGEST], END] for text in texts]
        head = self._head
        hidden = np.tanh(encoder.summaries(pairs) @ head["dense.weight"].T + head["dense.bias"])
        return [float(x) for x in hidden @ head["out_proj.weight"][0] + head["out_proj.bias"]]

    @cached_property
    def _encoder(self) -> Encoder:
        """Load the model on first use, since only the built-in chat model's prompts need it."""
        return Encoder(self._folder)
