"""Recognises English and Chinese text in pictures, by the models that come with RapidOCR."""

import io
import math
import os
from collections.abc import Iterable
from functools import cache
from statistics import pstdev
from typing import Any

from PIL import Image

from chat.documents import marks, tiles
from chat.documents.common import document
from chat.documents.layout import Piece, Typesetter

THREADS = 2  # Each reserves address space, of which a reader has only so much.


def read(data: bytes) -> dict[str, Any]:
    """Read a picture that the site has stored."""
    text = text_in(tiles.of(Image.open(io.BytesIO(data))))
    return document([text and f"{marks.RECOGNISED}\n{text}"], has_pages=False)


@cache
def _engine() -> Any:
    # ONNX Runtime reports to Microsoft from the moment that it is loaded, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import cv2
    from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": THREADS}
    return RapidOCR(params={"Global.log_level": "critical", **threads})


def text_in(parts: Iterable[Image.Image]) -> str:
    """Read the parts of one picture, from the top. Each overlaps the one before."""
    parts = list(parts)
    pieces = []
    for number, part in enumerate(parts):
        first = tiles.OVERLAP / 2 if number else 0
        last = part.height - tiles.OVERLAP / 2 if number + 1 < len(parts) else math.inf
        for piece in _pieces(part):
            if first <= -piece.middle < last:
                piece.middle -= number * tiles.STEP
                pieces.append(piece)
    return Typesetter().set(pieces)


def _pieces(picture: Image.Image, *, is_turned: bool = False) -> list[Piece]:
    found = _engine()(picture.convert("RGB"))
    if not found.txts:
        return []
    if sum(map(_is_level, found.boxes)) < len(found.boxes) / 2 and not is_turned:
        turned = [_pieces(picture.rotate(way, expand=True), is_turned=True) for way in (90, -90)]
        return min(turned, key=_raggedness)
    return [
        Piece(text, box[:, 0].min(), box[:, 0].max(), -box[:, 1].mean(), box[3, 1] - box[0, 1])
        for text, box in zip(found.txts, found.boxes, strict=True)
    ]


def _raggedness(pieces: list[Piece]) -> float:
    """Lines are read whichever way up they are. The right way, they begin at the same margin."""
    return pstdev(float(piece.left) for piece in pieces) if pieces else math.inf


def _is_level(corners: Any) -> bool:
    width, height = corners.max(axis=0) - corners.min(axis=0)
    return bool(2 * width > height)
