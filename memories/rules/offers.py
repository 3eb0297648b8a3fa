"""A member shares a lesson with a project: at once if the project is open, or else on approval."""

from collections.abc import Collection
from functools import cache
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from accounts import audit
from accounts.access import (
    Actor,
    ConflictError,
    get_project,
    led_teams,
    lock_team,
    one,
    role_in,
    visible_projects,
)
from accounts.audit import Action
from accounts.common.phrases import Phrase
from accounts.models import Membership, Project, Sharing, User
from memories.access import lock_writes, locked_memories, locked_memory, own_memories
from memories.audience import audience_of, require_shareable
from memories.models import Belonging, Kind, Memory, MemoryQuerySet, Offer, Rule, RuleVersion
from memories.privacy.masking import mask
from memories.rules import conflicts, edits, in_prompt
from memories.rules.access import RuleScope, get_rule

KNOW_HOW = (Kind.DECISION, Kind.EXPERIENCE, Kind.PROCEDURE)
LOOKED_THROUGH = 30  # memories, the newest, for words that go against a rule


def _visible(actor: Actor) -> QuerySet[Offer]:
    """Return the offers that the actor made, and those to the teams that they administer."""
    offers = Offer.objects.filter(project__in=visible_projects(actor))
    offers = offers.filter(Q(offered_by=actor.user) | Q(project__team__in=led_teams(actor)))
    return offers.select_related("offered_by", "project__team")


def listed(actor: Actor, project_id: UUID) -> QuerySet[Offer]:
    project = get_project(actor, project_id)
    require_shareable(actor, project)
    return _visible(actor).filter(project=project).order_by("created_at")


@transaction.atomic
def offer(actor: Actor, project_id: UUID, memory_id: UUID) -> tuple[Offer, bool]:
    """Share a memory's text. Return the offer, and whether it says anything new."""
    project = get_project(actor, project_id)
    require_shareable(actor, project)
    memory = locked_memory(actor, memory_id)
    if (memory.local_only or memory.space.local_only) and not project.local_only:
        raise ConflictError(_("This memory is for local models only, and that project is not."))
    keep_private(actor, [memory_id])
    return _offer(actor, project, memory.content)


@transaction.atomic
def share(actor: Actor, project_id: UUID | None, content: str) -> tuple[Offer, bool]:
    """Share a lesson that need not be a memory. Return as `offer` does."""
    project = get_project(actor, project_id) if project_id else None
    if not (project and project.is_shared):
        raise ConflictError(
            _("Only a team’s project can be shared with. Name one, or save a memory.")
        )
    lock_writes(actor)
    content = mask(edits.checked({"content": content})["content"])
    if known := own_memories(actor).filter(content=content).first():
        return offer(actor, project.pk, known.pk)
    return _offer(actor, project, content)


def disputing(actor: Actor) -> list[tuple[Memory, Rule]]:
    """List the actor's memories in teams' projects that go against a rule, each with that rule."""
    undecided = _undecided(actor).select_related("contradicts")
    memories = [*undecided.exclude(contradicts=None), *worth_sharing(actor)[:LOOKED_THROUGH]]
    rules = cache(in_prompt.in_force)
    pairs = ((one, _contradicted(one, rules(one.space))) for one in dict.fromkeys(memories))
    return [(memory, rule) for memory, rule in pairs if rule]


def _contradicted(memory: Memory, rules: list[Rule]) -> Rule | None:
    by_a_model = [rule for rule in rules if rule.pk == memory.contradicts_id]
    return next(iter(by_a_model or conflicts.contradicted_by(memory.content, rules)), None)


@transaction.atomic
def raise_with_an_admin(actor: Actor, memory_id: UUID) -> Offer:
    """Put a memory's text to the admins, beside the rule that it goes against."""
    memory = locked_memory(actor, memory_id)
    project = memory.space.project
    rule = _contradicted(memory, in_prompt.in_force(memory.space))
    if not (project and project.is_shared and rule and memory.is_in_use):
        raise ConflictError(_("This memory goes against no rule of a team."))
    require_shareable(actor, project)
    if memory.local_only and not project.local_only:
        raise ConflictError(_("This memory is for local models only, and that project is not."))
    keep_private(actor, [memory_id])
    return _offer(actor, project, memory.content, rule)[0]


def _offer(
    actor: Actor, project: Project, content: str, contradicts: Rule | None = None
) -> tuple[Offer, bool]:
    _lock_as_a_member(actor, project.team_id)
    scope = RuleScope(project.team, project)
    own = project.offers.filter(offered_by=actor.user)
    rule = conflicts.repeated_by(content, scope.in_force.filter(globs=[]))
    is_new = rule is None
    if is_new and (contradicts or get_project(actor, project.pk).sharing == Sharing.APPROVAL):
        if own.filter(state=Offer.State.WAITING).count() >= edits.MOST_RULES:
            raise ConflictError(
                _("Too many of your offers are waiting. Ask an admin to decide them.")
            )
        return own.get_or_create(
            {"contradicts": contradicts},
            project=project,
            offered_by=actor.user,
            content=content,
            state=Offer.State.WAITING,
        )
    rule = rule or edits.create(actor, scope, {"content": content, "binding": False})
    shared = {"project": project, "offered_by": actor.user, "state": Offer.State.APPROVED}
    return own.filter(rule=rule).first() or own.create(rule=rule, **shared), is_new


