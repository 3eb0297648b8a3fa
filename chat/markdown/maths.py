"""Reads TeX in Markdown, and renders it as MathML, which needs no script, font or inline style."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from xml.etree.ElementTree import Element, tostring

from django.utils.html import escape
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

LONGEST = 5000  # characters; it bounds the search for the end of a formula that has none

TAGS = set(
    """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot
    mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover""".split()  # noqa: SIM905
)
ATTRIBUTES = set(
    """accent accentunder columnalign depth display displaystyle fence form height largeop
    linethickness lspace mathvariant maxsize minsize movablelimits notation rspace scriptlevel
    separator stretchy width""".split()  # noqa: SIM905
)

_ENVIRONMENT = (
    r"(?:equation|align(?:ed|at)?|gather(?:ed)?|multline|eqnarray|split|array|d?cases"
    r"|(?:[pbBvV]|small)?matrix)\*?"
)
_FENCES = {"$$": "$$", "\\[": "\\]"}
_IN_A_LINE = re.compile(
    r"\$\$(?P<dollars>.+?)\$\$"
    r"|\\\((?P<parentheses>(?:(?!\\\().)+?)\\\)"
    # Markdown escapes brackets in the same way, so these must hold a sign of maths.
    r"|\\\[(?P<brackets>(?=(?:(?!\\[\[\]]).)*[=^_+<>\\](?![\[\]]))(?:(?!(?<!\\)\\\[).)+?)\\\]"
    # In "$5 or $10" and "$HOME/$USER", the second sign opens something, and closes nothing.
    r"|\$(?P<dollar>(?=\S)(?:\\.|[^$`\n\\])+(?<=\S))\$(?![0-9A-Za-z{(_])"
    # A unit may follow at once, as in "$x$cm". Such a formula has no word in it, and no sum.
    r"|\$(?P<before_a_unit>(?:\\[A-Za-z]++|[A-Za-z]{1,2}(?![A-Za-z])|[-+*/=^_{}(). 0-9])+)"
    r"(?<=[\w})])\$(?=[A-Za-z]{1,3}(?![A-Za-z_]))"
    rf"|(?P<environment>\\begin\{{(?P<name>{_ENVIRONMENT})\}}.+?\\end\{{(?P=name)\}})",
    re.DOTALL,
)
# The library knows one of TeX's several names for equations that are aligned and not numbered.
_ALIGNED = re.compile(r"(?:(?<=\\begin)|(?<=\\end))\{(?:aligned|gathered|align\*?)\}")
_BEGINNING = re.compile(rf"\\begin\{{{_ENVIRONMENT}\}}")
_UNSEEN = re.compile(r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\no(?:number|tag)\b")
_LENGTH = re.compile(r"[\d.]+ ?(?:em|ex|pt|mm|cm|mu)[]}]")
_CHARACTER = re.compile(r"&#x([0-9A-Fa-f]{1,5});")


def plugin(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("fence", "maths", _block, {"alt": interrupts})
    parser.inline.ruler.before("escape", "maths", _inline)
    parser.add_render_rule("maths", _render)


def _block(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Take a formula that has lines of its own, before any of them can pass for a list."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    bare = _BEGINNING.match(line(first))
    opening = bare[0] if bare else line(first)[:2]
    if not (bare or opening in _FENCES) or state.is_code_block(first):
        return False
    closing = _FENCES.get(opening) or opening.replace("begin", "end", 1)
    text = line(first)[len(opening) :]
    last = first
    while closing not in text and last + 1 < end and len(text) < LONGEST:
        last += 1
        text += "\n" + line(last)
        if line(last).startswith(opening):
            break
    formula, found, rest = text.partition(closing)
    if not found or rest.strip() or last == first:
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content = f"{opening}{formula}{closing}" if bare else formula.strip()
        token.meta = {"display": "block"}
        state.line = last + 1
    return True


def _inline(state: StateInline, silent: bool) -> bool:
    found = _IN_A_LINE.match(state.src, state.pos, min(state.posMax, state.pos + LONGEST))
    if not (found and found.lastgroup):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content = found[found.lastgroup].strip()
        is_displayed = found.lastgroup in {"dollars", "brackets", "environment"}
        token.meta = {"display": "block" if is_displayed else "inline"}
    state.pos = found.end()
    return True


def _render(renderer: Any, tokens: Sequence[Token], n: int, *_: Any) -> str:
    return _as_mathml(tokens[n].content, tokens[n].meta["display"])


@lru_cache(maxsize=512)  # A reply is rendered again and again while it streams.
def _as_mathml(formula: str, display: str) -> str:
    """Convert a formula. One that cannot be converted is shown as it was written."""
    # To TeX, the rest of the line after a percent sign is a comment. Models mean the sign.
    tex = re.sub(r"(?<!\\)%", r"\\%", formula)
    tex = _UNSEEN.sub("", _ALIGNED.sub(r"{split}", tex))
    as_written = f"<code>{escape(formula)}</code>"
    try:
        root = convert_to_element(tex, display=display)
    except Exception:  # noqa: BLE001 (the library's errors have no base class)
        return as_written
    # The library's own way to a string would unescape the text, and so turn it into markup.
    for element in root.iter():
        element.text = _CHARACTER.sub(lambda code: chr(int(code[1], 16)), element.text or "")
    return tostring(root, encoding="unicode") if _is_whole(root, tex) else as_written


def _is_whole(root: Element, tex: str) -> bool:
    """Tell whether the library knew every command, and kept every figure."""
    shown = normalize("NFKC", "".join(root.itertext()))
    lost = Counter(re.findall("[0-9]", _LENGTH.sub("", tex))) - Counter(shown)
    return not (lost or re.search(r"\\[a-zA-Z]", shown))
