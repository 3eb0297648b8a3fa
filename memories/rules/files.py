"""Imports rule files into a project or a team."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from accounts.access import Actor
from accounts.common.text_files import TextFile
from accounts.common.tokens import digest
from memories.models import Rule, RuleVersion
from memories.privacy.masking import mask_keys
from memories.rules import edits, exporting, formats, outline
from memories.rules.access import RuleScope
from memories.rules.formats import Part

MOST_FILES = 100


@dataclass(frozen=True)
class Outcome:
    file: str
    action: str  # added, updated, unchanged, removed, or skipped as out of date
    content: str


@dataclass(eq=False)
class _Entry:
    """One part of one file, and the rule that it stands for, once that is known."""

    file: str
    position: int
    part: Part
    rule: Rule | None = None
    is_outdated: bool = False  # Its rule has been changed or deleted elsewhere since.

    def is_twin_of(self, rule: Rule) -> bool:
        scope = (self.part.binding, self.part.globs)
        return mask_keys(self.part.content) == rule.content and scope == (rule.binding, rule.globs)

    def changes_to(self, wording: Rule | RuleVersion) -> dict[str, Any]:
        part = self.part
        stated: dict[str, Any] = {"content": mask_keys(part.content)}
        if part.states_scope:
            stated |= {"binding": part.binding, "globs": part.globs}
        if self.file.lower().endswith(".mdc") and part.globs and wording.globs:
            del stated["binding"]  # Cursor has no way to say that such a rule is only a note.
        return {name: value for name, value in stated.items() if value != getattr(wording, name)}

    def is_behind(self, rule: Rule) -> bool:
        """Tell whether it is an earlier version of a rule, from which this file never moved on."""
        for version in rule.versions.all():
            if self._states(version):
                return version.version < rule.version
            if self.file in version.files:
                break
        return False

    def _states(self, version: RuleVersion) -> bool:
        changes = self.changes_to(version)
        content = changes.pop("content", version.content)
        return not changes and outline.untitled(content) == outline.untitled(version.content)

    @property
    def is_a_mere_copy(self) -> bool:
        """Tell whether an export put it here, and nobody has edited it."""
        if not (self.rule and self.part.rule_id == self.rule.short_id):
            return False
        return self.is_outdated or not self.changes_to(self.rule)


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


def is_a_stranger(scope: RuleScope, file: TextFile) -> bool:
    """Tell whether a file would replace all that came from one of its name, and is nothing like it.

    A browser does not say from which folder a file was picked, so it may be another's.
    """
    known = {rule: rule.sources[file.name] for rule in scope.own if file.name in rule.sources}
    if not (known and formats.folder_glob(f"folder/{file.name}")):
        return False
    parts = formats.parse(file.name, file.text)
    words = {mask_keys(part.content) for part in parts}
    elsewhere = [rule for rule in scope.own if rule.content in words and rule not in known]
    if any(rule.content in words for rule in known):
        return False
    is_nested = any(formats.folder_glob(rule.source_file or "file") for rule in elsewhere)
    return is_nested or not {part.key for part in parts} >= {*known.values()}


def _source(name: str) -> str:
    """Return the name under which a file's rules are kept: its path in its repository."""
    path = posixpath.normpath("/" + name.replace("\\", "/")).lstrip("/") or "file"
    is_in_a_subfolder = path.startswith(".cursor/rules/") and path.count("/") > 2
    if path.lower().endswith(".mdc") and not (formats.folder_glob(path) or is_in_a_subfolder):
        return posixpath.basename(path)  # Picked alone, it has no other name.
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
    by_place = _places([rule for rule in rules if scope.holds(rule)], entries)
    by_words: dict[str, list[Rule]] = {}
    for rule in rules:
        by_words.setdefault(rule.content, []).append(rule)
    for entry in entries:
        same = by_words.get(mask_keys(entry.part.content), [])
        twin = next((rule for rule in same if entry.is_twin_of(rule)), None)
        placed = by_place.get((entry.file, entry.part.key))
        named = by_id.get(entry.part.rule_id)
        entry.rule = next((one for one in (named, placed) if one in same), twin or named)
        if known := entry.rule or placed:
            entry.is_outdated = entry.is_behind(known)
            entry.rule = known if entry.is_outdated else entry.rule
    _note_the_deleted(scope, [entry for entry in entries if not entry.rule], names)
    edited_already: set[Rule] = set()
    for entry in entries:
        if entry.rule and not entry.is_outdated and entry.changes_to(entry.rule):
            if entry.rule in edited_already:  # Two copies were edited, and neither may be lost.
                entry.rule = None
            else:
                edited_already.add(entry.rule)
    taken = {entry.rule for entry in entries if not entry.is_a_mere_copy}
    for entry in (entry for entry in entries if not entry.is_outdated):
        edited = by_place.get((entry.file, entry.part.key))
        # A rule that another file still states as it was must stay, beside the new wording.
        if not entry.rule and edited and edited not in taken and edited.sources.keys() <= names:
            entry.rule = edited
            taken.add(edited)