def _lock_as_a_member(actor: Actor, team_id: UUID) -> None:
    lock_team(team_id)
    if role_in(actor, team_id) not in {Membership.Role.ADMIN, Membership.Role.MEMBER}:
        raise PermissionDenied(
            _("A viewer cannot offer memories. Ask an admin to make you a member.")
        )


@transaction.atomic
def withdraw(actor: Actor, offer_id: UUID) -> None:
    """Take back an offer that is waiting, or a note that it made and no admin has changed."""
    lock_writes(actor)
    own = _visible(actor).filter(offered_by=actor.user)
    lock_team(one(own, offer_id).project.team_id)
    found = one(own, offer_id)
    if found.rule_id and may_undo(actor, rule := get_rule(actor, found.rule_id)):
        edits.remove(actor, rule)
    elif found.state != Offer.State.WAITING:
        raise ConflictError(_("This is the team’s now. Ask an admin to delete it."))
    found.delete()


def may_undo(actor: Actor, rule: Rule) -> bool:
    return rule.author_id == actor.user.pk and not rule.binding and rule.version == 1


def undoable(actor: Actor, project_id: UUID) -> dict[UUID, UUID]:
    """Return the ids of the actor's offers that `withdraw` can undo, by those of their notes."""
    own = listed(actor, project_id).filter(offered_by=actor.user).select_related("rule")
    return {one.rule.pk: one.pk for one in own if one.rule and may_undo(actor, one.rule)}


def _decide(actor: Actor, offer_id: UUID, state: Offer.State) -> Offer:
    found = one(_visible(actor), offer_id)
    edits.lock(actor, found.project.team_id)
    waiting = Offer.objects.filter(pk=offer_id, state=Offer.State.WAITING)
    if not waiting.update(state=state, content=""):
        raise ConflictError(_("This offer has been decided already."))
    return found


@transaction.atomic
def approve(
    actor: Actor, offer_id: UUID, content: str | None = None, *, binding: bool = False
) -> Rule:
    """Turn an offer into a rule or note, as it was offered or in the admin's own `content`."""
    found = _decide(actor, offer_id, Offer.State.APPROVED)
    # The project that the memory lies in may have been marked since it was offered.
    confined = Memory.objects.filter(
        space__owner=found.offered_by, space__project__local_only=True, content=found.content
    )
    if not found.project.local_only and confined.exists():
        raise ConflictError(_("This memory is now for local models only, and this project is not."))
    scope = RuleScope(found.project.team, found.project)
    reason = _credit(found.offered_by)
    content = found.content if content is None else content
    as_strong = scope.in_force.filter(globs=[], binding__gte=binding)
    rule = conflicts.repeated_by(content, as_strong)
    rule = rule or edits.add(actor, scope, content, binding=binding, reason=reason)[0]
    Offer.objects.filter(pk=offer_id).update(rule=rule)
    if found.contradicts and found.contradicts != rule:  # The admin then says which one stays.
        conflicts.ask_about(rule, [found.contradicts])
    # Two members may have offered one lesson.
    for other in found.project.offers.filter(state=Offer.State.WAITING):
        if conflicts.repeated_by(other.content, [rule]):
            row = Offer.objects.filter(pk=other.pk)
            row.update(state=Offer.State.APPROVED, content="", rule=rule)
    return rule


@transaction.atomic
def decline(actor: Actor, offer_id: UUID) -> None:
    found = _decide(actor, offer_id, Offer.State.DECLINED)
    audit.record(actor, found.project.team_id, Action.OFFER_DECLINED, found.offered_by.email)


def _credit(user: User) -> str:
    return Phrase("why.offered", "Offered by %(email)s.", email=user.email)


def remove_credit(user: User) -> None:
    """Take a deleted user's addresses, also their earlier ones, off the notes that they offered."""
    credit = Phrase("why.offered_by_former", "Offered by a former member.")
    approved = Offer.objects.filter(offered_by=user).values("rule")
    for table, path in ((Rule, "pk"), (RuleVersion, "rule")):
        theirs = table.objects.filter(**{f"{path}__in": approved}).values_list("pk", "reason")
        ids = [pk for pk, reason in theirs if reason.startswith("Offered by ")]
        named = Q(reason=_credit(user)) | Q(reason=_credit(user)[:])  # An import brings plain text.
        table.objects.filter(Q(pk__in=ids) | named).update(reason=credit)


def may_share_in(actor: Actor) -> QuerySet[Project]:
    teams = actor.user.memberships.exclude(role=Membership.Role.VIEWER).values("team")
    return visible_projects(actor).filter(team__in=teams, team__personal_owner=None)


def worth_sharing(actor: Actor) -> MemoryQuerySet:
    """List the actor's memories in teams' projects that look like knowledge of the project."""
    known = Rule.objects.filter(project=OuterRef("space__project"), content=OuterRef("content"))
    is_of_the_project = Q(kind__in=KNOW_HOW) | Q(kind=Kind.FACT, scope=Belonging.PROJECT)
    return _undecided(actor).filter(is_of_the_project, ~Exists(known))


def _undecided(actor: Actor) -> MemoryQuerySet:
    memories = own_memories(actor).current().filter(space__project__in=may_share_in(actor))
    memories = memories.filter(audience_of(actor).filter_in_spaces(), local_only=False)
    return memories.filter(sharing_decided=False).order_by("-said_at", "id")


@transaction.atomic
def keep_private(actor: Actor, memory_ids: Collection[UUID]) -> None:
    """Stop suggesting that these memories be shared."""
    ids = [memory.pk for memory in locked_memories(actor, memory_ids)]
    Memory.objects.filter(pk__in=ids).update(sharing_decided=True)
