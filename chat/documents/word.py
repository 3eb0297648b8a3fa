"""Reads a Word document's text, with its tables, text boxes, headers and notes."""

from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from chat.documents.common import document, office_file, row

PAGE_END = "\f"

_MARKS = {
    qn("w:tab"): "\t",
    qn("w:br"): "\n",
    qn("w:cr"): "\n",
    qn("w:noBreakHyphen"): "-",
    # A document has no pages until it is laid out. This is where Word last began one.
    qn("w:lastRenderedPageBreak"): PAGE_END,
}
_TEXTS = {qn("w:t"), qn("m:t")}
# These hold formatting, text that was deleted or moved away, and a second copy of each text box.
_SKIPPED = ("}pPr", "}del", "}moveFrom", "}Fallback")
_BESIDE_THE_BODY = ("/header", "/footer", "/footnotes", "/endnotes")


def read(data: bytes) -> dict[str, Any]:
    file = docx.Document(office_file(data))
    parts = [one.target_part for one in file.part.rels.values() if _is_beside(one.reltype)]
    others = dict.fromkeys(_text(parse_xml(part.blob)).strip() for part in parts)
    pages = "\n".join([_text(file.element.body), *others]).split(PAGE_END)
    return document(pages, has_pages=len(pages) > 1)


def _is_beside(relation: str) -> bool:
    return relation.endswith(_BESIDE_THE_BODY)


def _text(element: Any) -> str:
    """Walk the XML, since python-docx's paragraphs leave out tracked insertions and form fields."""
    return "".join(_pieces(element))


def _pieces(element: Any) -> Iterator[str]:
    if str(element.tag).endswith(_SKIPPED):
        return
    if element.tag in _TEXTS:
        yield element.text or ""
    elif element.tag in _MARKS:
        yield _MARKS[element.tag]
    elif element.tag == qn("w:tr"):
        cells = [_text(cell) for cell in element if not str(cell.tag).endswith(("Pr", "PrEx"))]
        # Each cell of a row notes the same break.
        yield PAGE_END * max((cell.count(PAGE_END) for cell in cells), default=0)
        yield row(cells) + "\n"
    else:
        for child in element:
            yield from _pieces(child)
        if element.tag == qn("w:p"):
            yield "\n"
