"""Counts a document's numbered paragraphs as Word does.

Docling counts headings apart from clauses, starts them at 1, and numbers nothing in a table.
"""

import re
from collections import defaultdict
from typing import Any

from docling.backend.msword_backend import _format_enum_counter
from docx.oxml.ns import qn

from chat.documents.word.styles import Styles, value_of

LARGEST = 32767  # A number in letters grows with its value.


class Numbering:
    def __init__(self, definitions: Any, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by(definitions, "w:num", "w:numId")
        self._patterns = _by(definitions, "w:abstractNum", "w:abstractNumId")
        # Lists of one pattern go on from each other, unless one says that it starts again.
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[Any, int]] = set()

    def next_label(self, paragraph: Any) -> str:
        """Count a paragraph, and return what stands before it, such as "2.1" or "(b)"."""
        holders = self._styles.of_a_paragraph(paragraph)
        settings = [one.find(f"{qn('w:pPr')}/{qn('w:numPr')}") for one in holders]
        own = self._lists.get(_first(settings, "w:numId"))
        pattern = self._pattern_of(own)
        if pattern is None:
            return ""
        overrides = _by(own, "w:lvlOverride", "w:ilvl")
        levels = _by(pattern, "w:lvl", "w:ilvl") | _by(own, "w:lvl", "w:ilvl")
        depth = _first(settings, "w:ilvl") or _tied_to_a_style(levels, holders)
        if depth not in levels:
            return ""
        counts = self._counts[pattern]
        restart = value_of(overrides.get(depth), "w:startOverride")
        if restart and (own, int(depth)) not in self._begun:
            self._begun.add((own, int(depth)))
            counts[int(depth)] = int(restart) - 1
        _advance(counts, int(depth), levels)
        return _label(levels, depth, counts)

    def _pattern_of(self, own: Any) -> Any:
        pattern = self._patterns.get(value_of(own, "w:abstractNumId"))
        if link := value_of(pattern, "w:numStyleLink"):
            linked = (
                one for one in self._patterns.values() if value_of(one, "w:styleLink") == link
            )
            return next(linked, None)
        return pattern


def _by(parent: Any, name: str, key: str) -> dict[str, Any]:
    return {} if parent is None else {one.get(qn(key)): one for one in parent.iter(qn(name))}


def _first(settings: list[Any], name: str) -> str:
    return next(filter(None, (value_of(one, name) for one in settings)), "")


def _tied_to_a_style(levels: dict[str, Any], holders: list[Any]) -> str:
    styles = {one.get(qn("w:styleId")) for one in holders}
    return next((n for n, level in levels.items() if value_of(level, "w:pStyle") in styles), "0")


def _advance(counts: dict[int, int], depth: int, levels: dict[str, Any]) -> None:
    for above in range(depth):
        counts.setdefault(above, int(value_of(levels.get(str(above)), "w:start", "0")))
    start = int(value_of(levels[str(depth)], "w:start", "0"))
    counts[depth] = counts.get(depth, start - 1) + 1
    for below in [n for n in counts if n > depth]:
        if depth < int(value_of(levels.get(str(below)), "w:lvlRestart", str(below))):
            del counts[below]


def _label(levels: dict[str, Any], depth: str, counts: dict[int, int]) -> str:
    level = levels[depth]
    if value_of(level, "w:numFmt") == "bullet":
        return "-"

    def written(place: re.Match[str]) -> str:
        number = int(place[1]) - 1
        style = value_of(levels.get(str(number)), "w:numFmt")
        count = counts.get(number, 1)
        if style == "none":
            return ""
        if level.find(qn("w:isLgl")) is not None or count > LARGEST:
            return str(count)
        return _format_enum_counter(count, style)

    return re.sub(r"%(\d)", written, value_of(level, "w:lvlText"))
