"""Recognises English and Chinese text in pictures, by the models that come with RapidOCR."""

import io
import math
import os
from collections.abc import Iterable
from functools import cache
from statistics import fmean
from typing import Any

from PIL import Image

from chat.documents import marks, tiles
from chat.documents.common import document
from chat.documents.layout import Piece, Typesetter

THREADS = 2  # Each reserves address space, of which a reader has only so much.
SURE = 0.9  # Text that is upside down is read with less.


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
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, **threads})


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


def _pieces(picture: Image.Image) -> list[Piece]:
    found = _upright(picture.convert("RGB"))
    if not found.txts:
        return []
    corners = found.boxes[..., 0] + 1j * found.boxes[..., 1]
    slope = (corners[:, 1] - corners[:, 0]).sum()  # Long lines tell it best.
    corners *= abs(slope) / slope
    return [
        Piece(text, box.real.min(), box.real.max(), -box.imag.mean(), (box[3] - box[0]).imag)
        for text, box in zip(found.txts, corners, strict=True)
    ]


def _upright(picture: Image.Image) -> Any:
    """Read a picture whichever way up it makes most sense."""
    first = _engine()(picture)
    if not first.txts:
        return first
    if sum(map(_is_level, first.boxes)) < len(first.boxes) / 2:
        return max((_engine()(picture.rotate(way, expand=True)) for way in (90, -90)), key=_sense)
    if fmean(first.scores) >= SURE:
        return first
    return max(first, _engine()(picture.rotate(180)), key=_sense)


def _sense(found: Any) -> float:
    lines = zip(found.txts or [], found.scores or [], strict=True)
    return float(sum(len(text) * score for text, score in lines if score >= SURE))


def _is_level(corners: Any) -> bool:
    width, height = corners.max(axis=0) - corners.min(axis=0)
    return bool(2 * width > height)
