"""Finds the formatting that holds for a paragraph or a run, through the styles that it has."""

from collections.abc import Iterator
from typing import Any

from docx.oxml.ns import qn

VALUE = qn("w:val")


def value_of(element: Any, name: str, default: str = "") -> str:
    child = None if element is None else element.find(qn(name))
    return default if child is None else str(child.get(VALUE, default))


class Styles:
    def __init__(self, definitions: Any) -> None:
        self._by_id = {one.get(qn("w:styleId")): one for one in definitions.iter(qn("w:style"))}

    def chain(self, style_id: str) -> Iterator[Any]:
        seen = set()
        while style_id in self._by_id and style_id not in seen:
            seen.add(style_id)
            yield self._by_id[style_id]
            style_id = value_of(self._by_id[style_id], "w:basedOn")

    def of_a_paragraph(self, paragraph: Any) -> list[Any]:
        """List the paragraph and its styles, the one that has the last word first."""
        return [paragraph, *self.chain(value_of(paragraph.find(qn("w:pPr")), "w:pStyle"))]

    def of_a_run(self, run: Any, paragraph: Any) -> dict[str, Any]:
        """Return a run's properties by their names."""
        own = self.chain(value_of(run.find(qn("w:rPr")), "w:rStyle"))
        holders = [run, *own, *self.of_a_paragraph(paragraph)[1:]]
        return {
            setting.tag.rpartition("}")[2]: setting
            for holder in reversed(holders)
            for setting in holder.iterfind(f"{qn('w:rPr')}/*")
        }
