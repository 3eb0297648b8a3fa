"""Cuts a tall picture into parts, since a model would shrink it until nothing could be read."""

import io
import math

from PIL import Image

from chat.documents import limits

SIDE = 1568  # pixels; the models shrink anything larger themselves
OVERLAP = 96  # pixels, so that each line of text is whole in some part
STEP = SIDE - OVERLAP
TALLEST = limits.TILES * STEP + OVERLAP


def count(height: int) -> int:
    return max(math.ceil((height - OVERLAP) / STEP), 1)


def of(picture: Image.Image) -> list[Image.Image]:
    tops = range(0, count(picture.height) * STEP, STEP)
    return [picture.crop((0, top, picture.width, min(top + SIDE, picture.height))) for top in tops]


def encoded(data: bytes) -> list[bytes]:
    """Cut a picture that the site has stored, and keep its format."""
    picture = Image.open(io.BytesIO(data))
    if count(picture.height) == 1:
        return [data]
    return [saved(part, picture.format or "PNG") for part in of(picture)]


def saved(picture: Image.Image, format: str) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, quality=85)
    return file.getvalue()
