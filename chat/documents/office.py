"""What the readers of Word and PowerPoint share. Both are built on Docling's."""

from collections.abc import Iterator
from typing import Any

from docling.backend.docx.latex.omml import oMath2Latex
from docling.datamodel.base_models import InputFormat
from docling.datamodel.document import InputDocument
from docling_core.types.doc import (  # type: ignore[attr-defined]
    ContentLayer,
    DoclingDocument,
    FormulaItem,
    InlineGroup,
    ListItem,
    NodeItem,
    PictureItem,
    RichTableCell,
    TableCell,
    TableData,
    TableItem,
    TextItem,
)
from lxml import etree

from chat.documents import charts, marks
from chat.documents.common import continued, office_file, rows

PAGE_END = "\ufdd0"  # This is no character, so no document has it.

_RELATIONS = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


def opened(data: bytes, kind: InputFormat, backend: Any) -> Any:
    """Return Docling's backend, whose document may still be changed before it is converted."""
    return InputDocument(office_file(data), kind, backend, filename=f"file.{kind.value}")._backend


def lines_of(item: NodeItem, document: DoclingDocument) -> Iterator[str]:
    """Yield the text of an item, and of all that is in it."""
    children = [child.resolve(document) for child in item.children]
    if isinstance(item, TableItem):
        yield _table(item.data, document)
        return
    if isinstance(item, InlineGroup):
        yield " ".join(line for child in children for line in lines_of(child, document))
        return
    if isinstance(item, PictureItem):
        yield marks.PICTURE
    elif isinstance(item, FormulaItem):
        yield marks.formula(item.text)
    elif isinstance(item, TextItem):
        marker = (item.marker or "-") if isinstance(item, ListItem) else ""
        yield _in_its_layer(f"{marker} {item.text}".strip(), item.content_layer)
    for child in children:
        yield from lines_of(child, document)


def _in_its_layer(text: str, layer: ContentLayer) -> str:
    label = {ContentLayer.NOTES: "note", ContentLayer.INVISIBLE: "hidden"}.get(layer)
    return marks.labelled(label, text) if label else text


def _table(table: TableData, document: DoclingDocument) -> str:
    lines = []
    for number, cells in enumerate(table.grid):
        texts = [_cell(cell, number, place, document) for place, cell in enumerate(cells)]
        # Each cell of a row notes the same break.
        breaks = max((text.count(PAGE_END) for text in texts), default=0)
        lines.append(PAGE_END * breaks + rows([[text.replace(PAGE_END, "") for text in texts]]))
    return "\n".join(filter(None, lines))


def _cell(cell: TableCell, row: int, column: int, document: DoclingDocument) -> str:
    text = cell.text
    if isinstance(cell, RichTableCell):
        parts = "\n".join(lines_of(cell.ref.resolve(document), document))
        lines = (line.split(" | ") for line in parts.splitlines() if line.strip())
        # A line has several cells if it is of a table inside this one.
        text = "; ".join(", ".join(one.strip() or "[empty]" for one in line) for line in lines)
    if (row, column) == (cell.start_row_offset_idx, cell.start_col_offset_idx):
        return text
    return continued(text.replace(PAGE_END, ""))


def equation(element: Any) -> str:
    for deleted in element.findall(".//{*}del"):
        deleted.getparent().remove(deleted)
    etree.strip_tags(element, "{*}ins")
    return marks.formula(str(oMath2Latex(element)))


def chart(drawing: Any, part: Any) -> str:
    link = drawing.find(".//{*}chart")
    if link is None:
        return ""
    return charts.text_of(part.rels[link.get(f"{_RELATIONS}id")].target_part.blob)


def diagram(drawing: Any, part: Any) -> str:
    """Return the words of a drawing that is SmartArt, which Docling passes over."""
    link = drawing.find(".//{*}relIds")
    if link is None:
        return ""
    blob = part.rels[link.get(f"{_RELATIONS}dm")].target_part.blob
    data = etree.fromstring(blob, etree.XMLParser(resolve_entities=False))
    texts = ("".join(one.itertext()).strip() for one in data.iterfind(".//{*}t/{*}p"))
    return marks.labelled("Diagram", "; ".join(filter(None, texts))) or marks.PICTURE
