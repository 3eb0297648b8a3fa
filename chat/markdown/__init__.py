"""Renders a model's Markdown as HTML that fetches nothing and runs nothing."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator
from django.utils.translation import gettext
from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from chat.markdown import emphasis, links, maths, tables
from chat.markdown.highlighting import highlight

_TAGS = """a blockquote br button code del div em h1 h2 h3 h4 h5 h6 hr input li ol p pre s span
strong table tbody td th thead tr ul"""
_cleaner = nh3.Cleaner(
    tags=set(_TAGS.split()) | maths.TAGS,
    attributes={
        "a": {"href", "title"},
        "button": {"type", "class", "data-copy"},
        "div": {"class", "data-copy-scope"},
        "input": {"checked"},
        "li": {"value"},
        "ol": {"start"},
        "pre": {"tabindex", "data-copy-text"},
        "span": {"class"},
        "td": {"class"},
        "th": {"class"},
        **dict.fromkeys(maths.TAGS, maths.ATTRIBUTES),
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={
        "a": {"target": "_blank"},
        "input": {"type": "checkbox", "disabled": ""},
    },
)


def _image_as_link(renderer: Any, tokens: Sequence[Token], n: int, *_: Any) -> str:
    """Render an image as a link.

    Loading an image would send its address, and whatever a model put there, to another site.
    """
    image = tokens[n]
    label = gettext("Image: %(name)s") % {"name": image.content or gettext("open")}
    return f'<a href="{escape(image.attrs["src"])}">{escape(label)}</a>'


def _cell(renderer: Any, tokens: Sequence[Token], n: int, *_: Any) -> str:
    """Align a cell by a class, since the content security policy allows no inline style."""
    cell = tokens[n]
    side = str(cell.attrs.get("style", "")).removeprefix("text-align:")
    if not side:
        return f"<{cell.tag}>"
    return f'<{cell.tag} class="to-{side}">'


def _code_block(renderer: Any, tokens: Sequence[Token], n: int, *_: Any) -> str:
    language = next(iter(tokens[n].info.split()), "")[:30]
    heading = escape(tokens[n].info.strip())
    label = escape(gettext("Copy code"))
    return (
        f'<div class="code" data-copy-scope><div class="code-bar"><span>{heading}</span>'
        f'<button type="button" class="quiet" data-copy>{label}</button></div>'
        f'<pre tabindex="0" data-copy-text><code>{highlight(tokens[n].content, language)}</code>'
        "</pre></div>"
    )


class _Addresses(LinkifyIt):
    def match_at_start(self, text: str) -> Any:
        """End an address at Chinese punctuation, which has no space after it."""
        return super().match_at_start(
            re.split("[，。；：！？、（）【】「」《》]", text, maxsplit=1)[0]
        )


def _as_written(state: StateCore) -> None:
    """Keep the numbers of a list that skips some, and lines like "[Note]: urgent"."""
    lines = state.src.split("\n")
    firsts: list[str] = []
    tokens = []
    for token in state.tokens:
        if token.type == "ordered_list_open":
            firsts.append(str(token.attrs.get("start", 1)))
        elif token.type == "ordered_list_close":
            firsts.pop()
        elif token.type == "list_item_open" and token.info and token.info != firsts[-1]:
            token.attrs["value"] = token.info
            firsts[-1] = ""  # Only a list that has one number throughout is counted for it.
        elif token.type == "definition" and token.map:
            source = "\n".join(lines[slice(*token.map)])
            text = Token("inline", "", 0, content="\\" + source[source.index("[") :], children=[])
            tokens += [Token("paragraph_open", "p", 1), text]
            token = Token("paragraph_close", "p", -1)
        tokens.append(token)
    state.tokens = tokens


@lru_cache(maxsize=1)
def _parser() -> MarkdownIt:
    options = ["breaks", "inline_definitions", "linkify", "tasklists"]
    parser = MarkdownIt("commonmark", {"html": False, **dict.fromkeys(options, True)})
    parser.enable(["table", "strikethrough", "linkify"])
    parser.linkify = _Addresses(options={"fuzzy_link": False})  # "setup.py" is no address.
    parser.use(maths.plugin).use(emphasis.plugin).use(tables.plugin)
    parser.core.ruler.after("block", "as written", _as_written)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    parser.add_render_rule("image", _image_as_link)
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    return parser


def render(text: str, known_links: Collection[str] | None = None) -> SafeString:
    parser = _parser()
    tokens = parser.parse(text)
    if known_links is not None:
        links.keep_only(tokens, known_links)
    # Raw HTML is off, so the cleaner is a second line of defence.
    return mark_safe(_cleaner.clean(parser.renderer.render(tokens, parser.options, {})))


def excerpt(text: str, length: int) -> str:
    """Return a text's opening words on one line, without Markdown's marks."""
    line = ""
    for block in _parser().parse(text[: 10 * length]):
        spans = block.children or [block]
        words = "".join(" " if s.type.endswith("break") else s.content for s in spans).split()
        if words:
            gap = " · " if line[-1:].isalnum() else " "
            line = f"{line}{gap}{' '.join(words)}".lstrip()
    return Truncator(line).chars(length)
