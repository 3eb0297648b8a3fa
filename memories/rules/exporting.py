"""Writes rules as files, in such a way that importing those gives the very same rules."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.utils.text import slugify

from memories.models import DeletedRule, Rule
from memories.rules import formats, outline
from memories.rules.access import RuleScope

_NESTED = {"agents.zip": "AGENTS.md", "claude.zip": "CLAUDE.md"}
MOST_LEFTOVERS = 100
MOST_IDS = 2000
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
        archive.comment = _leftovers(name, files, [*scope.deleted, *rules])
    return buffer.getvalue(), "application/zip"


def _leftovers(name: str, files: dict[str, str], known: list[Rule | DeletedRule]) -> bytes:
    """Tell `pull-rules` which files of an earlier export no longer have any rule."""
    sources = [one.source_file for one in known]
    paths = {_nested(one, _NESTED[name]) if name in _NESTED else _cursors(one) for one in sources}
    ids = [] if name in _NESTED else [one.short_id for one in known]
    gone = sorted(paths - {"", *files})[:MOST_LEFTOVERS]
    imported = [path for path in gone if name not in _NESTED or path in sources]
    return json.dumps({"paths": gone, "imported": imported, "ids": ids[-MOST_IDS:]}).encode()


def _is_inside(path: str) -> bool:
    return ".." not in path and not path.startswith("/")


def _nested(source_file: str, name: str) -> str:
    """Return the file of this name in the folder that a rule came from, or ""."""
    path = str(PurePosixPath(source_file).with_name(name)) if source_file else ""
    return (
        path
        if _is_inside(path) and "/." not in path and formats.folder_glob(source_file or name)
        else ""
    )


def _cursors(source_file: str) -> str:
    """Return the path of the Cursor file that a rule came from, or ""."""
    if not (source_file.endswith(".mdc") and _is_inside(source_file)):
        return ""
    return source_file if "/" in source_file else f".cursor/rules/{source_file}"


def is_at_home(rule: Rule) -> bool:
    """Tell whether an export leaves a rule in the file that it came from."""
    if rule.source_file.endswith(".mdc"):
        return rule.source_part == "0" and _may_stay_nested(rule)
    glob = formats.folder_glob(rule.source_file)
    return not glob or rule.globs == [glob]


def _may_stay_nested(rule: Rule) -> bool:
    return bool(rule.globs) or not formats.folder_glob(rule.source_file)


def _by_folder(name: str, rules: Sequence[Rule]) -> dict[str, str]:
    """Write a file for each folder that rules were imported from, and one for the root."""
    files: dict[str, list[Rule]] = {name: []}
    for rule in rules:
        nested = _nested(rule.source_file, name)
        has_a_home = nested and rule.globs == [formats.folder_glob(nested)]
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
        path = _cursors(rule.source_file)
        if not (path and _may_stay_nested(rule)) or path in files:
            path = f".cursor/rules/{slugify(rule.content[:40]) or 'rule'}-{rule.short_id}.mdc"
        is_implied = rule.binding and rule.globs == [formats.folder_glob(path)]
        description = " ".join(rule.reason.split())
        if not (description or rule.binding):
            description = formats.description_of(rule.content)
        globs = [] if is_implied else rule.globs
        always = str(rule.binding and not globs).lower()
        front = f"description: {description}\nglobs: {','.join(globs)}\nalwaysApply: {always}"
        files[path] = f"---\n{front}\n---\n{rule.content}\n"
    return files
