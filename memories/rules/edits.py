"""Writing rules. Every change is a version, and a line in the team's log."""

import difflib
import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts import audit, journal
from accounts.access import Actor, lock_team, require_team_admin
from accounts.audit import Action
from accounts.common import text
from accounts.common.phrases import Phrase
from accounts.common.tokens import digest
from memories.models import CONTENT_LIMIT, DeletedRule, Rule, RuleVersion
from memories.privacy.masking import mask_keys
from memories.rules import conflicts, outline, paths
from memories.rules.access import RuleScope, get_rule

MOST_RULES = 500  # of one project, or of a team as a whole
REASON_LIMIT = 1000
_VERSIONED = ("content", "binding", "globs", "reason", "author", "version")


def lock(actor: Actor, team_id: UUID) -> None:
    """Make a team's admins take turns, until the transaction ends."""
    lock_team(team_id)
    require_team_admin(actor, team_id)


def checked(values: dict[str, Any]) -> dict[str, Any]:
    values = dict(values)
    if "content" in values:
        values["content"] = mask_keys(
            text.checked(values["content"], Phrase("what.rule", "A rule"), CONTENT_LIMIT)
        )
    if "reason" in values:
        values["reason"] = text.checked(
            values["reason"], Phrase("what.reason", "A reason"), REASON_LIMIT, required=False
        )
    if "globs" in values:
        values["globs"] = paths.checked(values["globs"])
    return values


@transaction.atomic
def add(
    actor: Actor, scope: RuleScope, content: str, *, compare: bool = True, **details: Any
) -> tuple[Rule, bool]:
    """Return the rule that says this of these paths, made if need be, and whether it is new.

    Without `compare`, looking for contradictions is left to the job.
    """
    lock(actor, scope.team.pk)
    values = checked({"content": content, "globs": [], **details})
    same = scope.own.filter(content=values["content"], globs=values["globs"])
    if twin := same.filter(binding=values.get("binding", True)).first():
        return twin, False
    return create(actor, scope, values, compare=compare), True


def create(actor: Actor, scope: RuleScope, values: dict[str, Any], *, compare: bool = True) -> Rule:
    """Write a new rule. The caller has locked the team, and has checked that the actor may."""
    if scope.own.count() >= MOST_RULES:
        raise ValidationError(
            _("%(name)s can have at most %(limit)s rules and notes.")
            % {"name": scope.name, "limit": MOST_RULES}
        )
    rule = scope.own.create(
        team=scope.team, project=scope.project, author=actor.user, unjudged=True, **values
    )
    _record(actor, rule, Action.RULE_ADDED)
    if compare:
        conflicts.compare(rule)
    return rule


@transaction.atomic
def edit(actor: Actor, rule_id: UUID, *, compare: bool = True, **changes: Any) -> Rule:
    lock(actor, get_rule(actor, rule_id).team_id)
    rule = get_rule(actor, rule_id)
    changes = {name: new for name, new in checked(changes).items() if new != getattr(rule, name)}
    if not changes:
        return rule
    for name, value in changes.items():
        setattr(rule, name, value)
    says_more = bool(changes.keys() & {"content", "globs"})
    rule.author = actor.user
    rule.version += 1
    rule.updated_at = timezone.now()
    rule.unjudged |= says_more
    rule.save()
    _record(actor, rule, Action.RULE_CHANGED)
    if says_more:
        conflicts.reopen(rule)
    if says_more and compare:
        conflicts.compare(rule)
    return rule


@transaction.atomic
def delete(actor: Actor, rule_id: UUID) -> RuleScope:
    rule = get_rule(actor, rule_id)
    lock(actor, rule.team_id)
    remove(actor, rule)
    return RuleScope(rule.team, rule.project)


def remove(actor: Actor, rule: Rule, *, by_its_file: bool = False) -> None:
    """Delete a rule. The caller has locked the team, and has checked that the actor may."""
    audit.record(actor, rule.team_id, Action.RULE_DELETED, _label(rule))
    journal.note("rule", None, id=rule.pk)
    DeletedRule.objects.create(
        team_id=rule.team_id,
        project_id=rule.project_id,
        short_id=rule.short_id,
        digests=[digest(outline.untitled(version.content)) for version in rule.versions.all()],
        source_file=rule.source_file,
        files=[] if by_its_file else list(rule.sources),
    )
    rule.delete()


def _record(actor: Actor, rule: Rule, action: Action) -> None:
    rule.versions.create(**{name: getattr(rule, name) for name in _VERSIONED})
    audit.record(actor, rule.team_id, action, _label(rule))


def _label(rule: Rule) -> str:
    place = rule.project.name if rule.project else Phrase("log.all_projects", "all projects")
    return Phrase(
        "log.rule",
        "%(id)s, version %(version)s, in %(place)s",
        id=rule.short_id,
        version=rule.version,
        place=place,
    )


def history(rule: Rule) -> Sequence[tuple[RuleVersion, list[tuple[str, str]]]]:
    """List a rule's versions, newest first, each with how its text differs from the one before."""
    versions = list(rule.versions.select_related("author"))
    earlier = [*versions[1:], *versions[-1:]]
    return [
        (new, _diff(old.content, new.content)) for new, old in zip(versions, earlier, strict=True)
    ]


def _diff(old: str, new: str) -> list[tuple[str, str]]:
    """Compare two texts as runs of words, each marked "same", "removed" or "added"."""
    a, b = (re.findall(r"[!-~]+|.", content, re.DOTALL) for content in (old, new))
    runs = []
    for change, a1, a2, b1, b2 in difflib.SequenceMatcher(None, a, b).get_opcodes():
        if change == "equal":
            kinds = [("same", a[a1:a2])]
        else:
            kinds = [("removed", a[a1:a2]), ("added", b[b1:b2])]
        runs += [(kind, "".join(words)) for kind, words in kinds if words]
    return runs
