"""Reads a PowerPoint file slide by slide, with its tables, charts, notes and comments."""

from typing import Any

from docling.backend.mspowerpoint_backend import MsPowerpointDocumentBackend
from docling.datamodel.base_models import InputFormat

from chat.documents import limits, marks, office, symbols
from chat.documents.common import document


def read(data: bytes) -> dict[str, Any]:
    backend = office.opened(data, InputFormat.PPTX, MsPowerpointDocumentBackend)
    backend.pptx_to_pdf_converter_init = True  # Or it would have LibreOffice draw some pictures.
    slides = list(backend.pptx_obj.slides)
    if len(slides) > limits.PAGES:
        raise limits.Unreadable("pages")
    for slide in slides:
        for run in slide.element.iterfind(".//{*}r[{*}rPr][{*}t]"):
            run.find("{*}t").text = _as_shown(run.findtext("{*}t"), run.find("{*}rPr"))
    converted = backend.convert()
    groups = {group.name: group for group in converted.groups}
    pages = [
        [*office.lines_of(groups[f"slide-{number}"], converted), *_passed_over(slide)]
        for number, slide in enumerate(slides)
    ]
    return document(("\n".join(filter(None, lines)) for lines in pages), has_pages=True)


def _as_shown(text: str, style: Any) -> str:
    if (font := style.find("{*}latin")) is not None:
        text = symbols.in_font(text, font.get("typeface"))
    if height := float(style.get("baseline", "0").rstrip("%")):
        text = marks.raised(text) if height > 0 else marks.lowered(text)
    if style.get("strike", "noStrike") != "noStrike":
        text = marks.labelled("struck out", text)
    return text


def _passed_over(slide: Any) -> list[str]:
    return [
        office.diagram(frame, slide.part) or marks.OBJECT * (frame.find(".//{*}oleObj") is not None)
        for frame in slide.element.iter("{*}graphicFrame")
    ]
