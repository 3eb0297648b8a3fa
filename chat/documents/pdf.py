"""Reads a PDF's text, page by page."""

import re
from typing import Any

import pypdfium2 as pdfium

from chat.documents import limits
from chat.documents.common import document, within_length
from chat.documents.limits import Unreadable

SHORTEST_COLUMN = 30  # bytes
FULL_LINE = 0.7  # of the page's longest
STAMP = 40  # characters; a scanner may print its name or a number on each page
SCAN = "[This page is a picture, and was not read.]"

_LOCKED = {pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY}
_SOFT_HYPHEN = re.compile("[\x02\ufffe]\\s*")  # It is how PDFium marks a word that was divided.
_LIST_ITEM = re.compile(r"[-•*▪●]|\(?\d{1,3}[.)、]\D")


def read(data: bytes) -> dict[str, Any]:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        raise Unreadable("locked" if error.err_code in _LOCKED else "broken") from None
    if len(pdf) > limits.PAGES:
        raise Unreadable("pages")
    pages = list(within_length(_text_of(page) for page in pdf))
    if any(pages) and all(not page or page.endswith(SCAN) for page in pages):
        raise Unreadable("scanned")
    return document(pages, has_pages=True)


def _text_of(page: pdfium.PdfPage) -> str:
    text = _unwrapped(_SOFT_HYPHEN.sub("", page.get_textpage().get_text_range()))
    if len(text) < STAMP and _is_a_picture(page):
        text = f"{text}\n{SCAN}"
    page.close()
    return text.strip()


def _is_a_picture(page: pdfium.PdfPage) -> bool:
    width, height = page.get_size()
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        if (right - left) * (top - bottom) > width * height / 4:
            return True
    return False


def _unwrapped(text: str) -> str:
    """Join the lines of each paragraph, so that search and forgetting see whole sentences."""
    lines = [line.strip() for line in text.splitlines()]
    longest = max((len(line.encode()) for line in lines), default=0)
    full = max(longest * FULL_LINE, SHORTEST_COLUMN)
    parts = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_open = line[-1:].isalpha() or line.endswith((",", "，", "、"))
        goes_on = (is_open or following[:1].islower()) and not _LIST_ITEM.match(following)
        if not (len(line.encode()) >= full and goes_on and following):
            gap = "\n"
        elif line[-1] >= "\u2e80":  # Chinese and Japanese have no spaces.
            gap = ""
        else:
            gap = " "
        parts.append(line + gap)
    return "".join(parts).strip()
