"""Reads a workbook: each sheet's name, and then a line for each row, as its cells show."""

from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.comments.comment_sheet import CommentSheet
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils import coordinate_to_tuple
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.functions import fromstring

from chat.documents import charts, limits, marks, number_formats
from chat.documents.common import continued, document, office_file, row, within_length

_TRUE = {"1", "true"}
# These built-in formats follow the reader's region, so they are shown in the one plain order.
_REGIONAL = {
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    **dict.fromkeys([*range(32, 36), 55, 56], "hh:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
}

Cells = dict[int, dict[int, str]]  # by row, and then by column


class _Parser(WorkSheetParser):
    """It is what streams a read-only sheet, and it also sees what is hidden and merged."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        # A program that writes a formula stores no result for it, so then the formula is given.
        is_blank = cell["value"] is None and element.get("t") != "str"
        if is_blank and element.find(FORMULA_TAG) is not None:
            formula = self.parse_formula(element)
            cell["value"] = getattr(formula, "text", formula)
        return cell


def read(data: bytes) -> dict[str, Any]:
    book = openpyxl.load_workbook(office_file(data), read_only=True, rich_text=True)
    sheets = []
    for sheet in book.worksheets:
        if lines := list(within_length(filter(None, _lines(sheet)))):
            name = sheet.title if sheet.sheet_state == "visible" else f"{sheet.title} [hidden]"
            sheets.append("\n".join([name, *lines]))
    sheets += [f"{sheet.title}\n[Chart]" for sheet in book.chartsheets]
    return document(sheets, has_pages=False)


def _lines(sheet: Any) -> Iterator[str]:
    with sheet._get_source() as source:
        parser: Any = _Parser(source, sheet._shared_strings, data_only=True, rich_text=True)
        cells = _cells(sheet, parser)
    for area in parser.merged_cells.mergeCell if parser.merged_cells else []:
        _fill_downwards(cells, area)
    beside = list(_parts_beside(sheet.parent._archive, sheet._worksheet_path))
    for (number, column), note in _notes(beside):
        texts = cells.setdefault(number, {})
        texts[column] = f"{texts.get(column, '')} {note}"
    hidden = {
        column
        for one in parser.column_dimensions.values()
        if one.get("hidden") in _TRUE
        for column in range(int(one["min"]), int(one["max"]) + 1)
    }
    for number, texts in sorted(cells.items()):
        for column in hidden & texts.keys():
            texts[column] = marks.labelled("hidden", texts[column])
        line = row(texts.get(column, "") for column in range(1, max(texts) + 1))
        is_hidden = parser.row_dimensions.get(str(number), {}).get("hidden") in _TRUE
        yield f"{line} [hidden row]" if is_hidden else line
    yield from _drawings(beside)


def _cells(sheet: Any, parser: Any) -> Cells:
    cells: Cells = {}
    length = 0
    for number, found in parser.parse():
        filled = (ReadOnlyCell(sheet, **cell) for cell in found if cell["value"] is not None)
        if texts := {cell.column: _shown(cell) for cell in filled}:
            cells[number] = texts
        length += sum(map(len, texts.values()))
        if length > limits.CHARACTERS:
            raise limits.Unreadable("long")
    return cells


def _shown(cell: Any) -> str:
    if isinstance(cell.value, CellRichText):
        return "".join(
            _in_style(part.text, part.font) if isinstance(part, TextBlock) else part
            for part in cell.value
        )
    return _in_style(_formatted(cell), cell.font)


def _in_style(text: str, font: Any) -> str:
    if font.vertAlign in {"superscript", "subscript"}:
        text = marks.raised(text) if font.vertAlign == "superscript" else marks.lowered(text)
    return marks.labelled("struck out", text) if font.strike else text


def _formatted(cell: Any) -> str:
    code = _REGIONAL.get(cell.style_array.numFmtId) or cell.number_format
    is_from_1904 = cell.parent.parent.epoch == CALENDAR_MAC_1904
    return number_formats.shown(cell.value, code, date1904=is_from_1904)


def _fill_downwards(cells: Cells, area: Any) -> None:
    """Name a merged cell in each of its rows, since a row may be read without those above it."""
    text = cells.get(area.min_row, {}).get(area.min_col)
    for number in range(area.min_row + 1, min(area.max_row, area.min_row + len(cells)) + 1):
        if text and number in cells:
            cells[number][area.min_col] = continued(text)


def _parts_beside(archive: Any, part: str) -> Iterator[tuple[str, Any]]:
    path = get_rels_path(part)
    for link in get_dependents(archive, path) if path in archive.namelist() else []:
        kind = link.Type.rpartition("/")[2]
        if kind in {"comments", "drawing", "chart"}:
            yield kind, archive.read(link.target)
        if kind == "drawing" and "/drawings/" not in part:
            yield from _parts_beside(archive, link.target)


def _notes(parts: list[tuple[str, Any]]) -> Iterator[tuple[tuple[int, int], str]]:
    for root in (fromstring(xml) for kind, xml in parts if kind == "comments"):
        notes: Any = CommentSheet.from_tree(root)
        for place, note in notes.comments:
            # In a thread of comments, the author is only an id.
            author = "" if (note.author or "").startswith("tc=") else note.author
            yield coordinate_to_tuple(place), marks.comment(author, note.text)


def _drawings(parts: list[tuple[str, Any]]) -> Iterator[str]:
    for root in (fromstring(xml) for kind, xml in parts if kind == "drawing"):
        for box in root.iterfind(".//{*}txBody"):
            lines = ("".join(line.itertext()) for line in box.iterfind("{*}p"))
            yield marks.labelled("Text box", " ".join(lines))
        yield from [marks.PICTURE] * len(root.findall(".//{*}pic"))
    yield from (charts.text_of(xml) for kind, xml in parts if kind == "chart")
