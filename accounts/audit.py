"""Who changed a team's membership, rules or keys, or the site. It holds no rule's text."""

from uuid import UUID

from django.db.models import QuerySet

from accounts.access import Actor, administered_team, require_site_admin
from accounts.models import AuditEvent

Action = AuditEvent.Action


def record(actor: Actor, team_id: UUID | None, action: Action, subject: object = "") -> None:
    AuditEvent.objects.create(
        team_id=team_id,
        actor=actor.user.email,
        channel=actor.channel,
        action=action,
        subject=str(subject),
    )


def events(actor: Actor, team_id: UUID) -> QuerySet[AuditEvent]:
    return administered_team(actor, team_id).events.order_by("-created_at", "id")


def of_site(actor: Actor) -> QuerySet[AuditEvent]:
    require_site_admin(actor)
    return AuditEvent.objects.filter(team=None).order_by("-created_at", "id")
