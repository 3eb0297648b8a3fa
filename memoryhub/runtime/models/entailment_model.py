"""Runs a built-in entailment model, which tells how surely one text implies another."""

import base64
import json
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece

from memoryhub.runtime.models import safetensors
from memoryhub.runtime.models.deberta import LONGEST, Classifier

WEIGHTS = "model.safetensors"
TOKENIZER = "sentencepiece.model"
SOURCE_FILES = ("tokenizer.json", WEIGHTS)

START = 1
SEPARATOR = 2
LONGEST_STATEMENT = 48  # tokens
BATCH = 28  # pairs; each batch reads all the weights anew, but a larger one takes more memory
REMEMBERED = 5000  # answers

Pair = tuple[str, str]  # a text, and a statement that it may imply


def convert(source: Path, target: Path) -> None:
    """Rewrite the tokenizer for SentencePiece, which holds it in a fraction of the memory."""
    from sentencepiece import sentencepiece_model_pb2

    published = json.loads((source / "tokenizer.json").read_bytes())
    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    kinds = model.SentencePiece
    special = {"[PAD]": kinds.CONTROL, "[CLS]": kinds.CONTROL, "[SEP]": kinds.CONTROL}
    special["[UNK]"] = kinds.UNKNOWN
    for piece, score in published["model"]["vocab"]:
        model.pieces.add(piece=piece, score=score, type=special.get(piece, kinds.NORMAL))
    for step in published["normalizer"]["normalizers"]:
        if step["type"] == "Precompiled":
            table = base64.b64decode(step["precompiled_charsmap"])
            model.normalizer_spec.precompiled_charsmap = table
    target.mkdir(exist_ok=True)
    (target / TOKENIZER).write_bytes(model.SerializeToString())
    (source / WEIGHTS).rename(target / WEIGHTS)


class EntailmentModel:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()  # One batch at a time bounds the memory and the load.
        # Forgetting asks what its preview has just asked. The keys are hashes, and hold no text.
        self._answers: dict[int, float] = {}

    def supports(self, pairs: Sequence[Pair]) -> list[float]:
        """Return the log odds of "implies" against "is unrelated" and "contradicts", averaged."""
        with self._lock:
            if len(self._answers) > REMEMBERED:
                self._answers.clear()
            new = [pair for pair in pairs if hash(pair) not in self._answers]
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                self._answers.update(zip(map(hash, batch), self._read(batch), strict=True))
            return [self._answers[hash(pair)] for pair in pairs]

    def _read(self, pairs: Sequence[Pair]) -> list[float]:
        with safetensors.opened(self._folder / WEIGHTS) as tensors:
            classifier = Classifier({tensor.name: tensor for tensor in tensors})
            scores = classifier.scores([self._tokenize(*pair) for pair in pairs])
        implies, unrelated, contradicts = scores.T
        return [float(support) for support in implies - (unrelated + contradicts) / 2]

    def _tokenize(self, text: str, statement: str) -> list[int]:
        ending = [SEPARATOR, *self._tokenizer.encode(statement)[:LONGEST_STATEMENT], SEPARATOR]
        opening = [START, *self._tokenizer.encode(text)]
        return opening[: LONGEST - len(ending)] + ending

    @cached_property
    def _tokenizer(self) -> sentencepiece.SentencePieceProcessor:
        return sentencepiece.SentencePieceProcessor(model_file=str(self._folder / TOKENIZER))
