"""Reads a PDF page by page: its text, its form's values, its comments, and the text of a scan."""

import time
from typing import Any

import pypdfium2 as pdfium

from chat.documents import limits, marks, recognition
from chat.documents.common import document, within_length
from chat.documents.layout import Typesetter
from chat.documents.limits import Unreadable
from chat.documents.pdf import annotations, letters

STAMP = 300  # characters; a scanner or a court may print a line on each page
SCAN_SHARE = 1 / 4  # of a page, which pictures must cover for it to be taken for a scan
LOGO_SHARE = 1 / 20
OUTLINES = 50  # A page with no text and so many shapes may have its letters drawn.
SCAN_PIXELS = 2000  # on a page's longer side
SPARE_SECONDS = 15  # of the time limit, in which no further page is begun

_LOCKED = {pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY}


def read(data: bytes) -> dict[str, Any]:
    deadline = time.monotonic() + limits.SECONDS - SPARE_SECONDS
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        raise Unreadable("locked" if error.err_code in _LOCKED else "broken") from None
    if len(pdf) > limits.PAGES:
        raise Unreadable("pages")
    pdf.init_forms()
    typesetter = Typesetter()
    scans: list[int] = []
    pages = list(within_length(_text_of(pdf, n, typesetter, scans) for n in range(len(pdf))))
    for number in scans:
        if time.monotonic() > deadline:
            pages[number] = f"{pages[number]}\n{marks.NO_TIME}"
        else:
            pages[number] = _recognised(pdf[number], pages[number])
    if scans and not any(page.replace(marks.PICTURE, "").strip() for page in pages):
        raise Unreadable("scanned")
    return document(pages, has_pages=True)


def _text_of(pdf: pdfium.PdfDocument, number: int, typesetter: Typesetter, scans: list[int]) -> str:
    """Set a page's own text. If the page seems to be a scan, add its number to `scans`."""
    page = pdf[number]
    pieces, turn = letters.pieces_of(page)
    fields, comments = annotations.of(page, turn)
    text = typesetter.set(pieces + fields)
    covered = _share_of_pictures(page)
    is_drawn = not text and pdfium.raw.FPDFPage_CountObjects(page) > OUTLINES
    if is_drawn or (covered > SCAN_SHARE and len(text) < STAMP):
        scans.append(number)
    elif covered > LOGO_SHARE:
        comments.append(marks.PICTURE)
    page.close()
    return "\n".join([text, *comments]).strip()


def _share_of_pictures(page: pdfium.PdfPage) -> float:
    width, height = page.get_size()
    bounds = (one.get_bounds() for one in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return float(area / max(width * height, 1))


def _recognised(page: pdfium.PdfPage, own: str) -> str:
    """Add what is recognised on a page to its `own` text, which is exact and so is kept."""
    picture = page.render(scale=SCAN_PIXELS / max(page.get_size())).to_pil()
    page.close()
    known = "".join(own.split())
    lines = recognition.text_in([picture]).splitlines()
    news = [line for line in lines if "".join(line.split()) not in known]
    return "\n".join([own, marks.RECOGNISED, *news] if news else [own, marks.PICTURE])
