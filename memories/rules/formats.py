"""Reads and writes AGENTS.md, CLAUDE.md and Cursor's .mdc files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from memories.models import CONTENT_LIMIT
from memories.rules import paths

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+):[ \t]*(.*(?:\n+(?:[ \t]+|- |\]).*)*)", re.MULTILINE)
_COMMENT = re.compile(r"\s#\s.*")
_EXPORTED = re.compile(r"(Rules|Notes)(?: for `.+`)?")  # as `as_markdown` writes them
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
            _("%(name)s is not a rule file. Bring AGENTS.md, CLAUDE.md or .mdc files.")
            % {"name": name}
        )
    parts = list(
        _cursor_rule(name, text) if name.lower().endswith(".mdc") else _sections(name, text)
    )
    if not parts:
        included = _INCLUDE.findall(text)
        if included:
            advice = " " + (
                _("It points to %(included)s: import that file.") % {"included": included[0][1:]}
            )
        else:
            advice = ""
        raise ValidationError(
            _("%(name)s holds no rules.%(advice)s") % {"name": name, "advice": advice}
        )
    return parts


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Split a file into its front matter's fields and the text after it.

    This is done by hand, because front matter is often not YAML: `globs: *.json`.
    """
    front = _FRONT_MATTER.match(text)
    fields = dict(_FIELD.findall(front[1])) if front else {}
    values = {name: re.sub(r"^[>|]-?\s", "", value).strip() for name, value in fields.items()}
    return values, text[front.end() :] if front and fields else text


def _globs(value: str) -> list[str]:
    listed = re.sub(r"^\s*- ", "", _COMMENT.sub("", value), flags=re.MULTILINE).strip()
    listed = listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed
    globs = (glob.strip("\"' ") for glob in paths.split(listed))
    return [glob for glob in globs if glob not in {"", "null", "~"}]


def _cursor_rule(name: str, text: str) -> Iterator[Part]:
    fields, body = _front_matter(text)
    globs = _globs(fields.get("globs", ""))
    always = _COMMENT.sub("", fields.get("alwaysApply", "")).strip("\"' ").lower() == "true"
    reason = " ".join(fields.get("description", "").split()).strip("\"'")
    for number, content in enumerate(_within_the_limit(name, body)):
        yield Part(str(number), content, always or bool(globs), [] if always else globs, reason)


def _sections(name: str, text: str) -> Iterator[Part]:
    fields, body = _front_matter(text)
    globs = _globs(fields.get("paths", ""))
    seen = Counter[str]()
    for headings, lines in _outline(body):
        place = " > ".join(heading.strip("# ") for heading in headings)
        if (ours := _EXPORTED.fullmatch(place)) and (items := _list_items(lines)):
            binding = ours[1] == "Rules"
            named = re.findall(r"`([^`]+)`", place)
            parts = [Part(item[:200], item, binding, named) for item in items]
        else:
            whole = "\n\n".join(headings) + "\n" + "\n".join(lines)
            parts = [Part(place, piece, True, globs) for piece in _within_the_limit(name, whole)]
        for part in parts:
            seen[part.key] += 1
            yield replace(part, key=f"{part.key} {seen[part.key]}")


def _outline(text: str) -> Iterator[tuple[list[str], list[str]]]:
    """Group the lines by section, under all their headings: "Tests" means little alone."""
    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").parse(text)
    headings = (token for token in tokens if token.type == "heading_open" and not token.level)
    found = [(token.map[0], token.map[1], token.tag) for token in headings if token.map]
    above: dict[str, str] = {}
    starts = [(0, 0, ""), *found, (len(lines), 0, "")]
    for (start, body_start, level), (end, _body, next_level) in pairwise(starts):
        if level:
            above = {tag: heading for tag, heading in above.items() if tag < level}
            above[level] = "\n".join(lines[start:body_start])
        body = lines[body_start:end]
        has_text = any(line.strip() and not _INCLUDE.fullmatch(line.strip()) for line in body)
        says_it_all = level > "h1" and next_level <= level and not any(map(str.strip, body))
        if has_text or says_it_all:
            yield list(above.values()), body


def _list_items(lines: list[str]) -> list[str]:
    """Split the lines into list items, or return None unless they are one list and nothing else."""
    before, *items = re.split(r"^- ", "\n".join(lines), flags=re.MULTILINE)
    if before.strip() or any(re.search(r"\n\S", item) for item in items):
        return []
    return [text for item in items if (text := item.replace("\n  ", "\n").strip())]


def _block_starts(text: str) -> set[int]:
    """Find the first line of each top-level block or list item."""
    tokens = MarkdownIt("commonmark").parse(text)
    return {t.map[0] for t in tokens if t.map and t.level == (t.type == "list_item_open")}


def _within_the_limit(name: str, text: str) -> Iterator[str]:
    """Split a text that is too long for one rule between blocks, so that a fence stays whole."""
    lines = text.split("\n")
    piece = ""
    for start, end in pairwise([*sorted({0, *_block_starts(text)}), len(lines)]):
        block = "\n".join(lines[start:end]) + "\n"
        if len(block.strip()) > CONTENT_LIMIT:
            raise ValidationError(
                _("%(name)s has a block of over %(limit)s characters. Split it.")
                % {"name": name, "limit": f"{CONTENT_LIMIT:,}"}
            )
        if len((piece + block).strip()) > CONTENT_LIMIT:
            yield piece.strip()
            piece = ""
        piece += block
    if piece.strip():
        yield piece.strip()


def as_markdown(parts: Sequence[Part]) -> str:
    """Write rules as Markdown. Those without a heading of their own come first, by their paths."""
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
