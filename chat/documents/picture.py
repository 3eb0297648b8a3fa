"""Makes a smaller copy of a picture, with nothing in it but the pixels."""

import base64
import io
from typing import Any

from PIL import Image, ImageOps

from chat.documents import limits, tiles
from chat.documents.limits import Unreadable

LARGEST_PNG = 1_000_000  # bytes, for each tile
TALL = 2.4  # times its width; a phone's screen is less, and is still legible as one tile
NARROWEST = 600  # pixels, below which a shrunken screenshot cannot be read
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF"]


def read(data: bytes) -> dict[str, Any]:
    Image.MAX_IMAGE_PIXELS = None  # `_page` has a message of its own.
    original = Image.open(io.BytesIO(data), formats=FORMATS)
    # The frames of any other format are an animation, or the same photograph again.
    count = getattr(original, "n_frames", 1) if original.format == "TIFF" else 1
    if count > limits.TILES:
        raise Unreadable("tall")
    bare = _stacked([_page(original, number) for number in range(count)])
    parts = tiles.count(bare.height)
    if parts > limits.TILES:
        raise Unreadable("tall")
    # PNG keeps the text of a screenshot sharp.
    is_drawn = original.format in {"PNG", "GIF", "BMP"} or count > 1
    if is_drawn and len(png := tiles.saved(bare, "PNG")) <= LARGEST_PNG * parts:
        return _answer("image/png", png, parts)
    return _answer("image/jpeg", tiles.saved(bare, "JPEG"), parts)


def _page(original: Image.Image, number: int) -> Image.Image:
    original.seek(number)
    if original.width * original.height > limits.PIXELS:
        raise Unreadable("pixels")
    original.draft("RGB", (tiles.SIDE, tiles.SIDE))
    page = _in_eight_bits(ImageOps.exif_transpose(original)).convert("RGBA")
    width = page.width
    # A stored picture comes again with an import, and its pages are then one tall strip.
    is_tall = page.height > TALL * width or (width == tiles.SIDE and page.height > width)
    page.thumbnail((tiles.SIDE, tiles.TALLEST if is_tall else tiles.SIDE))
    if is_tall and page.width < min(width, NARROWEST):
        raise Unreadable("tall")
    return page


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """Scale deep greys down. Converting them would make white of all above 255."""
    if not picture.mode.startswith(("I", "F")):
        return picture
    deep = picture.convert("F")
    brightest: Any = deep.getextrema()[1]
    return deep.point(lambda value: value * (255 / (brightest or 1))).convert("L")


def _stacked(pages: list[Image.Image]) -> Image.Image:
    """Copy pages to a new image, which has no metadata, and so not the place where it was taken."""
    width = pages[0].width if len(pages) == 1 else tiles.SIDE
    bare = Image.new("RGB", (width, sum(page.height for page in pages)), "white")
    top = 0
    for page in pages:
        bare.paste(page, (0, top), mask=page)
        top += page.height
    return bare


def _answer(media_type: str, data: bytes, parts: int) -> dict[str, Any]:
    return {"media_type": media_type, "data": base64.b64encode(data).decode(), "tiles": parts}
