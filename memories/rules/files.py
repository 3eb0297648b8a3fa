"""Imports rule files into a project or a team."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.common.text_files import TextFile
from memories.models import Rule
from memories.privacy.masking import mask_keys
from memories.rules import edits, formats, outline
from memories.rules.access import RuleScope
from memories.rules.formats import Part

MOST_FILES = 100


@dataclass(frozen=True)
class Outcome:
    file: str
    action: str  # added, updated, unchanged or removed
    content: str


@dataclass
class _Entry:
    """One part of one file, and the rule that it stands for, once that is known."""

    file: str
    position: int
    part: Part
    rule: Rule | None = None

    def says_the_same_as(self, rule: Rule) -> bool:
        return mask_keys(self.part.content) == rule.content

    def is_twin_of(self, rule: Rule) -> bool:
        scope = (self.part.binding, self.part.globs)
        return self.says_the_same_as(rule) and scope == (rule.binding, rule.globs)


@transaction.atomic
def load(
    actor: Actor, scope: RuleScope, files: Sequence[TextFile], *, preview: bool
) -> list[Outcome]:
    """Import rule files, all or nothing. A preview is the import itself, rolled back."""
    edits.lock(actor, scope.team.pk)
    texts = {_source(file.name): file.text for file in files}
    if not 0 < len(files) <= MOST_FILES or len(texts) < len(files):
        raise ValidationError(
            _("Choose from 1 to %(limit)s files, each with a name of its own.")
            % {"limit": MOST_FILES}
        )
    entries = [
        _Entry(name, position, part)
        for name, text in texts.items()
        for position, part in enumerate(formats.parse(name, text))
    ]
    rules = list(scope.in_force)
    if not entries:
        _require_pointers(texts, rules)
    _match(scope, entries, rules, set(texts))
    outcomes = [*_release(actor, scope, entries, rules, set(texts))]
    outcomes += [_write(actor, scope, entry) for entry in entries]
    transaction.set_rollback(preview)
    return outcomes


def _source(name: str) -> str:
    """Return the name under which a file's rules are kept: its path in its repository."""
    path = posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/") or "file"
    if path.lower().endswith(".mdc") and not formats.folder_glob(path):
        return posixpath.basename(path)  # Cursor's all lie in one folder.
    return path


def _require_pointers(texts: dict[str, str], rules: list[Rule]) -> None:
    """Refuse files with no rules, unless they point to a file that has been imported."""
    known = {name for rule in rules for name in rule.sources}
    for name, text in texts.items():
        folder = posixpath.dirname(name)
        targets = [_source(f"{folder}/{path}") for path in outline.INCLUDE.findall(text)]
        if not targets:
            raise ValidationError(_("%(name)s holds no rules.") % {"name": name})
        if known.isdisjoint(targets):
            raise ValidationError(
                _("%(name)s only points to %(other)s. Import that file.")
                % {"name": name, "other": targets[0]}
            )


def _match(scope: RuleScope, entries: list[_Entry], rules: list[Rule], names: set[str]) -> None:
    """Find each entry's rule: by its id, else by its very words, else by its place in its file."""
    by_id = {rule.short_id: rule for rule in rules}
    by_place = {
        place: rule for rule in rules if scope.holds(rule) for place in rule.sources.items()
    }
    by_words: dict[str, list[Rule]] = {}
    for rule in rules:
        by_words.setdefault(rule.content, []).append(rule)
    for entry in entries:
        same = by_words.get(mask_keys(entry.part.content), [])
        twin = next((rule for rule in same if entry.is_twin_of(rule)), None)
        placed = by_place.get((entry.file, entry.part.key))
        entry.rule = by_id.get(entry.part.rule_id) or (placed if placed in same else twin)
    taken = {entry.rule for entry in entries}
    for entry in entries:
        edited = by_place.get((entry.file, entry.part.key))
        # A rule that another file still states as it was must stay, beside the new wording.
        if not entry.rule and edited and edited not in taken and edited.sources.keys() <= names:
            entry.rule = edited
            taken.add(edited)


def _release(
    actor: Actor, scope: RuleScope, entries: list[_Entry], rules: list[Rule], names: set[str]
) -> Iterator[Outcome]:
    """Take the rules out of the files that no longer state them. Delete those left in none."""
    stated = {(entry.rule, entry.file) for entry in entries}
    in_use = {entry.rule for entry in entries}
    for rule in filter(scope.holds, rules):
        left = [name for name in rule.sources if name in names and (rule, name) not in stated]
        if not left:
            continue
        rule.keep_sources({name: key for name, key in rule.sources.items() if name not in left})
        if not (rule.sources or rule in in_use):
            edits.delete(actor, rule.pk)
            yield Outcome(left[0], "removed", rule.content)


def _write(actor: Actor, scope: RuleScope, entry: _Entry) -> Outcome:
    part = entry.part
    if entry.rule:
        rule = edits.edit(actor, entry.rule.pk, compare=False, **_changes(entry, entry.rule))
        action = "updated" if rule.version > entry.rule.version else "unchanged"
    else:
        details = {"binding": part.binding, "globs": part.globs, "reason": part.reason[:1000]}
        rule, is_new = edits.add(actor, scope, part.content, compare=False, **details)
        action = "added" if is_new else "unchanged"
    # A rule that an export merely carried does not become that file's.
    if scope.holds(rule) and part.rule_id != rule.short_id:
        sources = rule.sources | {entry.file: part.key}
        if next(iter(sources)) == entry.file:
            rule.position = entry.position
        rule.keep_sources(sources)
    return Outcome(entry.file, action, rule.content)


def _changes(entry: _Entry, rule: Rule) -> dict[str, Any]:
    part = entry.part
    changes: dict[str, Any] = {"content": part.content}
    if part.states_scope:
        changes |= {"binding": part.binding, "globs": part.globs}
    if entry.file.lower().endswith(".mdc"):
        if part.globs and rule.globs:  # Cursor has no way to say that such a rule is only a note.
            del changes["binding"]
        if entry.file in rule.sources:
            changes["reason"] = part.reason[:1000]
    return changes
