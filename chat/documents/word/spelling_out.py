"""Writes into a document's text what Word shows by other means, and Docling would lose.

Each paragraph is left plain, so that Docling takes none for a heading, a list or code.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from docx.opc.oxml import serialize_part_xml
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from lxml import etree

from chat.documents import marks, office, symbols
from chat.documents.word.numbering import Numbering
from chat.documents.word.styles import VALUE, Styles, value_of

SHIFTED = 4  # half points; a smaller shift only lines text up

_APART = "\ufdd1"  # It stands around an equation, lest "1" and "1/2" run together.
_OFF = {"0", "false", "off"}
_SIGNS = {
    "tab": "\t",
    "ptab": "\t",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    # A document has no pages until it is laid out. This is where Word last began one.
    "lastRenderedPageBreak": office.PAGE_END,
}
_DRAWINGS = {"drawing", "pict", "object", "AlternateContent"}

Piece = tuple[tuple[str, str], str]  # a label and a position, and the text that has them


def spell_out(document: Any) -> None:
    parts = {
        one.target_part: one.reltype.rpartition("/")[2]
        for one in document.part.rels.values()
        if not one.is_external
    }
    styles = Styles(document.styles.element)
    lists = next((part.element for part, kind in parts.items() if kind == "numbering"), None)
    speller = _Speller(styles, Numbering(lists, styles), document.comments)
    speller.spell(document.element.body, document.part)
    for part, kind in parts.items():
        if kind in {"header", "footer"}:
            speller.spell(part.element, part)
        elif kind in {"footnotes", "endnotes"}:
            notes = parse_xml(part.blob)
            speller.spell(notes, part)
            part._blob = serialize_part_xml(notes)


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _is_on(setting: Any) -> bool:
    return setting is not None and setting.get(VALUE) not in _OFF


class _Speller:
    def __init__(self, styles: Styles, numbering: Numbering, comments: Any) -> None:
        self._styles = styles
        self._numbering = numbering
        self._comments = {str(one.comment_id): one for one in comments}
        self._notes: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._fields: list[str] = []  # those that are open, each with the last sign that it had

    def spell(self, root: Any, part: Any) -> None:
        etree.strip_tags(root, qn("w:customXml"))
        for second_copy in list(root.iter("{*}Fallback")):
            second_copy.getparent().remove(second_copy)
        for chunk in list(root.iter(qn("w:altChunk"))):
            chunk.addnext(paragraph := OxmlElement("w:p"))
            paragraph.add_r().text = marks.OBJECT
        for paragraph in list(root.iter(qn("w:p"))):
            self._flatten(paragraph, part)

    def _flatten(self, paragraph: Any, part: Any) -> None:
        """Leave one run of text, and the drawings that Docling reads: text boxes."""
        self._fields = []
        kept: list[Any] = []
        pieces = list(self._pieces(paragraph, paragraph, part, kept))
        is_gone = bool(pieces) and all(style[0] == "deleted" for style, _ in pieces)
        label = "" if is_gone else self._label(paragraph)
        text = "".join(
            _styled(style, "".join(text for _, text in run))
            for style, run in groupby(pieces, lambda piece: piece[0])
        )
        text = re.sub(rf"(?<=\d){_APART}+(?=\d)", " ", text).replace(_APART, "")
        breaks = text[: len(text) - len(text.lstrip(office.PAGE_END))]
        section = paragraph.find(f"{qn('w:pPr')}/{qn('w:sectPr')}")
        paragraph.clear()
        if section is not None:
            paragraph.get_or_add_pPr().append(section)
        paragraph.add_r().text = breaks + f"{label} {text.removeprefix(breaks)}".strip()
        for drawing in kept:
            paragraph.add_r().append(drawing)

    def _label(self, paragraph: Any) -> str:
        holder = paragraph.getparent()
        if _name(holder) in {"footnote", "endnote"} and holder.find(qn("w:p")) is paragraph:
            return self._notes.get((_name(holder), holder.get(qn("w:id"))), "")
        return self._numbering.next_label(paragraph)

    def _pieces(self, parent: Any, paragraph: Any, part: Any, kept: list[Any]) -> Iterator[Piece]:
        for child in parent:
            name = _name(child)
            if name == "oMath":
                yield ("", ""), f"{_APART}{office.equation(child)}{_APART}"
            elif name == "r":
                settings = self._styles.of_a_run(child, paragraph)
                text = "".join(self._text(one, settings, part, kept) for one in child)
                if text:
                    yield _style(settings, text), text
            elif name == "del":
                pieces = self._pieces(child, paragraph, part, kept)
                yield from ((("deleted", style[1]), text) for style, text in pieces)
            elif name not in {"pPr", "moveFrom"}:
                yield from self._pieces(child, paragraph, part, kept)

    def _text(self, element: Any, settings: dict[str, Any], part: Any, kept: list[Any]) -> str:
        name = _name(element)
        if name == "fldChar":
            sign = element.get(qn("w:fldCharType"))
            self._fields = self._fields[: None if sign == "begin" else -1] + [sign] * (
                sign != "end"
            )
            return _form_field(element)
        if self._fields[-1:] == ["separate"] and "begin" in self._fields:
            return ""  # This is the result of a field that stands in another's instruction.
        if name in {"t", "delText"}:
            fonts = settings.get("rFonts")
            return symbols.in_font(
                element.text or "", "" if fonts is None else fonts.get(qn("w:ascii"))
            )
        if name == "sym":
            return symbols.in_font(
                chr(int(element.get(qn("w:char")), 16)), element.get(qn("w:font"))
            )
        if name == "commentReference" and (comment := self._comments.get(element.get(qn("w:id")))):
            return f" {marks.comment(comment.author, comment.text)}"
        if name in {"footnoteReference", "endnoteReference"}:
            kind = name.removesuffix("Reference")
            self._counts[kind] += 1
            mark = f"[{kind} {self._counts[kind]}]"
            return self._notes.setdefault((kind, element.get(qn("w:id"))), mark)
        if name == "ruby":  # The base is the text, and the rest is how it is said.
            return "".join(one.text or "" for one in element.iterfind("{*}rubyBase//{*}t"))
        if name in _DRAWINGS:
            return _drawing(element, part, kept)
        return _SIGNS.get(name, "")


def _style(settings: dict[str, Any], text: str) -> tuple[str, str]:
    label = ""
    if _is_on(settings.get("vanish")):
        label = "hidden"
    elif _is_on(settings.get("strike")) or _is_on(settings.get("dstrike")):
        label = "struck out"
    if text.lstrip().startswith("["):  # This is a mark of ours.
        return label, ""
    if "vertAlign" in settings:
        return label, settings["vertAlign"].get(VALUE)
    rise = settings["position"].get(VALUE) if "position" in settings else "0"
    if rise.lstrip("-").isdecimal() and abs(int(rise)) >= SHIFTED:
        return label, "superscript" if int(rise) > 0 else "subscript"
    return label, ""


def _styled(style: tuple[str, str], text: str) -> str:
    label, position = style
    if position == "superscript":
        text = marks.raised(text)
    elif position == "subscript":
        text = marks.lowered(text)
    return marks.labelled(label, text) if label else text


def _form_field(start: Any) -> str:
    if (box := start.find(".//{*}checkBox")) is not None:
        state = box.find(qn("w:checked"))
        return marks.check_box(_is_on(box.find(qn("w:default")) if state is None else state))
    if (menu := start.find(".//{*}ddList")) is not None:
        choices = [one.get(VALUE) for one in menu.iter(qn("w:listEntry"))]
        chosen = int(value_of(menu, "w:result", value_of(menu, "w:default", "0")))
        return "".join(choices[chosen : chosen + 1])
    return ""


def _drawing(element: Any, part: Any, kept: list[Any]) -> str:
    if element.find(".//{*}txbxContent") is not None:
        kept.append(element)
        return ""
    if chart := office.chart(element, part):
        return f"\n{chart}\n"
    if (emoji := element.find(".//{*}symEx")) is not None:
        return chr(int(emoji.get(emoji.tag.replace("symEx", "char")), 16))
    if _name(element) == "object":
        return marks.OBJECT
    if word_art := element.findall(".//{*}textpath[@string]"):  # such as a watermark
        return " ".join(one.get("string") for one in word_art)
    if element.find(".//{*}blip") is not None or element.find(".//{*}imagedata") is not None:
        details = element.find(".//{*}docPr")
        return marks.picture("" if details is None else details.get("descr", ""))
    return office.diagram(element, part)
