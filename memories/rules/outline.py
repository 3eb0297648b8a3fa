"""Splits Markdown into its sections, each with all the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt

INCLUDE = re.compile(r"^[ \t]*@(\S+)[ \t]*$", re.MULTILINE)
_ABOVE = re.compile(r"\A(?:#+ .*\n\n(?=#+ ))+")
_COMMENTS = re.compile(r"(?:\s*<!--(?:(?!-->).)*-->)+\s*", re.DOTALL)


@dataclass(frozen=True)
class Section:
    headings: dict[int, str]  # by level; "Tests" means little alone
    body: str
    has_subsections: bool

    @property
    def place(self) -> str:
        return " > ".join(heading.strip("# ") for heading in self.headings.values())

    @property
    def text(self) -> str:
        return ("\n\n".join(self.headings.values()) + "\n" + self.body).strip()

    @property
    def says_something(self) -> bool:
        """Tell whether it has text of its own, or is a heading that says it all: "## No pushes"."""
        if self.body.strip():
            return bool(INCLUDE.sub("", self.body).strip())
        return max(self.headings, default=0) > 1 and not self.has_subsections


def sections(text: str) -> Iterator[Section]:
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").parse(text)
    headings = (token for token in tokens if token.type == "heading_open" and not token.level)
    found = [(token.map[0], token.map[1], int(token.tag[1])) for token in headings if token.map]
    above: dict[int, str] = {}
    starts = [(0, 0, 0), *found, (len(lines), 0, 0)]
    for (start, body_start, level), (end, _, next_level) in pairwise(starts):
        if level:
            above = {n: heading for n, heading in above.items() if n < level}
            above[level] = "\n".join(lines[start:body_start])
        yield Section(above, "\n".join(lines[body_start:end]), next_level > level)


def untitled(text: str) -> str:
    """Return a rule without the headings above its own, which a file can change for all at once."""
    return _ABOVE.sub("", text)


def includes(text: str) -> list[str]:
    """List the files that lines such as "@docs/guide.md" name. One inside code names none."""
    prose = (token.content for token in MarkdownIt("commonmark").parse(text) if token.children)
    return INCLUDE.findall("\n".join(prose))


def without_comments(text: str) -> str:
    """Drop the HTML comments that stand by themselves. One inside code is part of the code."""
    lines = text.split("\n")
    for token in reversed(MarkdownIt("commonmark").parse(text)):
        is_a_block = token.type == "html_block" and not token.level
        if is_a_block and token.map and _COMMENTS.fullmatch(token.content):
            start, end = token.map
            is_spaced = not "".join(lines[start - 1 : start] + lines[end : end + 1]).strip()
            del lines[start : end + is_spaced]
    return "\n".join(lines)
