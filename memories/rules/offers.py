"""A member offers a memory to a project, and an admin decides."""

from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from accounts import audit
from accounts.access import Actor, Conflict, get_project, one, role_in, visible_projects
from accounts.audit import Action
from accounts.models import Membership, Team
from memories.access import locked_memory
from memories.models import Memory
from memories.rules import edits
from memories.rules.access import Book
from memories.rules.models import Offer, Rule


def _visible(actor: Actor) -> QuerySet[Offer]:
    """Return the offers that the actor made, and those to the teams that they administer."""
    led = Team.objects.filter(memberships__user=actor.user, memberships__role=Membership.Role.ADMIN)
    offers = Offer.objects.filter(project__in=visible_projects(actor))
    led = led.none() if actor.project_limit else led
    offers = offers.filter(Q(offered_by=actor.user) | Q(project__team__in=led))
    return offers.select_related("offered_by", "project__team")


def listed(actor: Actor, project_id: UUID) -> QuerySet[Offer]:
    return _visible(actor).filter(project=get_project(actor, project_id)).order_by("created_at")


@transaction.atomic
def offer(actor: Actor, project_id: UUID, memory_id: UUID) -> tuple[Offer, bool]:
    project = get_project(actor, project_id)
    memory = locked_memory(actor, memory_id)
    if role_in(actor, project.team_id) == Membership.Role.VIEWER:
        raise PermissionDenied(
            _("A viewer cannot offer memories. Ask an admin to make you a member.")
        )
    if (memory.local_only or memory.space.local_only) and not project.local_only:
        raise Conflict(_("This memory is for local models only, and that project is not."))
    return project.offers.get_or_create(
        offered_by=actor.user, content=memory.content, state=Offer.State.WAITING
    )


def _decide(actor: Actor, offer_id: UUID, state: Offer.State) -> Offer:
    found = one(_visible(actor), offer_id)
    edits.lock(actor, found.project.team_id)
    waiting = Offer.objects.filter(pk=offer_id, state=Offer.State.WAITING)
    if not waiting.update(state=state, content=""):
        raise Conflict(_("This offer has been decided already."))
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
        raise Conflict(_("This memory is now for local models only, and this project is not."))
    book = Book(found.project.team, found.project)
    reason = gettext_noop("Offered by %(email)s.") % {"email": found.offered_by.email}
    content = found.content if content is None else content
    return edits.add(actor, book, content, binding=binding, reason=reason)[0]


@transaction.atomic
def decline(actor: Actor, offer_id: UUID) -> None:
    found = _decide(actor, offer_id, Offer.State.DECLINED)
    audit.record(actor, found.project.team_id, Action.OFFER_DECLINED, found.offered_by.email)
