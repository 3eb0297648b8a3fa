"""Reads and writes AGENTS.md, CLAUDE.md and Cursor's .mdc files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from django.core.exceptions import ValidationError
from markdown_it import MarkdownIt

from memories.models import CONTENT_LIMIT
from memories.rules import paths

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+):[ \t]*(.*(?:\n(?:[ \t]+|- ).*)*)", re.MULTILINE)
_INCLUDE = re.compile(r"@\S+")


@dataclass(frozen=True)
class Part:
    key: str  # its place in its file
    content: str
    binding: bool = True
    globs: list[str] = field(default_factory=list)
    reason: str = ""


def parse(name: str, text: str) -> list[Part]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not name.lower().endswith((".md", ".mdc")):
        raise ValidationError(
            f"{name} is not a rule file. Bring AGENTS.md, CLAUDE.md or .mdc files."
        )
    parts = list(
        _cursor_rule(name, text) if name.lower().endswith(".mdc") else _sections(name, text)
    )
    if not parts:
        included = _INCLUDE.findall(text)
        advice = f" It points to {included[0][1:]}: import that file." if included else ""
        raise ValidationError(f"{name} holds no rules.{advice}")
    return parts


def _cursor_rule(name: str, text: str) -> Iterator[Part]:
    """By hand, because the front matter is often not YAML: `globs: *.json`."""
    front = _FRONT_MATTER.match(text)
    fields = dict(_FIELD.findall(front[1])) if front else {}
    listed = re.sub(r"^\[(.*)\]$|^\s*- ", r"\1", fields.get("globs", "").strip(), flags=re.M)
    globs = list(filter(None, (glob.strip("\"' ") for glob in paths.split(listed))))
    always = fields.get("alwaysApply", "").strip("\"' ").lower() == "true"
    reason = " ".join(fields.get("description", "").lstrip(">|-").split()).strip("\"'")
    for number, content in enumerate(_within_the_limit(name, text[front.end() if front else 0 :])):
        yield Part(str(number), content, always or bool(globs), [] if always else globs, reason)


def _sections(name: str, text: str) -> Iterator[Part]:
    """One rule for each heading that has text under it."""
    lines, seen = text.split("\n"), Counter[str]()
    headings = dict(_blocks(text, "heading_open"))
    trail: list[str] = []  # headings with nothing under them yet
    for start, end in pairwise([*sorted({0, *headings}), len(lines)]):
        heading, body = lines[start : headings.get(start, 0)], lines[headings.get(start, 0) : end]
        if not any(line.strip() and not _INCLUDE.fullmatch(line.strip()) for line in body):
            trail += [*heading, ""] if heading else []
            continue
        title = heading[0].strip("# ") if heading else ""
        for content in _within_the_limit(name, "\n".join([*trail, *heading, *body])):
            seen[title] += 1
            yield Part(f"{title} {seen[title]}", content)
        trail = []


def _blocks(text: str, kind: str = "") -> Iterator[tuple[int, int]]:
    """The lines of each top-level block or list item. A "#" in a code fence is no heading."""
    for token in MarkdownIt("commonmark").parse(text):
        is_top = token.level == 0 or (token.level == 1 and token.type == "list_item_open")
        if token.map and is_top and kind in {"", token.type}:
            yield token.map[0], token.map[1]


def _within_the_limit(name: str, text: str) -> Iterator[str]:
    """Cut between blocks, so that a code fence stays whole."""
    lines, piece = text.split("\n"), ""
    for start, end in pairwise([*sorted({0, *(start for start, _ in _blocks(text))}), len(lines)]):
        block = "\n".join(lines[start:end]) + "\n"
        if len(block.strip()) > CONTENT_LIMIT:
            raise ValidationError(
                f"{name} has a block of over {CONTENT_LIMIT:,} characters. Split it."
            )
        if len((piece + block).strip()) > CONTENT_LIMIT:
            yield piece.strip()
            piece = ""
        piece += block
    if piece.strip():
        yield piece.strip()


def as_markdown(parts: Sequence[Part]) -> str:
    """A rule that has its own heading keeps it. The others are listed first, by their paths."""
    groups: dict[str, list[str]] = {}
    sections = []
    for part in parts:
        title = "Rules" if part.binding else "Notes"
        title += f" for {', '.join(f'`{glob}`' for glob in part.globs)}" if part.globs else ""
        if part.content.startswith("#"):
            sections.append(part.content if title == "Rules" else f"{part.content}\n\n({title}.)")
        else:
            groups.setdefault(title, []).append("- " + part.content.replace("\n", "\n  "))
    lists = ["\n".join([f"# {title}", "", *items]) for title, items in groups.items()]
    return "\n\n".join([*lists, *sections]) + "\n"


def as_cursor_rule(part: Part) -> str:
    # Cursor's agent picks a rule that is neither always on nor tied to paths by its description.
    description = " ".join((part.reason or ("" if part.binding else part.content[:200])).split())
    always = str(part.binding and not part.globs).lower()
    front = f"description: {description}\nglobs: {','.join(part.globs)}\nalwaysApply: {always}"
    return f"---\n{front}\n---\n{part.content}\n"
