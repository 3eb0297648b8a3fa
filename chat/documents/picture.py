"""Makes a smaller copy of a picture, with nothing in it but the pixels."""

import base64
import io
from typing import Any

from PIL import Image, ImageOps

from chat.documents import limits
from chat.documents.limits import Unreadable

LONGEST_SIDE = 1568  # pixels; the models shrink anything larger themselves
LARGEST_PNG = 1_000_000  # bytes
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"]


def read(data: bytes) -> dict[str, Any]:
    Image.MAX_IMAGE_PIXELS = None  # The check below has a message of its own.
    original = Image.open(io.BytesIO(data), formats=FORMATS)
    if original.width * original.height > limits.PIXELS:
        raise Unreadable("pixels")
    original.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(original).convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    # A new image has none of the old one's metadata, and so not the place where it was taken.
    bare = Image.new("RGB", upright.size, "white")
    bare.paste(upright, mask=upright)
    # PNG keeps the text of a screenshot sharp.
    if original.format in {"PNG", "GIF", "BMP"} and len(png := _saved(bare, "PNG")) <= LARGEST_PNG:
        return _answer("image/png", png)
    return _answer("image/jpeg", _saved(bare, "JPEG", quality=85))


def _saved(picture: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def _answer(media_type: str, data: bytes) -> dict[str, Any]:
    return {"media_type": media_type, "data": base64.b64encode(data).decode()}
