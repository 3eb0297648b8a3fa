"""Writes rules as files, in such a way that importing those gives the very same rules."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.text import slugify

from memories.models import Rule
from memories.rules import formats, outline
from memories.rules.access import RuleScope

_NESTED = {"agents.zip": "AGENTS.md", "claude.zip": "CLAUDE.md"}
FORMATS = (*_NESTED.values(), *_NESTED, "cursor.zip")


def export(scope: RuleScope, name: str) -> tuple[bytes, str]:
    """Write all the rules in force as one of `FORMATS`. Return the file and its media type."""
    rules = list(scope.in_force)
    if name.endswith(".md"):
        return as_markdown(name, rules).encode(), "text/markdown"
    files = _by_folder(_NESTED[name], rules) if name in _NESTED else _for_cursor(rules)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue(), "application/zip"


def _by_folder(name: str, rules: Sequence[Rule]) -> dict[str, str]:
    """Write a file for each folder that rules were imported from, and one for the root."""
    files: dict[str, list[Rule]] = {name: []}
    for rule in rules:
        nested = str(PurePosixPath(rule.source_file).with_name(name)) if rule.source_file else name
        is_inside = ".." not in nested and not nested.startswith("/") and "/." not in nested
        has_a_home = is_inside and rule.globs == [formats.folder_glob(nested)]
        files.setdefault(nested if has_a_home else name, []).append(rule)
    return {path: as_markdown(path, its_rules) for path, its_rules in files.items()}


def as_markdown(name: str, rules: Sequence[Rule]) -> str:
    """Write each rule as the section that it was, or else as an item of a list at the end."""
    page = _Page(name)
    for rule in _in_file_order(rules):
        page.add(rule)
    lists = ["\n".join([f"# {title}", "", *items]) for title, items in page.lists.items()]
    return "\n\n".join([*page.sections, *lists]) + "\n"


def _in_file_order(rules: Sequence[Rule]) -> list[Rule]:
    """Keep each file's rules together. One with no title goes first, or it would get a title."""
    files = defaultdict(list)
    for rule in sorted(rules, key=lambda rule: rule.position):
        files[rule.project_id, rule.source_file].append(rule)
    titled_last = sorted(files.values(), key=lambda file: file[0].content.startswith("# "))
    return [rule for file in titled_last for rule in file]


@dataclass
class _Page:
    name: str
    sections: list[str] = field(default_factory=list)
    lists: dict[str, list[str]] = field(default_factory=dict)
    headings: dict[int, str] = field(default_factory=dict)  # those of the last section
    above: dict[int, str] = field(default_factory=dict)  # those of the section before it
    pieces: list[str] = field(default_factory=list)  # the rules in the last section

    def add(self, rule: Rule) -> None:
        implied = formats.folder_glob(self.name)
        title = "Rules" if rule.binding else "Notes"
        if rule.globs and rule.globs != [implied]:
            title += " for " + ", ".join(f"`{glob}`" for glob in rule.globs)
        # An agent passes over the comment, and an import knows an edited rule by it.
        mark = f"<!-- rule {rule.short_id} -->"
        ending = [mark]
        if title != "Rules":
            ending = [f"({title}.)", mark]
        elif self.name in rule.sources:
            ending = []
        if not (self._add_as_a_section(rule, ending) or (not ending and self._continue(rule))):
            gap = "\n" if "\n" in rule.content else " "
            start = "\n" if rule.content.startswith("--") else ""  # "- ---" would be no list item.
            first, *rest = f"- {start}{rule.content}{gap}{mark}".split("\n")
            item = "\n".join([first, *(line and f"  {line}" for line in rest)])
            self.lists.setdefault(title, []).append(item)

    def _add_as_a_section(self, rule: Rule, ending: list[str]) -> bool:
        """Add it without the headings that stand above it already, if it then reads the same."""
        *_, section = outline.sections(rule.content)
        is_an_opening = bool(rule.source_file) and not self.sections and not ending
        if not (section.headings or is_an_opening):
            return False
        new = dict(section.headings)
        for level in list(new)[:-1]:
            if self.headings.get(level) != new[level]:
                break
            del new[level]
        text = "\n\n".join([outline.Section(new, section.body, False).text, *ending])
        if _read_after(self.headings, text) != [rule.content]:
            return False
        self.sections.append(text)
        self.above = self.headings
        self.headings = section.headings
        self.pieces = [rule.content]
        return True

    def _continue(self, rule: Rule) -> bool:
        """Add the rest of a section that was too long for one rule, if it splits the same again."""
        if not self.sections:
            return False
        gap = "\n" if rule.content.startswith("- ") else "\n\n"
        text = self.sections[-1] + gap + rule.content
        if _read_after(self.above, text) != [*self.pieces, rule.content]:
            return False
        self.sections[-1] = text
        self.pieces.append(rule.content)
        return True


def _read_after(headings: dict[int, str], text: str) -> list[str]:
    """Return the rules that an import would find in a text that follows these headings."""
    above = [*headings.values(), "Before."] if headings else []
    trial = "\n\n".join([*above, text, "# After", "After."])
    with suppress(ValidationError):
        *found, last = [part.content for part in formats.parse("trial.md", trial)] or [""]
        if last == "# After\n\nAfter.":  # An open fence would have swallowed it.
            return found[bool(above) :]
    return []


def _for_cursor(rules: Sequence[Rule]) -> dict[str, str]:
    files: dict[str, str] = {}
    for rule in rules:
        name = rule.source_file
        if not name.endswith(".mdc") or "/" in name or f".cursor/rules/{name}" in files:
            name = f"{slugify(rule.content[:40]) or 'rule'}-{rule.short_id}.mdc"
        description = " ".join(rule.reason.split())
        if not (description or rule.binding):
            description = formats.description_of(rule.content)
        always = str(rule.binding and not rule.globs).lower()
        front = f"description: {description}\nglobs: {','.join(rule.globs)}\nalwaysApply: {always}"
        files[f".cursor/rules/{name}"] = f"---\n{front}\n---\n{rule.content}\n"
    return files
