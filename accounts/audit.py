"""Who changed a team's membership, rules or keys. It never holds the text of any."""

from uuid import UUID

from django.db.models import QuerySet

from accounts.access import Actor, administered_team
from accounts.models import AuditEvent

Action = AuditEvent.Action


def record(actor: Actor, team_id: UUID, action: Action, subject: object = "") -> None:
    AuditEvent.objects.create(
        team_id=team_id,
        actor=actor.user.email,
        channel=actor.channel,
        action=action,
        subject=str(subject),
    )


def events(actor: Actor, team_id: UUID) -> QuerySet[AuditEvent]:
    return administered_team(actor, team_id).events.order_by("-created_at", "id")
