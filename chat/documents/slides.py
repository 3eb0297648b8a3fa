"""Reads a PowerPoint file slide by slide, with its tables, charts, notes and comments."""

from collections.abc import Iterator
from typing import Any

from docling.backend.mspowerpoint_backend import MsPowerpointDocumentBackend
from docling.datamodel.base_models import InputFormat
from lxml import etree
from pptx.oxml.ns import qn

from chat.documents import limits, marks, office, symbols
from chat.documents.common import document


def read(data: bytes) -> dict[str, Any]:
    backend = office.opened(data, InputFormat.PPTX, MsPowerpointDocumentBackend)
    backend.pptx_to_pdf_converter_init = True  # Or it would have LibreOffice draw some pictures.
    slides = list(backend.pptx_obj.slides)
    if len(slides) > limits.PAGES:
        raise limits.Unreadable("pages")
    frames = [list(_take_frames(slide)) for slide in slides]
    for slide in slides:
        _spell_out(slide.element)
        if slide.has_notes_slide:
            _spell_out(slide.notes_slide.element)
    converted = backend.convert()
    groups = {group.name: group for group in converted.groups}
    pages = [
        [*office.lines_of(groups[f"slide-{number}"], converted), *passed_over]
        for number, passed_over in enumerate(frames)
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


def _spell_out(slide: Any) -> None:
    """Write into a slide's runs what Docling would lose."""
    for run in slide.iterfind(".//{*}r[{*}rPr][{*}t]"):
        if run.tag == qn("a:r"):
            run.find("{*}t").text = _as_shown(run.findtext("{*}t"), run.find("{*}rPr"))
    for sign in [*slide.iterfind(".//{*}p/{*}br"), *slide.iterfind(".//{*}p/{*}m")]:
        formulas = " ".join(map(office.equation, sign.findall(".//{*}oMath")))
        run = sign.makeelement(qn("a:r"))
        etree.SubElement(run, qn("a:t")).text = f" {formulas} " if formulas else "\n"
        sign.getparent().replace(sign, run)
    # A shape with an equation comes with a picture of itself, for older programs.
    for versions in slide.findall(".//{*}AlternateContent"):
        for shape in versions.findall("{*}Choice/{*}sp"):
            versions.addprevious(shape)


def _take_frames(slide: Any) -> Iterator[str]:
    """Take the charts, diagrams and embedded objects out of a slide, and yield their text."""
    for frame in list(slide.element.iter("{*}graphicFrame")):
        text = office.chart(frame, slide.part) or office.diagram(frame, slide.part)
        if text or frame.find(".//{*}oleObj") is not None:
            frame.getparent().remove(frame)
            yield text or marks.OBJECT
