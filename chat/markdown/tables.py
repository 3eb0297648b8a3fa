"""Keeps all of a table's row, where Markdown would drop the cells beyond its last column."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_KEPT_BAR = "\ufdd0"  # This is no character. It stands for a bar that divides no cells.
_RULE = re.compile(r"[\s>]*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*")
_BAR = re.compile(r"(?<!\\)\|")
_CODE_OR_MATHS = re.compile(r"`[^`]+`|\$\$?(?=\S)[^$]+(?<=\S)\$(?!\d)|\\\(.+?\\\)")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.before("block", "keep bars", _keep_bars)
    parser.core.ruler.after("block", "restore bars", _restore_bars)
    parser.inline.ruler.before("html_inline", "line break", _line_break)


def _keep_bars(state: StateCore) -> None:
    lines = state.src.split("\n")
    columns = 0
    for number, line in enumerate(lines):
        if not line.strip():
            columns = 0
        elif number and "|" in line and len(line) < 2000 and _RULE.fullmatch(line):
            columns = len(re.findall("-+", line))
            lines[number - 1] = _fitted(lines[number - 1], columns)
        elif columns:
            lines[number] = _fitted(line, columns)
    state.src = "\n".join(lines)


def _dividers(row: str) -> list[int]:
    start, end = len(row) - len(row.lstrip(" >")), len(row.rstrip()) - 1
    return [bar.start() for bar in _BAR.finditer(row) if start < bar.start() < end]


def _fitted(row: str, columns: int) -> str:
    """Take the bars of code and maths for text, and then any that are still too many."""
    has_too_many = len(_dividers(row)) >= columns

    def keep(span: re.Match[str]) -> str:
        if has_too_many:
            return span[0].replace("|", _KEPT_BAR)
        return span[0] if span[0].startswith("`") else span[0].replace("\\|", f"\\{_KEPT_BAR}")

    letters = list(row := _CODE_OR_MATHS.sub(keep, row))
    for place in _dividers(row)[columns - 1 :]:
        letters[place] = _KEPT_BAR
    return "".join(letters)


def _restore_bars(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(_KEPT_BAR, "|")


def _line_break(state: StateInline, silent: bool) -> bool:
    """Obey the one tag that models write, since a cell has no other way to a new line."""
    found = _BREAK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True
