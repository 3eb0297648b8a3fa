"""Reads a workbook: each sheet's name, and then a line for each row."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl

from chat.documents.common import document, office_file, row, within_length


def read(data: bytes) -> dict[str, Any]:
    values = openpyxl.load_workbook(office_file(data), read_only=True, data_only=True)
    # A program that writes a formula stores no result for it, so then the formula is given.
    formulas = openpyxl.load_workbook(office_file(data), read_only=True)
    sheets = []
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        if rows := list(within_length(filter(None, _rows(sheet, written)))):
            sheets.append("\n".join([sheet.title, *rows]))
    return document(sheets, has_pages=False)


def _rows(sheet: Any, written: Any) -> Iterator[str]:
    # Some programs state a wrong size, and the rows outside it would be left out.
    sheet.reset_dimensions()
    written.reset_dimensions()
    for cells, formulas in zip(sheet.rows, written.values, strict=True):
        yield row(_shown(cell, formula) for cell, formula in zip(cells, formulas, strict=True))


def _shown(cell: Any, formula: object) -> str:
    value = cell.value
    if value is None:
        has_no_result = isinstance(formula, str) and cell.data_type != "str"
        return str(formula) if has_no_result else ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and "%" in cell.number_format:
        return f"{value * 100:.15g}%"
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value)
