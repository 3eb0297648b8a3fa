"""Reads a Word document: its text, tables, text boxes, charts, headers, notes and comments."""

import re
from typing import Any

from docling.backend.msword_backend import MsWordDocumentBackend
from docling.datamodel.base_models import InputFormat
from docling_core.types.doc.common.content_layer import ContentLayer

from chat.documents import office
from chat.documents.common import document
from chat.documents.word.spelling_out import spell_out

_NOTE = re.compile(r"\[(?:foot|end)note \d+\]")


def read(data: bytes) -> dict[str, Any]:
    backend = office.opened(data, InputFormat.DOCX, MsWordDocumentBackend)
    backend.docx_to_pdf_converter_init = True  # Or it would have LibreOffice draw the shapes.
    spell_out(backend.docx_obj)
    converted = backend.convert()
    body: list[str] = []
    beside: list[str] = []
    for item in (child.resolve(converted) for child in converted.body.children):
        if item.content_layer != ContentLayer.NOTES:  # The comments are in the text by now.
            lines = body if item.content_layer == ContentLayer.BODY else beside
            lines += filter(None, office.lines_of(item, converted))
    pages = "\n".join(body).split(office.PAGE_END)
    page_of = {mark: n for n, page in enumerate(pages) for mark in _NOTE.findall(page)}
    for line in dict.fromkeys(beside):
        mark = _NOTE.match(line)
        pages[page_of.get(mark[0], -1) if mark else -1] += "\n\n" + line.replace(
            office.PAGE_END, ""
        )
    return document(pages, has_pages=len(pages) > 1)
