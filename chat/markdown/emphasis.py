"""Reads asterisks as their writers mean them, where CommonMark does not.

It would take the asterisks of `2*3*4` for emphasis, and those of `**注意：**利率` for text.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

_EAST_ASIAN = re.compile("[\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
_OPERATOR = re.compile(r"[0-9A-Za-z)\]]\*+[0-9A-Za-z(]")
_PRODUCT = re.compile(r"[0-9)]\*+[0-9(]")


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("emphasis", "asterisks", _asterisks)


def _asterisks(state: StateInline, silent: bool) -> bool:
    if silent or state.src[state.pos] != "*":
        return False
    opens, closes, length = state.scanDelims(state.pos, True)
    end = state.pos + length
    before = state.src[state.pos - 1] if state.pos else " "
    after = state.src[end] if end < state.posMax else " "
    surroundings = f"{before}*{after}"
    if _EAST_ASIAN.search(surroundings):  # These scripts put no space beside punctuation.
        opens = not after.isspace()
        closes = not before.isspace()
    if _OPERATOR.fullmatch(surroundings):  # It may still close, as in "**S**pecific".
        opens = False
    if _PRODUCT.fullmatch(surroundings):
        closes = False
    for _ in range(length):
        state.push("text", "", 0).content = "*"
        place = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord("*"), length, place, -1, opens, closes))
    state.pos = end
    return True
