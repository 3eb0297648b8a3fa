"""Imports rule files into a project or a team, and exports its rules as files."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.text_files import TextFile
from memories.rules import edits, formats
from memories.rules.access import Book
from memories.rules.formats import Part
from memories.rules.models import Rule

MOST_FILES = 100
FORMATS = ("AGENTS.md", "CLAUDE.md", "cursor.zip")


@dataclass(frozen=True)
class Outcome:
    file: str
    action: str  # added, updated, unchanged or removed
    content: str


@transaction.atomic
def load(actor: Actor, book: Book, files: Sequence[TextFile], *, preview: bool) -> list[Outcome]:
    """Import rule files, all or nothing. A preview is the import itself, rolled back."""
    edits.lock(actor, book.team.pk)
    names = [_source(file.name) for file in files]
    if not 0 < len(files) <= MOST_FILES or len(set(names)) < len(names):
        raise ValidationError(
            _("Choose from 1 to %(limit)s files, each with a name of its own.")
            % {"limit": MOST_FILES}
        )
    parsed = {name: formats.parse(name, file.text) for name, file in zip(names, files, strict=True)}
    # Removals go first, since a section may have moved from one file to another.
    outcomes = [
        outcome
        for step in (_remove_the_gone, _write)
        for name, parts in parsed.items()
        for outcome in step(actor, book, name, parts)
    ]
    transaction.set_rollback(preview)
    return outcomes


def _source(name: str) -> str:
    """Return the name under which a file's rules are kept.

    `web/AGENTS.md` is another file than `AGENTS.md`. Cursor's all lie in one folder.
    """
    path = PurePosixPath(name)
    if path.suffix.lower() == ".mdc":
        return path.name
    return str(path)


def _remove_the_gone(actor: Actor, book: Book, name: str, parts: list[Part]) -> list[Outcome]:
    gone = list(book.own.filter(source_file=name).exclude(source_part__in=[p.key for p in parts]))
    for rule in gone:
        edits.delete(actor, rule.pk)
    return [Outcome(name, "removed", rule.content) for rule in gone]


def _write(actor: Actor, book: Book, name: str, parts: list[Part]) -> list[Outcome]:
    known = {rule.source_part: rule for rule in book.own.filter(source_file=name)}
    outcomes = []
    for part in parts:
        # Where a Markdown file says nothing of these, what an admin has set stands.
        details = {"binding": part.binding, "globs": part.globs, "reason": part.reason[:1000]}
        stated = details if name.lower().endswith(".mdc") or part.globs else {}
        if old := known.get(part.key):
            rule = edits.edit(actor, old.pk, content=part.content, **stated)
            action = "updated" if rule.version > old.version else "unchanged"
        else:
            source = {"source_file": name, "source_part": part.key}
            rule, is_new = edits.add(actor, book, part.content, **details, **source)
            action = "added" if is_new else "unchanged"
        outcomes.append(Outcome(name, action, rule.content))
    return outcomes


def export(book: Book, name: str) -> tuple[bytes, str]:
    """Write all the rules in force as one of `FORMATS`. Return the file and its media type."""
    rules = list(book.in_force)
    if name.endswith(".md"):
        return formats.as_markdown([_part(rule) for rule in rules]).encode(), "text/markdown"
    buffer = io.BytesIO()
    taken = set[str]()
    with zipfile.ZipFile(buffer, "w") as archive:
        for rule in rules:
            file = rule.source_file
            if not file.endswith(".mdc") or file in taken:
                file = f"{slugify(rule.content[:40]) or 'rule'}-{rule.pk.hex[:8]}.mdc"
            taken.add(file)
            archive.writestr(f".cursor/rules/{file}", formats.as_cursor_rule(_part(rule)))
    return buffer.getvalue(), "application/zip"


def _part(rule: Rule) -> Part:
    return Part("", rule.content, rule.binding, rule.globs, rule.reason)
