"""Reads what lies over a page: the values of a form, and comments."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chat.documents import marks
from chat.documents.layout import Piece
from chat.documents.pdf.letters import corners_of

LINE = 14  # points; a taller field begins at its top

_BOXES = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_SILENT = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def of(page: pdfium.PdfPage, turn: complex) -> tuple[list[Piece], list[str]]:
    """Return the fields and typed text, each in its place, and apart from them the comments."""
    pieces = []
    comments = []
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        entry = partial(raw.FPDFAnnot_GetStringValue, annotation)
        text = _string(partial(entry, b"Contents"))
        if kind == raw.FPDF_ANNOT_WIDGET:
            text = _value(page.formenv, annotation, _string(partial(entry, b"V")))
        if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            text = marks.labelled("hidden", text)
        if kind in {raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
            pieces += [_placed(text, annotation, turn)] if text else []
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            comments.append(marks.labelled("struck out", _beneath(page, annotation)))
        if text and kind not in {*_SILENT, raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT}:
            comments.append(marks.comment(_string(partial(entry, b"T")), text))
        raw.FPDFPage_CloseAnnot(annotation)
    return pieces, comments


def _value(form: Any, field: Any, own: str) -> str:
    """Return what a field shows. One that the file's form does not list has only its `own`."""
    if not form:
        return own
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _BOXES:
        return marks.check_box(raw.FPDFAnnot_IsChecked(form, field))
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    value = _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, field)) or own
    for option in range(raw.FPDFAnnot_GetOptionCount(form, field)):
        if raw.FPDFAnnot_IsOptionSelected(form, field, option):
            return _string(partial(raw.FPDFAnnot_GetOptionLabel, form, field, option))
    return value


def _area(annotation: Any) -> Any:
    area = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, area)
    return area


def _placed(text: str, annotation: Any, turn: complex) -> Piece:
    start, end = corners_of(_area(annotation), turn)
    is_tall = end.imag - start.imag > 2 * LINE
    middle = end.imag - LINE / 2 if is_tall else (start.imag + end.imag) / 2
    return Piece(text, start.real, end.real, middle, LINE, is_a_field=True)


def _beneath(page: pdfium.PdfPage, annotation: Any) -> str:
    area = _area(annotation)
    text = page.get_textpage().get_text_bounded(area.left, area.bottom, area.right, area.top)
    return " ".join(text.split())


def _string(fill: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), len(buffer))
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
