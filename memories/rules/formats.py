"""Reads the rule files of coding agents: AGENTS.md, CLAUDE.md, and those of Cursor and Copilot."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

from memories.models import CONTENT_LIMIT
from memories.rules import front_matter, outline

# These three are as `exporting` writes them.
_GROUP = re.compile(r"(Rules|Notes)(?: for `.+`)?")
_SCOPE = re.compile(rf"\n\n\(({_GROUP.pattern})\.\)\Z")
_ID = re.compile(r"\s<!-- rule ([0-9a-f]{8}) -->(?=\n|\Z)")
_ID_IN_A_NAME = re.compile(r"-([0-9a-f]{8})\.mdc\Z")
_FOR_THEIR_FOLDER = ("agents.md", "claude.md", ".cursorrules", ".windsurfrules")


@dataclass(frozen=True)
class Part:
    key: str  # its place in its file
    content: str
    binding: bool = True
    globs: list[str] = field(default_factory=list)
    reason: str = ""
    rule_id: str = ""  # the start of it, in a file that was exported
    states_scope: bool = False  # Where a file does not, what an admin has set stands.


def parse(name: str, text: str) -> list[Part]:
    if not name.lower().endswith((".md", ".mdc", "cursorrules", "windsurfrules")):
        raise ValidationError(
            _("%(name)s is not a rule file. Import AGENTS.md, CLAUDE.md or .mdc files.")
            % {"name": name}
        )
    fields, body = front_matter.split(text.replace("\r\n", "\n").replace("\r", "\n"))
    read = _cursor_rule if name.lower().endswith(".mdc") else _sections
    parts = list(read(name, fields, body))
    if glob := folder_glob(name):
        return [replace(part, globs=part.globs or [glob], states_scope=True) for part in parts]
    return parts


def folder_glob(name: str) -> str:
    """Return the paths that a nested file holds for, or "" if it holds everywhere."""
    *folders, file = PurePosixPath(name).parts
    hidden = [n for n, folder in enumerate(folders) if folder.startswith(".")]
    if hidden:  # web/.cursor/rules/vue.mdc holds for web.
        folders = folders[: hidden[0]]
    elif file.lower() not in _FOR_THEIR_FOLDER:
        return ""
    if not folders:
        return ""
    return re.sub(r"[\[*?!#]", r"\\\g<0>", "/".join(folders)) + "/**"


def description_of(content: str) -> str:
    """Describe a note for Cursor's agent, which picks such a rule by its description."""
    return " ".join(content[:200].split())


def _cursor_rule(name: str, fields: dict[str, str], body: str) -> Iterator[Part]:
    globs = front_matter.globs(fields.get("globs", ""))
    always = front_matter.text(fields.get("alwaysApply", "")).lower() == "true"
    reason = " ".join(fields.get("description", "").split()).strip("\"'")
    named = _ID_IN_A_NAME.search(name)
    for number, content in enumerate(_within_the_limit(name, body)):
        yield Part(
            str(number),
            content,
            binding=always or bool(globs),
            globs=[] if always else globs,
            reason="" if reason == description_of(content) else reason,
            rule_id=named[1] if named and not number else "",
            states_scope=True,
        )


def _sections(name: str, fields: dict[str, str], body: str) -> Iterator[Part]:
    listed = front_matter.globs(fields.get("paths") or fields.get("applyTo", ""))
    globs = [] if {"**", "**/*"}.intersection(listed) else listed
    # Copilot applies such a file by itself only if it names paths.
    is_optional = name.lower().endswith(".instructions.md") and not listed
    of_the_file = Part("", "", not is_optional, globs, states_scope=bool(globs))
    seen = Counter[str]()
    for section in outline.sections(body):
        for part in _listed(section) or _whole(name, section, of_the_file):
            seen[part.key] += 1
            yield replace(part, key=f"{part.key} {seen[part.key]}")


def _listed(section: outline.Section) -> list[Part]:
    """Read a section that is one list under one of our own headings, with a rule for each item."""
    pieces = re.split(r"^-(?: |$)(.*(?:\n(?!\S).*)*)", section.body, flags=re.MULTILINE)
    # Someone may have written text around the items of an export. That is a rule of its own.
    is_a_list = not "".join(pieces[::2]).strip() or any(map(_ID.search, pieces[1::2]))
    if not (_GROUP.fullmatch(section.place) and is_a_list):
        return []
    parts = []
    for number, piece in enumerate(pieces):
        text = piece.replace("\n  ", "\n") if number % 2 else piece
        content, rule_id = _without_its_id(text.lstrip())
        if content:
            part = Part(rule_id or content[:200], content, rule_id=rule_id)
            parts.append(_scoped(part, section.place))
    return parts


def _whole(name: str, section: outline.Section, of_the_file: Part) -> list[Part]:
    body, rule_id = _without_its_id(section.body)
    part = replace(of_the_file, key=section.place)
    if scope := _SCOPE.search(body):
        body = body[: scope.start()]
        part = _scoped(part, scope[1])
    elif rule_id:
        part = replace(part, states_scope=True)
    section = replace(section, body=outline.without_comments(body))
    if not section.says_something:
        return []
    return [
        replace(part, content=piece, rule_id="" if number else rule_id)
        for number, piece in enumerate(_within_the_limit(name, section.text))
    ]


def _without_its_id(text: str) -> tuple[str, str]:
    marks = list(_ID.finditer(text))
    if not marks:
        return text.rstrip(), ""
    last = marks[-1]  # Someone may have added a line after it.
    return (text[: last.start()].rstrip() + text[last.end() :]).rstrip(), last[1]


def _scoped(part: Part, title: str) -> Part:
    globs = re.findall(r"`([^`]+)`", title)
    return replace(part, binding=title.startswith("Rules"), globs=globs, states_scope=True)


def _within_the_limit(name: str, text: str) -> Iterator[str]:
    """Split a text that is too long for one rule, so that a fence stays whole."""
    piece = ""
    for block in _blocks(text):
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


def _blocks(text: str) -> Iterator[str]:
    """Yield each top-level block or list item, or its lines if it is too long and is not code."""
    lines = [f"{line}\n" for line in text.split("\n")]
    tokens = MarkdownIt("commonmark").parse(text)
    starts = {t.map[0] for t in tokens if t.map and t.level == (t.type == "list_item_open")}
    for start, end in pairwise([*sorted({0, *starts}), len(lines)]):
        block = "".join(lines[start:end])
        if len(block) > CONTENT_LIMIT and not re.search("```|~~~", block):
            yield from lines[start:end]
        else:
            yield block