def _places(rules: list[Rule], entries: list[_Entry]) -> dict[tuple[str, str], Rule]:
    """Map each place in a file to its rule, also where a heading above it has been renamed."""
    known = {place: rule for rule in rules for place in rule.sources.items()}
    present = dict.fromkeys((entry.file, entry.part.key) for entry in entries)
    left = {_last_heading(*place): rule for place, rule in known.items() if place not in present}
    for place in present:
        if place not in known and (rule := left.pop(_last_heading(*place), None)):
            known[place] = rule
    return known


def _last_heading(file: str, key: str) -> tuple[str, str]:
    return file, key.rpartition(" > ")[2]


def _note_the_deleted(scope: RuleScope, unmatched: list[_Entry], names: set[str]) -> None:
    wanted = {one: digest(outline.untitled(mask_keys(one.part.content))) for one in unmatched}
    is_concerned = Q(digests__overlap=list(wanted.values())) | Q(files__overlap=list(names))
    for gone in scope.deleted.filter(is_concerned):
        stating = [entry for entry, wording in wanted.items() if wording in gone.digests]
        for entry in stating:
            entry.is_outdated |= entry.part.rule_id == gone.short_id or entry.file in gone.files
        # A file that has caught up may state the rule again, and then means it.
        caught_up = names - {entry.file for entry in stating}
        gone.files = [name for name in gone.files if name not in caught_up]
        gone.save(update_fields=["files"])


def _release(
    actor: Actor, scope: RuleScope, entries: list[_Entry], rules: list[Rule], names: set[str]
) -> Iterator[Outcome]:
    """Take the rules out of the files that no longer state them. Delete those left in none."""
    stated = {(entry.rule, entry.file) for entry in entries}
    in_use = {entry.rule for entry in entries}
    edited = {entry.rule for entry in entries if not entry.is_a_mere_copy}
    for rule in filter(scope.holds, rules):
        left = [name for name in rule.sources if name in names and (rule, name) not in stated]
        if not left:
            continue
        rest = {name: key for name, key in rule.sources.items() if name not in left}
        # A copy keeps a rule only if a pull would have moved it out of its file.
        if rest or rule in (edited if exporting.is_at_home(rule) else in_use):
            rule.keep_sources(rest)
            continue
        yield Outcome(left[0], "removed", rule.content)
        for entry in (entry for entry in entries if entry.rule is rule):
            entry.is_outdated = True
        edits.remove(actor, rule, by_its_file=True)


def _write(actor: Actor, scope: RuleScope, entry: _Entry) -> Outcome:
    part = entry.part
    if entry.is_outdated:
        return Outcome(entry.file, "skipped", mask_keys(part.content))
    if entry.rule:
        changes = entry.changes_to(entry.rule)
        is_its_file = entry.file.lower().endswith(".mdc") and entry.file in entry.rule.sources
        if is_its_file and part.reason[:1000] != entry.rule.reason:
            changes["reason"] = part.reason[:1000]
        rule = edits.edit(actor, entry.rule.pk, compare=False, **changes)
        action = "updated" if changes and rule.version > entry.rule.version else "unchanged"
    else:
        details = {"binding": part.binding, "globs": part.globs, "reason": part.reason[:1000]}
        rule, is_new = edits.add(actor, scope, part.content, compare=False, **details)
        action = "added" if is_new else "unchanged"
    version = rule.versions.get(version=rule.version)
    if entry.file not in version.files and not entry.changes_to(version):
        version.files.append(entry.file)
        version.save(update_fields=["files"])
    # A rule that an export merely carried does not become that file's.
    if scope.holds(rule) and part.rule_id != rule.short_id:
        sources = rule.sources | {entry.file: part.key}
        if next(iter(sources)) == entry.file:
            rule.position = entry.position
        rule.keep_sources(sources)
    return Outcome(entry.file, action, rule.content)
